"""What an action's signature covers: its manifest, and just the facts that its proof reads."""

from collections.abc import Iterable

from pydantic import BaseModel

from apps.actions.manifest import Manifest
from apps.core.refusal import Refusal
from apps.evidence.verifier import Json
from apps.ontology.facts import Attribute, Entity, Facts


class Breach(Refusal):
    """A manifest that breaks one of the gate's rules, as far as the facts alone can tell."""

    def __init__(self, rule: str, why: str, *path: str | int, suggestions: Iterable[str] = ()) -> None:
        why += "" if why.endswith((".", "?")) else "."
        super().__init__("invalid_action", f"The action breaks rule {rule}: {why}", suggestions=suggestions, path=path)
        self.rule, self.why = rule, why


class Content(BaseModel):
    manifest: Manifest
    engine: str
    # None once the ontology no longer has it in use.
    target: Entity | None = None

    def signed_form(self) -> Json:
        return self.model_dump(mode="json", exclude_defaults=True)


class Proven(BaseModel):
    """What the live gate read of the table itself. It is signed in the report, and a structural one has none of it."""

    database: str | None = None
    # The columns that take no value, those that take one only in an undo, and those that a new row must be given.
    computed: list[str] = []
    numbered: list[str] = []
    needed: list[str] = []
    lengths: dict[str, int] = {}
    ranges: dict[str, tuple[str, str]] = {}


def freeze(manifest: Manifest, facts: Facts) -> Content:
    """A write compares the whole row, so every attribute's type counts. Labels and what a code means do not."""
    if not (entity := facts.entities.get(manifest.entity)):
        return Content(manifest=manifest, engine=facts.engine)
    shows_all = manifest.operation == "delete" and not manifest.shows
    attributes = {
        name: Attribute(
            shape=each.shape,
            codes=dict.fromkeys(each.codes, "") if name in manifest.attributes else {},
            sensitive=each.sensitive and shows_all,
        )
        for name, each in entity.attributes.items()
    }
    key = manifest.key or entity.key
    target = Entity(
        namespace=entity.namespace,
        table=entity.table,
        attributes=attributes,
        key=key,
        unique=[columns for columns in entity.unique if set(key).issuperset(columns)],
        self_contained=entity.self_contained,
    )
    return Content(manifest=manifest, engine=facts.engine, target=target)
