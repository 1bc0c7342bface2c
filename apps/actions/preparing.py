"""Works out what a request would change, or what would take a change back. It writes nothing."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import compress
from math import prod
from typing import Any

from pydantic import Field

from apps.actions import statements
from apps.actions.changes import Image, RowChange, Write
from apps.actions.columns import cell_of
from apps.actions.contract import Contract
from apps.actions.rows import Fetch, Found, require_as_seen, require_conditions, require_room, shared_key, the_one
from apps.core.inputs import Input
from apps.core.refusal import Refusal, choices, nearest, shown, unknown
from apps.warehouse.engine import Misfit

MAX_SIFTED = 10_000

# Says, by their keys, which rows the asker may see. Of any other, nothing is told but that its key is taken.
Sift = Callable[[list[Image]], list[bool]]


class Request(Input):
    key: dict[str, Any] = Field(
        {},
        description="Which row: a value for each attribute of the action's key. Where max_rows is above 1, an "
        "update or a delete also takes a list of values, or part of the key. An insert may leave it to the warehouse.",
    )
    values: dict[str, Any] = Field({}, description="What to write, by attribute. Give decimals as text.")


@dataclass(frozen=True, slots=True)
class Wish:
    """A request that the contract allows, before any row has been looked at."""

    selection: dict[str, list[Any]]
    after: Image


def wish_of(contract: Contract, request: Request) -> Wish:
    manifest, key, values = contract.manifest, dict(request.key), dict(request.values)
    for name in key.keys() - set(contract.key):
        raise unknown("attribute in this action's key", name, contract.key, code="unknown_member")
    if manifest.operation == "insert":
        for name in (name for name in contract.key if name in values or name in manifest.attributes):
            if name in key and values.setdefault(name, key[name]) != key[name]:
                raise Refusal("invalid_input", f"{name} has one value in `key` and another in `values`. Give it once.")
            if name in values:
                key[name] = values[name]
    may_give = {*manifest.attributes, *(contract.key if manifest.operation == "insert" else ())}
    for name in (name for name in values if name not in may_give):
        message = f"This action may not write {shown(name)}. {choices(name, manifest.attributes)}"
        raise Refusal("unknown_member", message, suggestions=nearest(name, manifest.attributes))
    for name in (name for name, domain in manifest.attributes.items() if domain.required and name not in values):
        raise Refusal("invalid_input", f"This action needs a value for {name}. Add it to `values`.")
    if not values and manifest.operation != "delete":
        raise Refusal("no_change", f"`values` is empty. Give one of {', '.join(manifest.attributes)}.", status=409)
    after = {name: contract.columns[name].allow(values[name]) for name in sorted(values)}
    return Wish(_selection(contract, key), {name: cell for name, cell in after.items() if name not in key})


def rows_for(contract: Contract, wish: Wish, fetch: Fetch, sift: Sift | None = None) -> list[RowChange]:
    operation, names_whole_rows = contract.manifest.operation, len(wish.selection) == len(contract.key) > 0
    wish = Wish(wish.selection, _respelled(contract, wish.after, fetch))
    # Rows that the asker may not see are not to count against the bound.
    most = MAX_SIFTED if sift else contract.manifest.max_rows
    is_sought = names_whole_rows or operation != "insert"
    fetched = fetch(*statements.finding(contract, wish.selection, wish.after, most + 1)) if is_sought else []
    if len(fetched) > MAX_SIFTED:
        raise _too_many(contract)
    found = [Found.of(contract, each) for each in fetched]
    if not found and operation in ("insert", "upsert"):
        return [_new_row(contract, wish, fetch)]
    seen = list(compress(found, sift([each.part(contract.key) for each in found]))) if sift else found
    if operation == "insert" or (operation == "upsert" and not seen):
        message = f"{contract.manifest.entity} already has a row with that key. Use another."
        raise Refusal("row_exists", message, status=409)
    _require_count(contract, seen, prod(map(len, wish.selection.values())) if names_whole_rows else 1)
    changed = [(each, row) for each in seen if (row := _changed(contract, each, wish.after))]
    if not changed:
        raise Refusal("no_change", "It already has those values, so there is nothing to change.", status=409)
    for each, _ in changed:
        require_conditions(contract.conditions, each.verdicts)
    return [row for _, row in changed]


def rows_to_undo(contract: Contract, was: Contract, written: Write, fetch: Fetch) -> list[RowChange]:
    """`written` is what was stored, under the contract as it `was`. The one of today must allow the way back."""
    _require_way_back(contract, was, written)
    rows, backwards = [], not written.reversed
    for done in reversed(written.rows):
        if done.after is None:
            rows.append(RowChange(key=done.key, before=None, after=done.before))
            require_room(contract, rows[-1], fetch, backwards=backwards)
            continue
        after = None if done.before is None else {name: done.before[name] for name in done.after}
        for name, cell in ({} if backwards else after or {}).items():
            contract.columns[name].allow(contract.columns[name].show(cell))
        row = RowChange(key=done.key, before=done.after, after=after, whole=done.whole)
        found = the_one(contract, fetch(*statements.looking(contract, row, backwards=backwards)))
        require_as_seen(contract, row, found, whole=contract.columns.keys() == was.columns.keys())
        rows.append(_from(contract, found, after, also=done.after))
    return rows


def _selection(contract: Contract, key: Mapping[str, Any]) -> dict[str, list[Any]]:
    manifest, parts, takes_several = contract.manifest, " and ".join(contract.key), contract.takes_several
    is_enough = manifest.operation == "insert" or len(key) == len(contract.key) or (takes_several and key)
    if not is_enough:
        raise Refusal("invalid_input", f"`key` must say which row, by {parts}.", suggestions=contract.key)
    selection = {}
    for name in (name for name in contract.key if name in key):
        listed = key[name] if isinstance(key[name], list) else [key[name]]
        if not 0 < len(listed) <= (manifest.max_rows if takes_several else 1):
            raise _too_many(contract) if listed else Refusal("invalid_input", f"The key gives no value for {name}.")
        selection[name] = list(dict.fromkeys(map(contract.columns[name].read, listed)))
    return selection


def _require_count(contract: Contract, seen: list[Found], named: int) -> None:
    if len({repr(each.part(contract.key)) for each in seen}) < len(seen):
        raise shared_key(contract)
    if len(seen) > contract.manifest.max_rows:
        raise _too_many(contract)
    if len(seen) < named:
        which = f"{named - len(seen)} of these {named} keys" if named > 1 else "that key"
        message = f"There is no row of {contract.manifest.entity} with {which}. Read it first, and use its key."
        raise Refusal("no_such_row", message, status=404)


def _respelled(contract: Contract, image: Image, fetch: Fetch) -> Image:
    """Only the warehouse knows what it would make of text for a type such as money, JSON or a range."""
    odd = [
        name for name in image if contract.columns[name].shape.type == "other" and not contract.columns[name].choices
    ]
    spelled = dict(image)
    for name in odd:
        try:
            spelled[name] = cell_of(fetch(*statements.spelling(contract, {name: image[name]}))[0][0])
        except Misfit:
            message = f"{name} is of a type that cannot hold {shown(image[name])}."
            raise Refusal("outside_domain", message, status=422) from None
    return spelled


def _new_row(contract: Contract, wish: Wish, fetch: Fetch) -> RowChange:
    key = {name: contract.columns[name].cell(value) for name, (value,) in wish.selection.items()}
    for name in key.keys() & contract.proven.numbered:
        raise Refusal("invalid_input", f"The warehouse numbers {name} itself. Leave it out.")
    if lacking := [name for name in contract.proven.needed if (key | wish.after).get(name) is None]:
        raise Refusal("invalid_input", f"A new row of {contract.manifest.entity} needs {' and '.join(lacking)}.")
    row = RowChange(key=_respelled(contract, key, fetch), before=None, after=wish.after)
    require_room(contract, row, fetch, backwards=False)
    return row


def _changed(contract: Contract, found: Found, after: Image) -> RowChange | None:
    if contract.manifest.operation == "delete":
        return _from(contract, found, None, also=contract.columns if contract.manifest.undo else ())
    changes = {name: cell for name, cell in after.items() if not contract.columns[name].same(cell, found.image[name])}
    for name in (name for name in changes if isinstance(found.image[name], dict)):
        raise Refusal("outside_domain", f"{name} holds bytes here, which would be replaced by text.", status=422)
    return _from(contract, found, changes, also=changes) if changes else None


def _from(contract: Contract, found: Found, after: Image | None, also: Iterable[str]) -> RowChange:
    weighed = (step.threshold.attribute for step in contract.steps if step.threshold.attribute)
    before = found.part(name for name in (*also, *contract.shows, *weighed) if name not in contract.key)
    return RowChange(key=found.part(contract.key), before=before, after=after, whole=found.whole)


def _require_way_back(contract: Contract, was: Contract, written: Write) -> None:
    manifest, verbs = contract.manifest, {row.verb for row in written.rows}
    # Without the opt-in at the time, a deleted row was not kept.
    if not contract.can_undo(verbs, backwards=written.reversed) or ("delete" in verbs and not was.manifest.undo):
        raise not_undoable(
            "An undo that added or removed rows is not undone. Prepare the action again"
            if written.reversed
            else f"Undoing {written.action} takes a further right, and its contract lacked `undo: true`"
        )
    restored = {name for row in written.rows for name in (row.before if row.after is None else row.after) or ()}
    allowed = contract.columns if manifest.operation == "delete" else manifest.attributes
    terms = [(each.table, each.key, each.manifest.operation, each.manifest.connection) for each in (contract, was)]
    if terms[0] != terms[1] or not restored <= allowed.keys() or len(written.rows) > manifest.max_rows:
        raise not_undoable(f"The action {written.action} has changed since, and no longer allows that change")


def not_undoable(why: str) -> Refusal:
    return Refusal("not_undoable", f"{why}.", status=409)


def _too_many(contract: Contract) -> Refusal:
    manifest = contract.manifest
    most = manifest.max_rows if manifest.operation in ("update", "delete") else 1
    return Refusal("too_many_rows", f"That key picks more rows than the {most} that this action may change. Narrow it.")
