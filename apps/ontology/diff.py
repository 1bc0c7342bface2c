"""What differs between two readings of a catalogue."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from apps.ontology.claims import claims_of, subject
from apps.ontology.declared import bare_entities, declared_layer
from apps.warehouse.catalogue import Catalogue


@dataclass(frozen=True)
class FactChange:
    change: Literal["added", "removed", "changed"]
    # Such as "attribute order.channel".
    fact: str
    before: str | None
    after: str | None

    def __str__(self) -> str:
        values = " -> ".join(each for each in (self.before, self.after) if each)
        return f"{self.change} {self.fact}" + (f": {values}" if values else "")


def differences(old: Catalogue, new: Catalogue) -> list[FactChange]:
    """A table that came or went is one difference, whatever it holds."""
    before, after = _outline(old), _outline(new)
    found = list(_compared(*({f"entity {name}": "" for name in each} for each in (before, after))))
    for name in sorted(before.keys() & after.keys()):
        found += _compared(before[name], after[name])
    return found


def _outline(catalogue: Catalogue) -> dict[str, dict[str, str]]:
    """By entity, each thing that is declared of it."""
    outline = {
        name: {f"attribute {subject(name, column)}": str(each.shape) for column, each in entity.attributes.items()}
        | {f"unique {subject(name)} ({', '.join(columns)})": "" for columns in entity.unique}
        for name, entity in bare_entities(catalogue).items()
    }
    for claim in claims_of(declared_layer(catalogue), "catalogue"):
        said = ", ".join(claim.value) if claim.kind in ("key", "codes") else claim.value
        outline[str(claim.entity)][claim.id] = said if isinstance(said, str) else ""
    return outline


def _compared(before: Mapping[str, str], after: Mapping[str, str]) -> Iterator[FactChange]:
    for fact in sorted(before.keys() | after.keys()):
        if (old := before.get(fact)) != (new := after.get(fact)):
            yield FactChange(
                "added" if old is None else "removed" if new is None else "changed", fact, old or None, new or None
            )
