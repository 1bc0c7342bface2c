"""Reads cells as exact decimals, and works with them. NULL spreads as it does in SQL."""

from collections.abc import Iterable
from decimal import MAX_PREC, Context, Decimal
from functools import reduce

Number = Decimal | None

PLACES = 12
# Room for any float. Without a bound, adding 1e999999 to 1 would build a million digits.
MAX_DIGITS = 700

_EXACT = Context(prec=MAX_PREC)


def read(cell: object) -> Decimal:
    number = Decimal(text := str(cell))
    if not number.is_finite() or max(len(text), abs(number.adjusted())) > MAX_DIGITS:
        raise ValueError
    return number


def total(numbers: Iterable[Number]) -> Number:
    known = [each for each in numbers if each is not None]
    return reduce(_EXACT.add, known) if known else None


def mean(numbers: list[Number]) -> Number:
    return quotient(total(numbers), Decimal(sum(each is not None for each in numbers)))


def difference(value: Number, baseline: Number) -> Number:
    return None if value is None or baseline is None else _EXACT.subtract(value, baseline)


def growth(value: Number, baseline: Number) -> Number:
    return quotient(difference(value, baseline), baseline and baseline.copy_abs())


def quotient(above: Number, below: Number) -> Number:
    """To at least `PLACES` places, and as many significant digits."""
    if above is None or not below:
        return None
    return Context(prec=max(above.adjusted() - below.adjusted(), 0) + PLACES + 1).divide(above, below)


def written(number: Number) -> str | None:
    # Zero divided by a negative number has a sign.
    return None if number is None else f"{number or number.copy_abs():f}"
