"""The filters of the pages that show writes and the inbox."""

import json
from collections.abc import Iterable

from django.template import Library

from apps.accounts.models import User
from apps.actions.models import Action
from apps.circle import diff, wording
from apps.circle.wording import Label
from apps.evidence.verifier import Json
from apps.trust.selectors import visible
from apps.turns.search import visible_turns
from apps.writes.selectors import ActLine

register = Library()

register.filter("laid_out", diff.lay_out)
register.filter("exactly", diff.value)
register.filter(wording.domain)
register.filter(wording.door)
register.filter(wording.failure)
register.filter(wording.item_label)
register.filter(wording.write_label)


@register.filter
def ruling_label(decision: str) -> Label:
    return wording.RULINGS[decision]


@register.filter
def posture(name: str) -> str:
    return wording.POSTURES[name]


@register.filter
def seen_turns(acts: Iterable[ActLine], user: User) -> set[str]:
    """An approver, or an action's owner, may see an act and not the turn that it is in."""
    turns = visible_turns(user.principal).filter(id__in={act.turn for act in acts if act.turn})
    return set(turns.values_list("id", flat=True))


@register.filter
def seen_actions(user: User) -> set[str]:
    return {action.name for action in visible(user.principal, Action)}


@register.filter
def indented(receipt: Json) -> str:
    return json.dumps(receipt, indent=2)
