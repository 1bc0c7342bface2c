"""All that a model is shown of a warehouse: names, types, keys, joins, and values that are plainly codes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

from apps.checks.personal import find
from apps.checks.personal.columns import tag_by_name, tag_by_values
from apps.evidence.verifier import Json
from apps.ontology.facts import Facts, Join, Named
from apps.warehouse.client import Warehouse
from apps.warehouse.sampling import Column, sample

BATCH_ENTITIES, BATCH_ATTRIBUTES = 10, 60
MAX_NEIGHBOURS = 40
MAX_CODES = 20

# Entities, each with the attributes that one question covers.
Batch = dict[str, list[str]]
# By entity and attribute.
Codes = dict[tuple[str, str], list[str]]

_CODE = re.compile(r"(?!.*\d{5})(?=.{1,30}\Z)[\w&/+.-]+(?: [\w&/+.-]+){0,2}")
# No tag covers people's names, remarks or the ids of their devices, and each may repeat as a code does.
_NO_CODES = re.compile(
    "name|author|owner|contact|manager|assignee|person|user|login|rep$|by$|note|comment|remark|descr|message|body|text"
    "|(?:[^a-z]|^)(?:id|ref|uuid)$|[a-z](?-i:Id|ID|Ref)$",
    re.IGNORECASE,
)
_WORD = re.compile(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![a-z])")


def missing_words(thing: Named) -> list[str]:
    return [field for field in Named.model_fields if not getattr(thing, field)]


def batches(facts: Facts, names: Iterable[str]) -> Iterator[Batch]:
    """An entity is parted only if it is wider than a batch."""
    batch: Batch = {}
    for name in names:
        attributes = list(facts.entities[name].attributes)
        for start in range(0, len(attributes), BATCH_ATTRIBUTES):
            part = attributes[start : start + BATCH_ATTRIBUTES]
            if len(batch) == BATCH_ENTITIES or sum(map(len, batch.values())) + len(part) > BATCH_ATTRIBUTES:
                yield batch
                batch = {}
            batch[name] = part
    if batch:
        yield batch


class Briefing:
    def __init__(self, facts: Facts, warehouse: Warehouse) -> None:
        self._facts, self._warehouse = facts, warehouse
        self._joins = defaultdict[str, list[Join]](list)
        for join in facts.joins.values():
            self._joins[join.source].append(join)
        self._withheld = _sensitive(facts)
        self._called = defaultdict[str, list[str]](list)
        for name, entity in facts.entities.items():
            for stem in _stems([entity.table, *entity.key]):
                self._called[stem].append(name)

    def codes(self, batch: Batch) -> Codes:
        """Every value that the model may see."""
        codes: Codes = {}
        columns = {}
        for name, attributes in batch.items():
            entity = self._facts.entities[name]
            for each in attributes:
                attribute = entity.attributes[each]
                # A view may show a sensitive column under another name, with no tag.
                if (name, each) in self._withheld or not entity.self_contained or _holds_no_codes(each):
                    continue
                if attribute.codes:
                    codes[name, each] = _harmless(each, dict.fromkeys(attribute.codes, 2))
                elif attribute.shape.type in ("text", "integer") and not self._is_id(name, each):
                    columns[Column(entity.namespace, entity.table, each, stored=True)] = name
        for column, counts in sample(self._warehouse, columns):
            codes[columns[column], column.name] = _harmless(column.name, counts)
        return codes

    def question(self, batch: Batch, codes: Codes) -> Json:
        return {
            "engine": self._facts.engine,
            "entities": [self._entity(name, attributes, codes) for name, attributes in batch.items()],
            "other_entities": [{"name": name, "key": self._facts.entities[name].key} for name in self._near(batch)],
            "existing_metrics": [name for name, metric in self._facts.metrics.items() if metric.entity in batch],
        }

    def _is_id(self, name: str, attribute: str) -> bool:
        """A number that only points at a row. A code in words is worth showing even then."""
        entity = self._facts.entities[name]
        points = attribute in entity.key or any(attribute in join.columns for join in self._joins[name])
        return points and entity.attributes[attribute].shape.type == "integer"

    def _entity(self, name: str, attributes: list[str], codes: Codes) -> Json:
        entity = self._facts.entities[name]
        return {
            "name": name,
            "key": entity.key,
            "missing": missing_words(entity),
            "joins": [{"to": join.target, "columns": join.columns} for join in self._joins[name]],
            "attributes": [
                {
                    "name": each,
                    "type": entity.attributes[each].shape.type,
                    "missing": missing_words(entity.attributes[each]),
                    **({"values": values} if (values := codes.get((name, each))) else {}),
                }
                for each in attributes
            ],
        }

    def _near(self, batch: Batch) -> list[str]:
        """The entities that the batch's attributes most seem to name. All of a large ontology would not fit."""
        scores = Counter[str]()
        for stem in _stems(attribute for attributes in batch.values() for attribute in attributes):
            for name in self._called[stem]:
                # In thousandths: a word that few entities have says more.
                scores[name] += 1000 // len(self._called[stem])
        ranked = sorted((name for name in self._facts.entities if name not in batch), key=lambda name: -scores[name])
        return ranked[:MAX_NEIGHBOURS]


def _sensitive(facts: Facts) -> set[tuple[str, str]]:
    """The tagged attributes, and all that are joined to one, since those hold the same values."""
    linked = defaultdict[tuple[str, str], list[tuple[str, str]]](list)
    for join in facts.joins.values():
        for column, to in join.columns.items():
            linked[join.source, column].append((join.target, to))
            linked[join.target, to].append((join.source, column))
    waiting = [
        (name, each)
        for name, entity in facts.entities.items()
        for each, attribute in entity.attributes.items()
        if attribute.sensitive
    ]
    found = set(waiting)
    while waiting:
        neighbours = set(linked[waiting.pop()]) - found
        found |= neighbours
        waiting += neighbours
    return found


def _holds_no_codes(attribute: str) -> bool:
    return bool(_NO_CODES.search(attribute) or tag_by_name(attribute, "text"))


def _harmless(attribute: str, counts: Mapping[str, int]) -> list[str]:
    """If the whole sample looks like codes, those that are too short or common to be a fact about one person."""
    if len(counts) > MAX_CODES or not all(map(_CODE.fullmatch, counts)):
        return []
    if any(map(find, counts)) or tag_by_values(attribute, counts):
        return []
    return sorted(value for value, count in counts.items() if count > 1 or len(value) <= 2)


def _stems(names: Iterable[str]) -> set[str]:
    """Cut short, so that `cust_id` and `category` meet `customers` and `categories`."""
    return {word.lower()[:4] for name in names for word in _WORD.findall(name)}
