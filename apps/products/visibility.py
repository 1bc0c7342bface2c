"""Says whether particular rows pass a product's row rules."""

from collections.abc import Sequence

from apps.products.compiler.blueprint import Blueprint
from apps.products.compiler.conditions import MAX_VALUES, Condition, condition
from apps.products.compiler.members import Member
from apps.products.compiler.plan import Plan, Scan, Test
from apps.products.compiler.rules import under_rules
from apps.products.reads import run
from apps.warehouse.client import Warehouse
from apps.warehouse.literals import read_literal


def among_visible(
    blueprint: Blueprint,
    warehouse: Warehouse,
    rules: list[Condition],
    entity: str,
    attributes: Sequence[str],
    wanted: Sequence[Sequence[object]],
) -> list[bool]:
    """For each list of values, whether the end user may see a row of the entity that has them."""
    stored = blueprint.facts.entities[entity].attributes
    members = [Member(entity, name, stored[name].shape) for name in attributes]

    def meant(values: Sequence[object]) -> tuple[object, ...]:
        return tuple(read_literal(each.shape.type, value) for each, value in zip(members, values, strict=True))

    # Rows that agree on all but the last attribute are asked for together.
    groups: dict[tuple[object, ...], list[object]] = {}
    for *others, last in (values for values in wanted if None not in values):
        groups.setdefault(tuple(others), []).append(last)
    visible = set[tuple[object, ...]]()
    for others, lasts in ((list(others), lasts) for others, lasts in groups.items()):
        for start in range(0, len(lasts), MAX_VALUES):
            sought = zip(members, [*others, lasts[start : start + MAX_VALUES]], strict=True)
            tests = [condition(member, "in", values, "UTC") for member, values in sought]
            visible.update(map(meant, run(blueprint, warehouse, _plan(blueprint, members, tests, rules)).rows))
    return [None not in values and meant(values) in visible for values in wanted]


def _plan(blueprint: Blueprint, members: list[Member], tests: list[Condition], rules: list[Condition]) -> Plan:
    scan = Scan(members[0].entity, [], [()] * len(members), [Test(each, ()) for each in tests])
    order = [(index, False) for index in range(len(members))]
    scans = [under_rules(blueprint, scan, rules)]
    return Plan(list(map(str, members)), members, {}, tests, [], scans, None, order, MAX_VALUES)
