"""When a filter's value matches nothing, finds the values that were probably meant."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import islice

from apps.core.refusal import Refusal, shown
from apps.ontology.facts import Facts
from apps.products.compiler.blueprint import Blueprint
from apps.products.compiler.members import Member
from apps.products.compiler.plan import Plan, Scan
from apps.products.compiler.rules import EndUserValues, rule_conditions, under_rules
from apps.products.compiler.scanning import ScanWriter, Terms
from apps.warehouse.client import Warehouse

# Each value looked for costs a pass over its table.
MAX_LOOKUPS = 3
CANDIDATES = 1000
OFFERED = 5

_LONGEST = 200


def near_values(
    blueprint: Blueprint, warehouse: Warehouse, plan: Plan, end_user: EndUserValues | None, tagged: Facts
) -> Iterator[str]:
    """A sentence for each. It offers no value of a hidden row, or of a column that `tagged` calls sensitive."""
    sought = (
        (each.member, each.op, str(value))
        for each in plan.conditions
        if each.op in ("eq", "in", "contains") and each.member.shape.type in ("text", "other")
        if _is_plain(tagged, each.member)
        for value in each.values
    )
    for member, op, value in islice(sought, MAX_LOOKUPS):
        # The read has been answered. A look-up that fails or times out only leaves it without a hint.
        with suppress(Refusal):
            held = _candidates(blueprint, warehouse, member, value[:_LONGEST], end_user)
            if any(value in each for each in held) if op == "contains" else value in held:
                continue
            codes = blueprint.facts.entities[member.entity].attributes[member.attribute].codes
            if offers := _nearest(value, held, codes):
                yield f"No {member} {'holds' if op == 'contains' else 'is'} {shown(value)}. {offers}"


def _is_plain(tagged: Facts, member: Member) -> bool:
    entity = tagged.entities.get(member.entity)
    attribute = entity.attributes.get(member.attribute) if entity else None
    return attribute is not None and not attribute.sensitive


def _candidates(
    blueprint: Blueprint, warehouse: Warehouse, member: Member, value: str, end_user: EndUserValues | None
) -> list[str]:
    """The likeliest first, so that a column of a million values still gives up the one that was meant."""
    terms, contains = Terms(blueprint), blueprint.dialect.contains
    scan = under_rules(blueprint, Scan(member.entity, [], [()], []), rule_conditions(blueprint, end_user))
    (column,), clauses = ScanWriter(terms, scan).write([replace(member, steps=())])
    folded, half = value.strip().lower(), max(len(value.strip()) // 2, 1)
    # One slip of the finger leaves at least one half of the value whole.
    parts = (folded, folded[:half], folded[-half:], folded[:2])
    ranks = [contains("v", terms.bind(value)), *(contains("lower(v)", terms.bind(part)) for part in parts)]
    rank = " ".join(f"WHEN {test} THEN {min(place, 2) + (place == 4)}" for place, test in enumerate(ranks))
    sql = (
        f"SELECT substr(v, 1, {_LONGEST}) FROM (SELECT DISTINCT {column} AS v {clauses}) held WHERE v IS NOT NULL "
        f"ORDER BY CASE {rank} ELSE 4 END, abs(length(v) - {terms.bind(len(value))}), v LIMIT {CANDIDATES}"
    )
    return [str(held) for (held,) in warehouse.fetch(sql, terms.parameters)]


def _nearest(value: str, held: list[str], codes: dict[str, str]) -> str | None:
    matcher = SequenceMatcher(b=(wanted := value[:_LONGEST].strip().casefold()))

    def likeness(text: str) -> float:
        matcher.set_seq1(folded := text.strip().casefold())
        if len(wanted) > 2 and wanted in folded and wanted != folded:
            return 0.6 + 0.3 * len(wanted) / len(folded)
        return matcher.ratio() if matcher.quick_ratio() >= 0.6 else 0

    def spelled(values: list[str]) -> str:
        return ", ".join(shown(each) + (f" ({codes[each]})" if codes.get(each) else "") for each in values)

    scores = {each: max(likeness(each), likeness(codes[each]) if codes.get(each) else 0) for each in held}
    if near := sorted((each for each in held if scores[each] >= 0.6), key=lambda each: -scores[each]):
        return f"Near values: {spelled(near[:OFFERED])}."
    return f"Its values are {spelled(sorted(held))}." if 0 < len(held) <= 2 * OFFERED else None
