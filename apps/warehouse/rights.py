"""What a warehouse says about writing to one of its tables, and about who may, in terms that every engine shares."""

from dataclasses import dataclass, field
from typing import Literal

from apps.warehouse.dialect import Dialect

LEDGER_COLUMNS = ("id", "outcome", "detail")


@dataclass(frozen=True)
class Workings:
    """What a write to a table must give, and what it sets off. A verb is insert, update or delete."""

    columns: frozenset[str]
    not_null: frozenset[str]
    # Those that get a value when an insert leaves them out.
    defaulted: frozenset[str]
    # Those that are worked out from others, and take no value.
    computed: frozenset[str]
    # Each trigger, as (name, verb).
    triggers: list[tuple[str, str]]
    # Those that the warehouse numbers itself, and that take a value only after `Dialect.own_keys`.
    numbered: frozenset[str] = frozenset()
    # Each sequence that a default draws on, as (namespace, name).
    sequences: list[tuple[str, str]] = field(default_factory=list)
    # By column: the most characters that it holds, and its least and greatest number.
    lengths: dict[str, int] = field(default_factory=dict)
    ranges: dict[str, tuple[str, str]] = field(default_factory=dict)
    # The policies that apply to the role, or None where the table has no row security.
    policies: list[str] | None = None


@dataclass(frozen=True, order=True)
class Right:
    privilege: str
    kind: Literal["DATABASE", "SCHEMA", "TABLE", "SEQUENCE"]
    place: tuple[str, ...]
    # None are named where it is on the whole table.
    columns: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.privilege} ({', '.join(self.columns)})" if self.columns else self.privilege

    @property
    def on(self) -> str:
        return f"{self.kind.lower()} {'.'.join(self.place)}"

    def sql(self, dialect: Dialect) -> str:
        """As it follows GRANT or REVOKE."""
        columns = f" ({', '.join(map(dialect.quote, self.columns))})" if self.columns else ""
        return f"{self.privilege}{columns} ON {self.kind} {dialect.quote(*self.place)}"


@dataclass(frozen=True)
class Need:
    """A right that must be held, or a thing that must be there, before an action can write."""

    who: str
    right: str
    on: str
    why: str
    held: bool
    # None where no SQL can give it.
    statement: str | None


@dataclass(frozen=True, order=True)
class Holding:
    right: Right
    # The role by whose membership it is held, or empty.
    through: str
    # Whether it is everybody's.
    public: bool


@dataclass(frozen=True, order=True)
class Power:
    """What a role is or owns, as against what it was granted."""

    what: str
    on: str
    through: str
    writes: bool
    statement: str | None = None


@dataclass(frozen=True)
class Audit:
    # None where the engine has no logins.
    login: str | None
    needs: list[Need]
    # All that the role has, whether it needs it or not.
    holdings: list[Holding] = field(default_factory=list)
    powers: list[Power] = field(default_factory=list)


def ledger_need(dialect: Dialect, statement: str, *, held: bool) -> Need:
    why = "The act ledger records each write in the write's own transaction, so that none is made twice."
    return Need("Assay", f"the act ledger {'.'.join(dialect.ledger)}", "the database", why, held, statement)
