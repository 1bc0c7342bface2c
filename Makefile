PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check

.PHONY: setup demo test lint bench lock

setup: .venv/base.installed

demo: setup
	$(BIN)/assay demo

# The same suite twice: on the default store, then on PostgreSQL and Redis.
test: .venv/dev.installed
	scripts/need postgresql redis-server chromium curl jq
	TEST_STORE=sqlite $(BIN)/pytest
	TEST_STORE=postgresql $(BIN)/pytest

lint: .venv/dev.installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	ASSAY_HOME=build/lint $(BIN)/mypy
	$(BIN)/lint-imports

bench: setup
	scripts/need postgresql
	$(BIN)/python -m benchmarks

# Needs uv. Run it after changing the dependencies in pyproject.toml.
lock:
	uv export --quiet --no-header --no-hashes --no-annotate --no-emit-project --no-dev -o requirements/base.txt
	uv export --quiet --no-header --no-hashes --no-annotate --no-emit-project -o requirements/dev.txt

.venv/base.installed: pyproject.toml requirements/base.txt
	$(PYTHON) -c 'import ensurepip' 2>/dev/null || scripts/need python3-venv
	$(PYTHON) -m venv .venv
	$(PIP) --no-deps --requirement requirements/base.txt --editable .
	touch $@

.venv/dev.installed: .venv/base.installed requirements/dev.txt
	$(PIP) --no-deps --requirement requirements/dev.txt
	touch $@
