"""An action's terms in words, as its designer and an approver both read them."""

from apps.actions.manifest import Domain, Posture, Threshold
from apps.circle.wording import counted
from apps.ontology.facts import Attribute

POSTURES: dict[Posture, str] = {
    "review": "People approve each write before it is made.",
    "enforce": "A write is made once it is confirmed, unless it is past a threshold.",
    "observe": "What would be written is recorded. Nothing is written.",
}


def type_of(attribute: Attribute) -> str:
    return "coded" if attribute.codes and attribute.shape.type == "other" else str(attribute.shape)


def domain(allowed: Domain, attribute: Attribute | None) -> str:
    values = allowed.values or sorted(attribute.codes if attribute else ())
    terms = {
        type_of(attribute) if attribute else "not in the ontology": True,
        f"{'one of' if len(values) > 1 else 'only'} {', '.join(values)}": values,
        f"at least {allowed.min}": allowed.min,
        f"at most {allowed.max}": allowed.max,
        f"matching {allowed.pattern}": allowed.pattern,
        f"up to {counted(allowed.max_length, 'character')}": allowed.max_length != Domain().max_length,
        "may be emptied": allowed.nullable,
        "required": allowed.required,
    }
    return " · ".join(words for words, holds in terms.items() if holds)


def threshold(past: Threshold) -> str:
    bounds = (f"{side} {bound}" for side, bound in (("above", past.above), ("below", past.below)) if bound is not None)
    when = f"over {counted(past.rows_above, 'row')}" if past.rows_above else f"{past.attribute} {' or '.join(bounds)}"
    return f"{counted(past.quorum, 'approval')} for {when}"
