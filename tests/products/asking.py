"""For tests that ask a product with no store behind it."""

import pytest

from apps.core.refusal import Refusal


def refusal(ask, *arguments, **query):
    with pytest.raises(Refusal) as refused:
        ask(*arguments, **query)
    return refused.value


def numbers(rows):
    """With each quotient, whose last digits differ by engine, as a float of six places."""
    return [[round(float(cell), 6) if _is_number(cell) else cell for cell in row] for row in rows]


def _is_number(cell):
    return isinstance(cell, float | str) and str(cell).removeprefix("-").replace(".", "", 1).isdigit()
