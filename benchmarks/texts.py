"""The answers that checks are measured on, with the rows behind them. They are the same in every run."""

from itertools import count
from random import Random

from apps.checks.sources import Column, Table

_COLUMNS = [Column("customer"), Column("month"), Column("revenue"), Column("orders")]
_SYLLABLES = ["bar", "cor", "del", "fen", "gal", "hol", "kin", "lor", "mar", "nor", "pel", "ros", "tan", "ver", "wes"]
_SENTENCES = [
    "{0} brought in ${2} from {3} orders in the month that began on {1}. ",
    "Most of the rise came through the web shop, while sales at the counter stayed flat. ",
    "Revenue from {0} was {2}, which is in line with the rest of its region.\n\n",
    "| {0} | {1} | {2} | {3} |\n",
    "Cancelled orders are left out, and refunds are counted in the month of the sale. ",
]
_PERSONAL = [
    "Write to {0}@example.org for the details. ",
    "Their buyer's phone is (415) 555-01{1}. ",
    "The last login came from 203.0.113.{1}. ",
    "They paid with the card 4111 1111 1111 1111. ",
]
# So that 2 KB holds about two values.
_PERSONAL_EVERY = 12


def sales(rows: int) -> Table:
    random = Random(1)

    def row() -> list[object]:
        name, cents = "".join(random.choices(_SYLLABLES, k=4)).title(), random.randrange(10**4, 10**8)
        return [name, f"2025-{random.randint(1, 12):02}-01", f"{cents / 100:.2f}", random.randint(2, 900)]

    return Table("sales", _COLUMNS, [row() for _ in range(rows)])


def report(table: Table, size: int) -> str:
    """Prose and table rows that quote `table`, with some personal data."""
    random, text = Random(len(table.rows)), ""
    for number in count(1):
        name, month, revenue, orders = random.choice(table.rows)
        if number % _PERSONAL_EVERY:
            text += random.choice(_SENTENCES).format(name, month, f"{float(str(revenue)):,.2f}", orders)
        else:
            sentence = random.choice(_PERSONAL)
            text += sentence.format(str(name).lower(), random.randint(10, 99))
        if len(text) >= size:
            break
    return text[:size]
