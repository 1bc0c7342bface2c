"""The action gate, A1 to A6: what must hold before an action can be signed. It writes nothing."""

from collections.abc import Iterable, Mapping

from apps.actions.content import Breach, Content
from apps.actions.contract import Contract
from apps.actions.gate import fit, trial
from apps.actions.gate.access import access_to
from apps.actions.gate.target import Target
from apps.actions.hazards import hazards
from apps.core.refusal import Refusal
from apps.jobs.registry import Progress
from apps.trust.report import Mode, Objection, Report
from apps.warehouse.client import warehouse_at
from apps.warehouse.rights import Workings

RULES = ["A1", "A2", "A3", "A4", "A5", "A6"]

_TRIALS = (
    ("A6", "checking the act ledger", trial.ledger),
    ("A3", "measuring the key", trial.key),
    ("A4", "preparing the conditions", trial.conditions),
    ("A5", "planning the statements", trial.plans),
)


def structural(content: Content) -> Report:
    """It takes the catalogue as last read, and the key, on trust."""
    try:
        contract = Contract(content)
    except Breach as breach:
        return _breached("structural", breach)
    unasked = (
        "the warehouse was not asked, so the proof is partial: no key was measured, no statement was planned, and "
        "no cascade, trigger or right was looked at."
    )
    plain = Workings(frozenset(contract.columns), frozenset(), frozenset(), frozenset(), [])
    return _report("structural", ["A1", "A2", "A4"], [Objection("caveat", "A6", unasked)], Target(contract, plain))


def live(
    name: str, content: Content, reading: str, writing: str, sharers: Mapping[str, Content], progress: Progress
) -> Report:
    """`reading` and `writing` are the wrapped addresses of the ontology's connection and of the action's."""
    login, manifest, steps = warehouse_at(writing), content.manifest, len(_TRIALS) + 1
    progress(0, steps, "Reading the table and the rights")
    try:
        target = Target.of(content, login)
    except Breach as breach:
        return _breached("live", breach)
    access = access_to(target, login, sharers)
    objections = [
        *fit.columns(target),
        *trial.side_effects(target),
        *hazards(target.contract, target.verbs, login.fetch),
    ]
    objections += [*access.objections_to_missing(name), *access.objections_to_excess()]
    if login.database != warehouse_at(reading).database:
        message = f"{manifest.connection} is to another database than the ontology's, so no read may show a write."
        objections.append(Objection("caveat", "A1", message))
    # The rest is asked as the role.
    if access.missing:
        return _report("live", ["A6"], objections, target)
    role = warehouse_at(writing, manifest.role)
    objections += fit.types(target, role.catalogue())
    if _blocked(objections) & {"A1", "A2"}:
        return _report("live", ["A1", "A6"], objections, target)
    for done, (rule, doing, check) in enumerate(_TRIALS, 1):
        # The statements hold the conditions, so they would fail too, and say no more.
        if "A4" in _blocked(objections):
            return _report("live", [each for each in RULES if each != "A5"], objections, target)
        progress(done, steps, doing.capitalize())
        try:
            objections += check(target, role)
        except Refusal as refusal:
            objections.append(trial.failed(rule, doing, refusal))
    return _report("live", RULES, objections, target)


def _blocked(objections: Iterable[Objection]) -> set[str]:
    return {each.rule for each in objections if each.level == "blocked"}


def _breached(mode: Mode, breach: Breach) -> Report:
    return Report(mode, [breach.rule], [Objection("blocked", breach.rule, breach.why)])


def _report(mode: Mode, checked: list[str], objections: list[Objection], target: Target) -> Report:
    forward, back = ([each.text for each in trial.writes(target, backwards=way)] for way in (False, True))
    detail = {**target.contract.proven.model_dump(mode="json"), "statements": forward, "undo": back}
    return Report(mode, sorted({*checked, *_blocked(objections)}), sorted(set(objections)), detail)
