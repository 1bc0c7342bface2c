PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check

.PHONY: setup demo test prove lint bench lock

setup: .venv/base.installed

demo: setup
	$(BIN)/assay demo

# The same suite twice: on the default store, and on PostgreSQL and Redis. Each part prints when it ends. The tests
# that start servers spend much of their time waiting, so they run beside the others.
PARTS := served-postgresql served-sqlite test-sqlite test-postgresql
test: .venv/dev.installed
	scripts/need postgresql redis-server chromium curl jq
	$(MAKE) --no-print-directory --jobs=3 --output-sync --keep-going $(PARTS)

test-%: .venv/dev.installed
	TEST_STORE=$* $(BIN)/pytest -p no:cacheprovider -m "not served"

served-%: .venv/dev.installed
	TEST_STORE=$* $(BIN)/pytest -p no:cacheprovider -m served

# The compiler against a row-by-row evaluator, on each engine. `make prove SEEDS=1000:2000` draws other warehouses.
SEEDS ?= 0:500
prove: .venv/dev.installed
	scripts/need postgresql
	PROOF_SEEDS=$(SEEDS) $(BIN)/pytest -p no:cacheprovider --quiet --capture=no tests/products/test_right_or_refused.py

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
