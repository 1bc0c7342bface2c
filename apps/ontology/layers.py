"""Changes a stored layer, which is a `Layer` as JSON less its defaults."""

from collections.abc import Iterable
from copy import deepcopy
from typing import Any

from apps.core.refusal import Path
from apps.evidence.verifier import Json
from apps.ontology.definition import Layer
from apps.ontology.facts import join_name


def stored(layer: Layer) -> Json:
    return layer.model_dump(mode="json", by_alias=True, exclude_defaults=True, include=set(Layer.model_fields))


def merged(old: Json, new: Layer) -> Json:
    """An entity or an attribute takes the keys that are given. Any other fact is replaced whole."""
    given = new.model_dump(mode="json", by_alias=True, exclude_unset=True, include=set(Layer.model_fields))
    layer = deepcopy({key: old[key] for key in Layer.model_fields.keys() & old})
    for name, entry in given.get("entities", {}).items():
        entity = layer.setdefault("entities", {}).setdefault(name, {})
        for column, attribute in entry.pop("attributes", {}).items():
            entity.setdefault("attributes", {}).setdefault(column, {}).update(attribute)
        entity.update(entry)
    joins = [*layer.get("joins", []), *given.get("joins", [])]
    layer["joins"] = list({join_name(each["from"], each["to"], each["columns"]): each for each in joins}.values())
    for key in ("metrics", "concepts", "terms"):
        layer[key] = layer.get(key, {}) | given.get(key, {})
    return stored(Layer.model_validate(layer))


def without(old: Json, paths: Iterable[Path]) -> Json:
    layer = deepcopy(old)
    # Backwards, so that a join keeps its index until it goes, and an entity's parts go before it.
    for path in sorted(set(paths), reverse=True):
        holder: Any = layer
        for step in path[:-1]:
            holder = holder[step]
        del holder[path[-1]]
    entities = layer.get("entities", {})
    for entity in entities.values():
        entity["attributes"] = _saying_something(entity.get("attributes", {}))
    return stored(Layer.model_validate({**layer, "entities": _saying_something(entities)}))


def _saying_something(entries: dict[str, Json]) -> dict[str, Json]:
    return {
        name: entry
        for name, entry in entries.items()
        if any(value not in ({}, []) for key, value in entry.items() if key != "model")
    }
