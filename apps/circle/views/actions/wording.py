"""An action in words: its rules, its settings, and what has moved since it was signed."""

from collections.abc import Iterator

from apps.actions.content import Breach, Content
from apps.actions.gate.target import listed
from apps.actions.manifest import Manifest, Operation
from apps.circle.wording import counted
from apps.core.refusal import Refusal
from apps.evidence.verifier import Json
from apps.ontology.facts import Entity
from apps.trust.report import Mode
from apps.writes.holders import ActionHolder

_LIVE = {
    "A1": "Its table is there, and is a plain table",
    "A2": "Its columns, types and domains agree with the ontology",
    "A3": "Its key finds one row",
    "A4": "Each condition is true or false of that row alone",
    "A5": "Each statement can be planned, and nothing cascades",
    "A6": "Its role holds the rights that it needs, and no more",
}
RULES: dict[Mode, dict[str, str]] = {
    "live": _LIVE,
    "structural": _LIVE
    | {"A1": "It fits the catalogue as that was last read", "A6": "Its role's rights are unchecked"},
}

# Each stage of the journey, as it reads once it is done and until then.
STAGES = {"Validated": "Validate", "Signed": "Sign", "Granted": "Grant", "In use": "Use"}

OWED = {
    "wait": "Validating",
    "mend": "Mend it",
    "drift": "Mend the drift",
    "rights": "Set its rights",
    "validate": "Validate it",
    "sign_first": "Sign the ontology",
    "sign": "Sign it",
    "grant": "Grant it",
    "call": "Call it",
}

OPERATIONS: dict[Operation, str] = {
    "update": "Changes rows",
    "insert": "Adds a row",
    "upsert": "Changes a row, or adds it",
    "delete": "Removes rows",
}

_BLANKS = {
    "name": "Give it a name.",
    "entity": "Choose the table to change.",
    "connection": "Choose the connection that it writes through.",
}

_CONTROLS = {
    "name": "The name",
    "description": "The description",
    "max_rows": "The row bound",
    "max_length": "The most characters",
    "quorum": "The number of approvals",
    "rows_above": "The number of rows",
    "approvers": "An approver's name",
    "expires_after": "The expiry",
}

_SETTINGS = {
    "connection": "connection that it writes through",
    "shows": "list of attributes shown beside a change",
    "max_rows": "row bound",
    "compare": "test for a row that has moved",
    "undo": "right to undo",
    "expires_after": "expiry",
}


def mistake(refusal: Refusal, draft: Json) -> str:
    """A refusal of a definition, for someone who has filled in a form and seen no YAML."""
    if isinstance(refusal, Breach):
        return refusal.why
    match refusal.path:
        case (str(key),) if key in _BLANKS and key not in draft:
            return _BLANKS[key]
        case ("thresholds", int(at), "quorum") if "quorum" not in draft["thresholds"][at]:
            return "Say how many approvals a write past this threshold needs."
        case ("thresholds", int()):
            return "Give the bound past which this threshold applies."
    # The input's own refusals begin with the path to the value.
    spelled, _, problem = refusal.message.partition(" ")
    keys = [part for part in refusal.path if isinstance(part, str)]
    if keys and spelled.startswith(keys[0]):
        return f"{_CONTROLS.get(keys[-1], 'It')}{':' * spelled.endswith(':')} {problem}"
    return refusal.message


def deciders(holder: ActionHolder) -> str:
    if not holder.highest_quorum:
        return "None of its writes waits for approval."
    names = listed(holder.deciders) or "nobody"
    who = f"its owner, {holder.owner}" if holder.standing == "owner" else names
    if not holder.quorum:
        return f"A write past a threshold waits for up to {counted(holder.highest_quorum, 'approval')}, from {who}."
    more = f" Past a threshold, up to {holder.highest_quorum}." if holder.highest_quorum > holder.quorum else ""
    return f"Each write waits for {counted(holder.quorum, 'approval')}, from {who}.{more}"


def shortfall(holder: ActionHolder) -> str | None:
    if (able := len(holder.deciders)) >= holder.highest_quorum:
        return None
    which, needed = ("Every write", holder.quorum) if able < holder.quorum else ("A large write", holder.highest_quorum)
    return (
        f"{which} by {holder.agent} would be refused: it needs {counted(needed, 'approval')}, and "
        f"{f'only {able}' if able else 'nobody'} could give one. Name approvers, on the action or on the agent, who "
        "are active, hold the approver role, and do not own the agent."
    )


def moves(signed: Content, now: Content) -> Iterator[str]:
    """Edits first, then what the ontology has done beneath it."""
    was, manifest = signed.manifest, now.manifest
    for key in Manifest.model_fields:
        if key != "attributes" and getattr(was, key) != getattr(manifest, key):
            yield f"The {_SETTINGS.get(key, key)} changed."
    for name in sorted(was.attributes.keys() ^ manifest.attributes.keys()):
        yield f"It {'now writes' if name in manifest.attributes else 'no longer writes'} `{name}`."
    kept = sorted(was.attributes.keys() & manifest.attributes.keys())
    yield from (
        f"What it may write to `{name}` changed." for name in kept if was.attributes[name] != manifest.attributes[name]
    )
    if signed.engine != now.engine:
        yield f"The warehouse is now {now.engine}."
    if not now.target:
        yield f"The ontology no longer has `{manifest.entity}` in use."
    elif signed.target and was.entity == manifest.entity:
        yield from _table_moves(signed.target, now.target, is_rekeyed=was.key != manifest.key)
        yield from _attribute_moves(signed.target, now.target, kept)


def _table_moves(was: Entity, now: Entity, *, is_rekeyed: bool) -> Iterator[str]:
    if (was.namespace, was.table, was.self_contained) != (now.namespace, now.table, now.self_contained):
        yield "The table behind it changed."
    if was.key != now.key and not is_rekeyed:
        yield "The entity's key changed."
    elif was.key == now.key and was.unique != now.unique:
        yield "The constraint that keeps its key unique changed."
    for verb, one, other in (("gained", now, was), ("lost", was, now)):
        if names := sorted(one.attributes.keys() - other.attributes.keys()):
            yield f"The entity {verb} {listed(f'`{name}`' for name in names)}."


def _attribute_moves(was: Entity, now: Entity, written: list[str]) -> Iterator[str]:
    for name in sorted(was.attributes.keys() & now.attributes.keys()):
        before, after = was.attributes[name], now.attributes[name]
        if before.shape != after.shape:
            yield f"The type of `{name}` changed from {before.shape} to {after.shape}."
        if name in written and before.codes != after.codes:
            yield f"The allowed values of `{name}` changed."
        if before.sensitive != after.sensitive:
            yield f"Whether `{name}` is withheld as sensitive changed."
