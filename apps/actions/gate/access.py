"""A6: each right that an action needs, held or missing, and each that its role holds beyond them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from apps.actions.content import Breach, Content
from apps.actions.gate.target import Target, listed
from apps.trust.report import Objection
from apps.warehouse.client import Warehouse, warehouse_at
from apps.warehouse.dialect import Dialect
from apps.warehouse.rights import Holding, Need, Power, Right

Level = Literal["blocked", "caveat"]

# They change no row.
_HARMLESS = ("SELECT", "USAGE", "REFERENCES", "MAINTAIN")
_LEFT_OUT = "-- The login is not given the role, which can change more than the action may."
_TOO_MUCH = "It could change what the action may not. Take it away, or give the action a role of its own."


@dataclass(frozen=True, order=True)
class Excess:
    level: Level
    right: str
    on: str
    # The role by whose membership it is held, or PUBLIC. Empty where it is the role's own.
    through: str
    why: str
    # What takes it away. None where that takes a decision, or another action needs it.
    statement: str | None


@dataclass(frozen=True)
class Access:
    # Both are None on an engine that has no roles.
    login: str | None
    role: str | None
    needs: list[Need]
    excess: list[Excess]
    # Gives every need that SQL can, in one transaction, and takes nothing away. It is safe to run again.
    script: str

    @property
    def missing(self) -> list[Need]:
        return [need for need in self.needs if not need.held]

    def objections_to_missing(self, action: str) -> Iterator[Objection]:
        run = f"Have the warehouse's administrator run what `assay grants {action}` prints."
        for need in self.missing:
            message = f"{need.who} lacks {need.right} on {need.on}. {run if need.statement else need.why}"
            yield Objection("blocked", "A6", message)

    def objections_to_excess(self) -> Iterator[Objection]:
        """One for each reason, since a role may hold thousands of rights."""
        named = defaultdict[tuple[Level, str], list[str]](list)
        for each in self.excess:
            through = f" through {each.through}" if each.through else ""
            named[each.level, each.why].append(f"{each.right} on {each.on}{through}")
        for (level, why), rights in named.items():
            yield Objection(level, "A6", f"role {self.role} also holds {listed(rights)}. {why}")


def access_of(content: Content, wrapped_url: str, sharers: Mapping[str, Content] | None = None) -> Access:
    """`sharers` are the other actions that have its role, by name. It raises a `Breach` if there is no such table."""
    warehouse = warehouse_at(wrapped_url)
    return access_to(Target.of(content, warehouse), warehouse, sharers or {})


def access_to(target: Target, warehouse: Warehouse, sharers: Mapping[str, Content]) -> Access:
    dialect, wanted = warehouse.engine, _wanted(target)
    role = target.contract.manifest.role if dialect.has_roles else None
    audit = warehouse.engine.audit(warehouse.fetch, role, wanted)
    shared: dict[Right, str] = {}
    for name, content in sharers.items():
        with suppress(Breach):
            shared = dict.fromkeys(_wanted(Target.of(content, warehouse)), name) | shared
    judge = _Judge(dialect, role or "", wanted, shared)
    excess = {*map(judge.power, audit.powers), *(each for held in audit.holdings for each in judge.holding(held))}
    statements = [need.statement for need in audit.needs if need.statement]
    # Whoever drafts an action names its role, which may be an administrator's.
    if any(each.level == "blocked" for each in excess):
        barred = [need.statement for need in audit.needs if need.right == "SET ROLE" and not need.held]
        statements = [_LEFT_OUT if each in barred else each for each in statements]
    script = "\n".join(["BEGIN;", *statements, "COMMIT;"])
    return Access(audit.login, role, audit.needs, sorted(excess), script)


def _wanted(target: Target) -> dict[Right, str]:
    """Each right, with why."""
    contract, ledger = target.contract, target.contract.dialect.ledger
    table = contract.target.namespace, contract.target.table
    wanted = {
        Right("USAGE", "SCHEMA", table[:1]): "To reach the table.",
        Right("SELECT", "TABLE", table): "To show a row, and to see that it has not moved before writing it.",
    }
    for backwards in (False, True):
        for row in target.rows(backwards=backwards):
            given = {*(row.after or ()), *(row.key if row.verb == "insert" else ())} - contract.computed
            why = f"To {row.verb} a row{', when a write is undone' if backwards else ''}."
            wanted.setdefault(Right(row.verb.upper(), "TABLE", table, tuple(sorted(given))), why)
            if row.verb == "insert" and not backwards:
                drawn = (Right("USAGE", "SEQUENCE", sequence) for sequence in target.workings.sequences)
                wanted |= dict.fromkeys(drawn, "To number a new row.")
    return wanted | {
        Right("USAGE", "SCHEMA", ledger[:1]): "To reach the act ledger.",
        Right("INSERT", "TABLE", ledger): "To record each write.",
        Right("SELECT", "TABLE", ledger): "To find out, after a fault, whether a write was made.",
    }


@dataclass(frozen=True)
class _Judge:
    dialect: Dialect
    role: str
    wanted: Mapping[Right, str]
    # What other actions with this role need, with the name of one that does.
    shared: Mapping[Right, str]

    def power(self, power: Power) -> Excess:
        statement = self._leaving(power.through) if power.through else power.statement
        why = _TOO_MUCH if power.writes else "The action has no use for it."
        return Excess("blocked" if power.writes else "caveat", power.what, power.on, power.through, why, statement)

    def holding(self, held: Holding) -> Iterator[Excess]:
        """Whatever part of it the action does not need."""
        right = held.right
        mine = [each for each in self.wanted if _alike(each, right)]
        theirs = {each: name for each, name in self.shared.items() if _alike(each, right)}
        needed, lent = ({name for each in rights for name in each.columns} for rights in (mine, theirs))
        if any(not each.columns for each in mine):
            return
        sharing = f"The role is shared with the action {listed(sorted(set(theirs.values())))}, which needs that."
        if any(not each.columns for each in theirs):
            yield self._excess(held, right, "caveat", sharing, None)
            return
        if borrowed := tuple(name for name in right.columns if name in lent - needed):
            yield self._excess(held, replace(right, columns=borrowed), "caveat", sharing, None)
        spare = replace(right, columns=tuple(name for name in right.columns if name not in needed | lent))
        if spare.columns or not right.columns:
            level, why = _verdict(held, is_partly_needed=bool(needed | lent))
            kept = () if right.columns else tuple(sorted(needed | lent))
            yield self._excess(held, spare, level, why, self._revoking(held, spare, kept))

    def _excess(self, held: Holding, right: Right, level: Level, why: str, statement: str | None) -> Excess:
        return Excess(level, str(right), right.on, "PUBLIC" if held.public else held.through, why, statement)

    def _revoking(self, held: Holding, right: Right, kept: tuple[str, ...]) -> str:
        if held.through:
            return self._leaving(held.through)
        role = self.dialect.quote(self.role)
        revoking = f"REVOKE {right.sql(self.dialect)} FROM {'PUBLIC' if held.public else role};"
        # Revoking a right on a table revokes it on each column too.
        return f"{revoking} GRANT {replace(right, columns=kept).sql(self.dialect)} TO {role};" if kept else revoking

    def _leaving(self, group: str) -> str:
        return f"REVOKE {self.dialect.quote(group)} FROM {self.dialect.quote(self.role)};"


def _alike(one: Right, other: Right) -> bool:
    return replace(one, columns=other.columns) == other


def _verdict(held: Holding, *, is_partly_needed: bool) -> tuple[Level, str]:
    if held.public:
        return "caveat", "Every role has that, so taking it away may affect others."
    if is_partly_needed:
        return "caveat", "The action needs it on fewer columns."
    if held.right.privilege in _HARMLESS:
        return "caveat", "The action has no use for it."
    return "blocked", _TOO_MUCH
