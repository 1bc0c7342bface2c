"""The filters of the pages that show writes and the inbox."""

import json
from collections import Counter
from collections.abc import Iterable

from django.template import Library

from apps.accounts.models import User
from apps.actions.manifest import Manifest, Posture
from apps.actions.models import Action
from apps.circle import diff, terms, wording
from apps.circle.wording import Label
from apps.evidence.verifier import Json
from apps.ontology.facts import Attribute
from apps.trust.selectors import visible
from apps.turns.search import visible_turns
from apps.writes.selectors import ActLine

register = Library()

register.filter("laid_out", diff.lay_out)
register.filter("exactly", diff.value)
register.filter(terms.threshold)
register.filter(wording.door)
register.filter(wording.failure)
register.filter(wording.item_label)
register.filter(wording.write_label)


@register.filter
def ruling_label(decision: str) -> Label:
    return wording.RULINGS[decision]


@register.filter
def posture(name: Posture) -> str:
    return terms.POSTURES[name]


@register.filter
def domains(manifest: Manifest, known: dict[str, Attribute] | None) -> list[tuple[str, str]]:
    return [(name, terms.domain(each, (known or {}).get(name))) for name, each in manifest.attributes.items()]


@register.filter
def extent(act: ActLine) -> str:
    """What the act's own action does, over all its parts of a batch."""
    rows = Counter[str]()
    for write in act.receipt.get("writes", ()):
        if write["action"] == act.action:
            rows[write["operation"]] += write["rows"]
    return ", ".join(f"{verb} {wording.counted(number, 'row')}" for verb, number in rows.items())


@register.filter
def pairs(key: Json) -> list[tuple[str, object]]:
    """A template would take a column named `items` for the method."""
    return list(key.items())


@register.filter
def seen_turns(acts: Iterable[ActLine], user: User) -> set[str]:
    """An approver, or an action's owner, may see an act and not the turn that it is in."""
    turns = visible_turns(user.principal).filter(id__in={act.turn for act in acts if act.turn})
    return set(turns.values_list("id", flat=True))


@register.filter
def is_seen_turn(turn: str | None, user: User) -> bool:
    return bool(turn) and visible_turns(user.principal).filter(id=turn).exists()


@register.filter
def seen_actions(user: User) -> set[str]:
    return {action.name for action in visible(user.principal, Action)}


@register.filter
def indented(receipt: Json) -> str:
    return json.dumps(receipt, indent=2)
