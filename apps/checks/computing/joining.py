"""Puts two results side by side. No row is repeated on both sides, so the join is no longer than the two together."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pydantic_core import to_json

from apps.checks.computing.frame import Field, Frame, named_apart, require_within_bounds
from apps.checks.computing.request import Computation
from apps.core.refusal import Refusal, shown

# A row number on each side, or None where a row has no match.
Pair = tuple[int | None, int | None]

_WIDEST = {"number": "decimal", "text": "text"}


def keys(asked: Computation, left: Frame, right: Frame) -> tuple[list[int], list[int]]:
    theirs = {each.name for each in right.fields}
    names = asked.by or [each.name for each in left.fields if each.family != "number" and each.name in theirs]
    near, far = list(map(left.place, names)), list(map(right.place, asked.other_by or names))
    for one, other in zip((left.fields[at] for at in near), (right.fields[at] for at in far), strict=True):
        if one.family != other.family:
            message = (
                f"{shown(one.name)} is of type {one.type} and {shown(other.name)} of type {other.type}, so they never "
                "match. Name columns of one type in `by` and `other_by`."
            )
            raise Refusal("invalid_input", message)
    return near, far


def join(left: Frame, right: Frame, near: Sequence[int], far: Sequence[int], keep: str) -> Frame:
    """The columns of `left`, then those of `right` but for its keys."""
    # A row that was cut off would read as one that has no match.
    left.require_whole()
    right.require_whole()
    pairs, rest = list(_pairs(left, right, near, far, keep)), [at for at in range(len(right.fields)) if at not in far]
    lefts, rights = [one for one, _ in pairs if one is not None], [other for _, other in pairs if other is not None]
    require_within_bounds(len(pairs), len(left.fields) + len(rest), _size(left, lefts) + _size(right, rights))
    far_of = dict(zip(near, far, strict=True))
    rows = []
    for one, other in pairs:
        theirs = [None] * len(right.fields) if other is None else right.rows[other]
        if one is None:
            ours = [theirs[far_of[at]] if at in far_of else None for at in range(len(left.fields))]
        else:
            ours = list(left.rows[one])
        rows.append(ours + [theirs[at] for at in rest])
    first, second = _fields(left, lefts), _fields(right, rights)
    for at, other_at in far_of.items():
        # It may now hold cells of both sides.
        kind = first[at].type if first[at].type == second[other_at].type else _WIDEST[first[at].family]
        first[at] = replace(first[at], type=kind, additive=False)
    return Frame(left.receipt, named_apart([*first, *(second[at] for at in rest)]), rows)


def _pairs(left: Frame, right: Frame, near: Sequence[int], far: Sequence[int], keep: str) -> Iterator[Pair]:
    unmatched = right.groups(far)
    for key, ones in left.groups(near).items():
        others = [] if None in key else unmatched.pop(key, [])
        if len(ones) > 1 and len(others) > 1:
            on = ", ".join(shown(left.fields[at].name) for at in near) or "no column"
            message = (
                f"Matched on {on}, several rows of each result meet several of the other, which would multiply both. "
                "Name more columns in `by`, or first sum one result by these."
            )
            raise Refusal("grain_conflict", message, status=409)
        if others and ones:
            yield from ((one, other) for one in ones for other in others)
        elif others:
            unmatched[key] = others
        elif keep != "matched":
            yield from ((one, None) for one in ones)
    if keep == "all":
        yield from ((None, other) for others in unmatched.values() for other in others)


def _size(frame: Frame, used: Sequence[int]) -> int:
    sizes = [len(to_json(row)) for row in frame.rows]
    return sum(sizes[number] for number in used)


def _fields(frame: Frame, used: Sequence[int]) -> list[Field]:
    """Once a row is repeated, none of its side's columns adds up."""
    is_repeated = len(set(used)) < len(used)
    return [replace(each, additive=each.additive and not is_repeated) for each in frame.fields]
