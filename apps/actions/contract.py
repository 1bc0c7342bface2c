"""An action, loaded: its manifest checked against its target once, so that an invocation is only look-ups."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from apps.actions.columns import Column
from apps.actions.conditions import compile_condition
from apps.actions.content import Breach, Content, Proven
from apps.actions.manifest import Domain, Threshold
from apps.core.refusal import choices, nearest, shown
from apps.warehouse.engines import ENGINES

_ANY = Domain()


class Step(NamedTuple):
    """A threshold, with its bounds read."""

    threshold: Threshold
    above: Any
    below: Any


class Contract:
    """Raises a `Breach` where the manifest does not fit the facts."""

    def __init__(self, content: Content, proven: Proven | None = None) -> None:
        manifest, self.dialect, self.proven = content.manifest, ENGINES[content.engine], proven or Proven()
        self.computed = frozenset(self.proven.computed)
        if content.target is None:
            why = f"the entity {manifest.entity} is a draft, or is no longer in the ontology. Apply it, or name another"
            raise Breach("A1", why, "entity")
        self.manifest, self.target, self.key = manifest, content.target, content.target.key
        self.table = self.dialect.quote(self.target.namespace, self.target.table)
        self._check_target()
        self.columns = {
            name: Column(name, attribute, manifest.attributes.get(name, _ANY), self.dialect, self.proven)
            for name, attribute in sorted(self.target.attributes.items())
        }
        # The whole row. Unqualified, the name of a column that has gone would be read by SQLite as text.
        self.row = ", ".join(self.dialect.quote(self.target.table, name) for name in self.columns)
        self.conditions = [
            compile_condition(index, manifest, self.target, self.dialect) for index in range(len(manifest.conditions))
        ]
        self.steps = [self._step(index, each) for index, each in enumerate(manifest.thresholds)]
        # What a diff may show besides the key. Of a deleted row, by default, all that is not sensitive.
        plain = [name for name, each in self.target.attributes.items() if not each.sensitive]
        self.shows = manifest.shows or (sorted(plain) if manifest.operation == "delete" else [])
        self.visible = frozenset([*self.key, *self.shows, *manifest.attributes])
        self.takes_several = manifest.max_rows > 1 and manifest.operation in ("update", "delete")

    def can_undo(self, verbs: Collection[str], *, backwards: bool) -> bool:
        """A write of those verbs, made under this contract. An undo that added or removed rows is not undone."""
        return set(verbs) == {"update"} or (self.manifest.undo and not backwards)

    def _check_target(self) -> None:
        manifest, entity = self.manifest, self.manifest.entity
        if not self.target.self_contained:
            raise Breach("A1", f"{entity} is a view, or shares rows with another table. Name a plain table", "entity")
        for field in ("key", "attributes", "shows"):
            self._require_known(getattr(manifest, field), field)
        if len(set(self.key)) < len(self.key):
            raise Breach("A3", "its key names an attribute twice", "key")
        if not self.key and (manifest.operation != "insert" or manifest.undo):
            why = f"{entity} has no key, so no row can be told from another. Give the action a `key`"
            raise Breach("A3", why, "key")
        if (manifest.operation == "delete") == bool(manifest.attributes):
            why = "a delete writes no attribute. Remove each" if manifest.attributes else "it writes no attribute"
            raise Breach("A2", why, "attributes")
        if manifest.operation != "insert" and (both := sorted(manifest.attributes.keys() & set(self.key))):
            raise Breach("A2", f"{both[0]} is part of the key, which finds a row and is never changed", "attributes")
        if self.dialect.has_roles and not manifest.role:
            why = "it names no `role`. Name one for it alone, and `assay grants` prints how to make it"
            raise Breach("A6", why, "role")

    def _require_known(self, names: Iterable[str], *path: str | int) -> None:
        known = self.target.attributes
        for name in (name for name in names if name not in known):
            why = f"{self.manifest.entity} has no attribute {shown(name)}. {choices(name, known)}"
            raise Breach("A2", why, *path, suggestions=nearest(name, known))

    def _step(self, index: int, threshold: Threshold) -> Step:
        if not (name := threshold.attribute):
            return Step(threshold, None, None)
        place = "thresholds", index
        self._require_known([name], *place)
        column = self.columns[name]
        return Step(threshold, column.limit(threshold.above, *place), column.limit(threshold.below, *place))
