"""Row rules: which rows of each entity an end user may see."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from apps.core.refusal import Refusal
from apps.products.compiler.blueprint import Blueprint, RowRule
from apps.products.compiler.conditions import Condition, condition
from apps.products.compiler.members import Member
from apps.products.compiler.paths import Path, first_fan
from apps.products.compiler.plan import METRIC, Scan, Test

EndUserValues = Mapping[str, object]


def rule_conditions(blueprint: Blueprint, end_user: EndUserValues | None) -> list[Condition]:
    return [_condition(blueprint, rule, (end_user or {}).get(rule.key)) for rule in blueprint.manifest.row_rules]


def to_one_paths(blueprint: Blueprint, entity: str, member: Member) -> list[Path]:
    """If there are any, each of the entity's rows has a value of its own for the rule to test."""
    return [path for path in blueprint.graph.candidates(entity, member.entity, member.steps) if first_fan(path) is None]


def under_rules(blueprint: Blueprint, scan: Scan, rules: list[Condition]) -> Scan:
    """The scan's own rows must pass. And a join that comes to ruled rows by another way finds only those that pass."""
    own = list(_tests_of_root(blueprint, scan.entity, rules))
    # The rows on the way to a rule's value have been judged along with the scan's own.
    judged = (test.path[: first_fan(test.path)] for test in own)
    context = {path[:end] for path in judged for end in range(1, len(path) + 1)}
    scan, fences = replace(scan, tests=[*scan.tests, *own]), {}
    for reached in dict.fromkeys(path[:end] for path in scan.paths() for end in range(1, len(path) + 1)):
        if reached not in context:
            fences[reached] = [
                Test(rule, path, METRIC + 1)
                for rule in rules
                for path in to_one_paths(blueprint, reached[-1].target, rule.member)
            ]
    return replace(scan, fences={path: tests for path, tests in fences.items() if tests})


def _tests_of_root(blueprint: Blueprint, root: str, rules: list[Condition]) -> Iterator[Test]:
    """A row with no value of its own, such as a customer under a rule on orders, passes if one of its far rows does."""
    for group, rule in enumerate(rules, METRIC + 1):
        paths = blueprint.graph.candidates(root, rule.member.entity, rule.member.steps)
        if len(paths) != 1:
            message = f"The row rule on {rule.member} has no single way to reach {root}, so its rows cannot be listed."
            raise Refusal("ambiguous_path", f"{message} Ask for a metric by its attributes.")
        yield Test(rule, paths[0], group)


def _condition(blueprint: Blueprint, rule: RowRule, value: object) -> Condition:
    problem = "is missing"
    if value not in (None, "", []):
        try:
            return condition(blueprint.unlisted_member(rule.attribute), "in", value, blueprint.manifest.time_zone)
        except Refusal as refusal:
            problem = f"does not fit: {refusal.message.removesuffix('.')}"
    message = (
        f"This product shows each end user only their own rows, and {rule.equals} {problem}. "
        f"The host must give an `end_user` with `id` and `{rule.key}`, on the turn or the call."
    )
    raise Refusal("end_user_required", message, status=403)
