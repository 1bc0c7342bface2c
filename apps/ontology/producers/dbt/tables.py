"""Finds the entity that each model, seed, snapshot and source stands for."""

import re
from collections import defaultdict
from collections.abc import Collection

from apps.core.refusal import shown
from apps.ontology.producers.dbt.artifacts import Catalog, Manifest, Node
from apps.ontology.producers.dbt.draft import Draft, cannot

# A database, a schema and a table.
Place = tuple[str, str, str]

_RELATIONS = ("model", "seed", "snapshot", "source")
_CALL = re.compile(r"\b(ref|source) ?\(([^()]*)\)")
_VERSION = re.compile(r"""\bv(?:ersion)? ?= ?['"]?([\w.]+)['"]?""")


class Tables:
    def __init__(self, manifest: Manifest, catalog: Catalog, draft: Draft) -> None:
        every = manifest.nodes | manifest.sources
        self.nodes = {key: node for key, node in sorted(every.items()) if node.resource_type in _RELATIONS}
        self._named: dict[str, list[str]] = defaultdict(list)
        for key, node in self.nodes.items():
            self._named[node.name].append(key)
        self._known = draft.facts.entities
        self._by_table: dict[str, list[str]] = defaultdict(list)
        for name, entity in self._known.items():
            self._by_table[entity.table.casefold()].append(name)
        places = {key: _place(key, node, catalog) for key, node in self.nodes.items() if _is_built(node)}
        self._claims = self._match(set(places.values()))
        self._at = {claims[0]: entity for entity, claims in self._claims.items() if len(claims) == 1}
        # By node id.
        self.entities: dict[str, str] = {}
        for key, node in self.nodes.items():
            with draft.carrying(node.title):
                if key not in places:
                    raise cannot("it is ephemeral or disabled, so dbt builds no table for it")
                self.entities[key] = self._entity_at(places[key])

    def referred(self, reference: str, among: Collection[str] = ()) -> str:
        """The entity meant by `ref(...)`, `source(...)` or a table's name. `among` holds the likely nodes."""
        if call := _CALL.search(reference):
            entity = self.entities.get(self.node_called(call[0], among))
        else:
            *_, namespace, table = ("", *(part.strip(' "`') for part in reference.split(".")))
            entity = self._written(namespace, table)
        if not entity:
            raise cannot(f"it leads to {shown(reference)}, which is no entity here")
        return entity

    def node_called(self, reference: str, among: Collection[str]) -> str:
        """The id of the node that a `ref` or `source` call names, or nothing."""
        call = _CALL.search(reference)
        names = re.findall(r"""['"]([^'"]+)['"]""", _VERSION.sub("", call[2])) if call else []
        if not call or not names:
            return ""
        version, fitting = _VERSION.search(call[2]), []
        for key in self._named.get(names[-1], []):
            node = self.nodes[key]
            if (
                (call[1] == "source") == bool(node.source_name)
                and names[:-1] in ([], [node.source_name or node.package_name])
                and node.version == (version[1] if version else node.latest_version)
            ):
                fitting.append(key)
        fitting = [key for key in fitting if key in among] or fitting
        return fitting[0] if len(fitting) == 1 else ""

    def _match(self, places: set[Place]) -> dict[str, list[Place]]:
        """Each entity's claimants. A table's name alone claims only an entity that no schema and name do."""
        exact: dict[str, list[Place]] = defaultdict(list)
        moved: dict[str, list[Place]] = defaultdict(list)
        elsewhere = []
        for place in sorted(places):
            if entity := self._in_schema(*place[1:]):
                exact[entity].append(place)
            else:
                elsewhere.append(place)
        for place in elsewhere:
            if len(free := [name for name in self._by_table[place[2].casefold()] if name not in exact]) == 1:
                moved[free[0]].append(place)
        return exact | moved

    def _in_schema(self, namespace: str, table: str) -> str | None:
        known = self._known
        alike = [n for n in self._by_table[table.casefold()] if known[n].namespace.casefold() == namespace.casefold()]
        alike = [n for n in alike if (known[n].namespace, known[n].table) == (namespace, table)] or alike
        return alike[0] if len(alike) == 1 else None

    def _written(self, namespace: str, table: str) -> str | None:
        namesakes = self._by_table[table.casefold()]
        if not namespace:
            return namesakes[0] if len(namesakes) == 1 else None
        claims = ((name, place) for name in namesakes for place in self._claims.get(name, []) if place in self._at)
        moved = (name for name, place in claims if place[1].casefold() == namespace.casefold())
        return self._in_schema(namespace, table) or next(moved, None)

    def _entity_at(self, place: Place) -> str:
        if place in self._at:
            return self._at[place]
        table = shown(".".join(place[1:]))
        if namesakes := self._by_table[place[2].casefold()]:
            raise cannot(f"the table {table} cannot be matched for certain to {' or '.join(sorted(namesakes)[:5])}")
        raise cannot(f"the warehouse has no table {table} that the connection's login can read")


def _is_built(node: Node) -> bool:
    return node.config.enabled and node.config.materialized != "ephemeral"


def _place(key: str, node: Node, catalog: Catalog) -> Place:
    if built := catalog.get(key):
        return node.database, built.metadata.namespace, built.metadata.name
    return node.database, node.namespace.strip('"`'), (node.identifier or node.alias or node.name).strip('"`')
