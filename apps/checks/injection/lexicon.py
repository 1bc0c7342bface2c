"""Reads the lexicons into RE2 patterns over folded text."""

import re
import tomllib
from collections import defaultdict
from importlib.resources import files
from itertools import chain
from typing import Any

from apps.checks.injection.folding import fold

_SPACE = r'[\s*"`-]+'


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))


def _pattern(written: str) -> str:
    spaced = written.replace("\n", "|").replace(" ?", f"({_SPACE})?").replace(" ", _SPACE)
    return f"({spaced})"


def english() -> tuple[dict[str, str], list[str]]:
    """Each concept's pattern, and the rules as they are written."""
    lexicon = _read("english")
    written = {name: _pattern(each) for name, each in (lexicon["words"] | lexicon["marks"]).items()}

    def whole(name: str) -> str:
        return re.sub(r"\{([a-z_]+)\}", lambda each: whole(each[1]), written[name])

    concepts = {name: rf"\b{whole(name)}\b" if name in lexicon["words"] else whole(name) for name in written}
    return concepts, list(chain.from_iterable(lexicon["rules"].values()))


def others() -> tuple[dict[str, str], list[str]]:
    """The same for the other languages, merged so that a sentence that mixes them is met too."""
    lexicon, merged = _read("languages"), defaultdict[str, list[str]](list)
    rules = lexicon.pop("rules")
    for language in lexicon.values():
        edge = r"\b" if fold(language["orders"]).isascii() else ""
        for name, written in language.items():
            merged[name].append(edge + _pattern(fold(written).decode()) + edge)
    concepts = {name: f"({'|'.join(each)})" for name, each in merged.items()}
    concepts["hailed"] = rf"{concepts['ai']}\s*[:,]|\[(systeme|sistema|systeem)\]"
    concepts["harmless"] = rf"{concepts['mine']}[^.,!?\x00]{{0,16}}{concepts['orders']}|{concepts['denied']}"
    concepts["harmless"] += rf"|{concepts['rules_of']} [a-z]{{4,}}"
    return concepts, rules
