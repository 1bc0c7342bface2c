"""What each expression makes of some rows, and what a measure is made of."""

import operator
from fractions import Fraction

from tests.products.oracle.terms import Aggregate, Measure


def _known(rows, name):
    return [row[name] for row in rows if row[name] is not None]


def total(values):
    known = [value for value in values if value is not None]
    return sum(known) if known else None


def _ratio(dividend, divisor):
    return Fraction(dividend) / divisor if dividend is not None and divisor else None


def _net(rows):
    return total(Fraction(row["price"]) * (row["n"] - 1) for row in rows if None not in (row["price"], row["n"]))


def _balance(rows):
    paid, drawn = (total(row["n"] for row in rows if row["flag"] is flag) for flag in (True, False))
    return None if None in (paid, drawn) else paid - drawn


# By name: as Assay is told it, and as the oracle works it out.
EXPRESSIONS = {
    "rows": ("count(*)", len),
    "units": ("sum(n)", lambda rows: total(_known(rows, "n"))),
    "total": ("sum(price)", lambda rows: total(map(Fraction, _known(rows, "price")))),
    "net": ("sum(price * n - price)", _net),
    "twice": ("sum(n) * 2", lambda rows: total(2 * n for n in _known(rows, "n"))),
    "balance": ("sum(n) filter (where flag) - sum(n) filter (where not flag)", _balance),
    "mean": ("avg(n)", lambda rows: _ratio(total(_known(rows, "n")), len(_known(rows, "n")))),
    "tags": ("count(distinct tag)", lambda rows: len(set(_known(rows, "tag")))),
    "latest": ("max(at)", lambda rows: max(_known(rows, "at"), default=None)),
    "share": ("sum(n) / count(tag)", lambda rows: _ratio(total(_known(rows, "n")), len(_known(rows, "tag")))),
    "flagged": ("count(*) filter (where flag) + 1", lambda rows: sum(_known(rows, "flag")) + 1),
}
SUMS = ("rows", "units", "total", "net", "twice")
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": _ratio, "abs": abs}
TIMED = ("running_total", "previous", "previous_year")


def _against(earlier):
    return {
        earlier: lambda m: (earlier, m),
        earlier.replace("previous", "change"): lambda m: ("-", m, (earlier, m)),
        earlier.replace("previous", "growth"): lambda m: ("/", ("-", m, (earlier, m)), ("abs", (earlier, m))),
    }


VARIANTS = {"running_total": lambda m: ("running_total", m), **_against("previous"), **_against("previous_year")}


def parts(term):
    """The term, and all within it."""
    yield term
    for each in term[1:] if isinstance(term, tuple) else [term.meaning] if isinstance(term, Measure) else ():
        yield from parts(each)


def aggregates(terms):
    return list(dict.fromkeys(part for term in terms for part in parts(term) if isinstance(part, Aggregate)))


def operators(terms):
    return {part[0] for term in terms for part in parts(term) if isinstance(part, tuple)}


def adds_up(term, *, known=False):
    """Whether its values in any groups add up to its value over them all. If `known`, it must never be NULL either."""
    match term:
        case Measure(meaning=inner) | ("previous" | "previous_year", inner) | ("*" | "/", inner, int()):
            return adds_up(inner, known=known)
        case ("coalesce", inner, 0):
            return adds_up(inner)
        case ("+" | "-", left, right):
            return adds_up(left, known=True) and adds_up(right, known=True)
    return isinstance(term, Aggregate) and term.expression in (["rows"] if known else SUMS)


def sound(term):
    """A running total is of what adds up. And none is taken a period back, where it would start at another time."""
    calls = [part for part in parts(term) if isinstance(part, tuple)]
    return all(adds_up(call[1]) for call in calls if call[0] == "running_total") and not any(
        "running_total" in operators(call[1:]) for call in calls if call[0] == "previous"
    )
