"""Finds tables by what they, their columns and their metrics are called."""

from collections.abc import Iterator
from dataclasses import dataclass

from apps.ontology.facts import Facts, Named


@dataclass(frozen=True)
class Match:
    entity: str
    # What matched, where that is not the table's own name.
    why: str


def find_tables(facts: Facts, query: str) -> list[Match]:
    """Best first: a whole name before a part of one, and a table's own before a column's."""
    wanted = _folded(query)
    words, found = set(wanted.split()), []
    for entity, distance, called, why in _names(facts):
        text = _folded(called)
        if all(word in text for word in words):
            found.append((text != wanted, distance, not text.startswith(wanted), len(text), entity, why))
    best: dict[str, str] = {}
    for *_, entity, why in sorted(found):
        best.setdefault(entity, why)
    return [Match(entity, why) for entity, why in best.items()]


def _names(facts: Facts) -> Iterator[tuple[str, int, str, str]]:
    for name, entity in facts.entities.items():
        yield name, 0, name, ""
        yield from ((name, 1, word, f"called {word}") for word in _other_names(entity))
        for column, attribute in entity.attributes.items():
            yield name, 2, column, f"column {column}"
            yield from ((name, 3, word, f"{column}, called {word}") for word in _other_names(attribute))
    for name, metric in facts.metrics.items():
        if metric.entity:
            yield from ((metric.entity, 2, word, f"metric {name}") for word in (name, *_other_names(metric)))


def _other_names(named: Named) -> list[str]:
    return [named.label, *named.synonyms] if named.label else named.synonyms


def _folded(text: str) -> str:
    return text.casefold().replace("_", " ").strip()
