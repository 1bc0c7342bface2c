"""A1 and A2: the table is the one that was frozen, and can take what the action would write."""

from collections.abc import Iterator

from apps.actions.gate.target import Target, listed
from apps.ontology.facts import Facts
from apps.ontology.moves import moved
from apps.trust.report import Objection
from apps.warehouse.catalogue import Catalogue


def columns(target: Target) -> Iterator[Objection]:
    """What can be told before the role has any right."""
    contract, workings, manifest = target.contract, target.workings, target.contract.manifest
    for name in contract.columns.keys() - workings.columns:
        yield _moved(target, "A2", f"the column behind {manifest.entity}.{name} is gone")
    for name, domain in manifest.attributes.items():
        if name in workings.computed | workings.numbered:
            yield Objection("blocked", "A2", f"the warehouse generates {name}. Remove it from `attributes`.")
        elif domain.nullable and name in workings.not_null:
            yield Objection("caveat", "A2", f"{name} is `nullable`, but the warehouse will refuse to leave it empty.")
    if manifest.operation in ("insert", "upsert"):
        yield from _new_rows(target)


def types(target: Target, catalogue: Catalogue) -> Iterator[Objection]:
    contract, entity, name = target.contract, target.contract.target, target.contract.manifest.entity
    table = catalogue.by_place().get((entity.namespace, entity.table))
    if not (table and table.self_contained):
        yield _moved(target, "A1", f"the table behind {name} is no longer a plain table of that name")
        return
    # `columns` has named any that is gone.
    kept = {column: each for column, each in entity.attributes.items() if column in target.workings.columns}
    typed = entity.model_copy(update={"attributes": kept, "unique": []})
    keyed = entity.model_copy(update={"attributes": {}})
    for rule, part in (("A2", typed), ("A3", keyed)):
        facts = Facts(engine=catalogue.engine, entities={name: part})
        yield from (_moved(target, rule, move) for move in moved(facts, catalogue).get(name, ()))
    for column in contract.manifest.attributes.keys() & table.codes.keys():
        labels, allowed = table.codes[column], contract.columns[column].choices
        if gone := [each for each in allowed if each not in labels]:
            yield _moved(target, "A2", f"the action allows {column} to be {listed(gone)}, which its type does not")
        if new := [each for each in labels if each not in entity.attributes[column].codes]:
            yield Objection("caveat", "A2", f"the type of {column} allows {listed(new)}, which the ontology lacks.")


def _new_rows(target: Target) -> Iterator[Objection]:
    contract, workings, manifest = target.contract, target.workings, target.contract.manifest
    if manifest.operation == "upsert" and (made := sorted((workings.numbered | workings.computed) & {*contract.key})):
        message = f"an upsert gives a new row its key, and the warehouse generates {listed(made)}."
        yield Objection("blocked", "A2", f"{message} Name another `key`, or use an insert and an update.")
    if owed := sorted(workings.not_null - workings.defaulted - {*contract.key, *manifest.attributes}):
        message = f"a new row needs a value for {listed(owed)}, which has no default"
        if any(verb == "insert" for _, verb in workings.triggers):
            yield Objection("caveat", "A2", f"{message}. Unless a trigger gives one, every insert will be refused.")
        else:
            yield Objection("blocked", "A2", f"{message}. Add it to `attributes`.")


def _moved(target: Target, rule: str, what: str) -> Objection:
    refresh = f"Run `assay ontology refresh {target.contract.manifest.ontology}` to read the catalogue as it is now."
    return Objection("blocked", rule, f"{what}. {refresh}")
