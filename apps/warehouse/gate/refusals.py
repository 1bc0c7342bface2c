"""How the gate says no, whether the parser or the warehouse found the cause."""

from apps.core.refusal import Refusal, shown
from apps.warehouse.gate.limits import MAX_DEPTH


def invalid(problem: str) -> Refusal:
    return Refusal("invalid_sql", problem)


def unreadable(sql: str, position: int) -> Refusal:
    near = shown(sql[position : position + 30])
    advice = "Correct or simplify it, and quote any name that is also a keyword."
    return invalid(f"The statement cannot be read at character {position + 1}, near {near}. {advice}")


def rejected_unread(engine: str, said: str, advice: str | None = None) -> Refusal:
    """No row has been read yet, so the engine's own words can quote none."""
    advice = advice or "Correct it; describe_ontology lists the tables and columns."
    return invalid(f"{engine} rejected the statement: {said[:300]}. {advice}")


def too_involved() -> Refusal:
    return invalid(f"The statement nests too deeply to check. Keep to {MAX_DEPTH} levels, and use WITH for the rest.")


def writes(what: str) -> Refusal:
    message = f"{what} would change the warehouse, which an agent does only through a signed action. Send a SELECT."
    return Refusal("action_only", message, status=403)


def forbidden(name: str, why: str = "is not one of the built-in functions that only calculate") -> Refusal:
    return Refusal("forbidden_function", f"{shown(name)} {why}. Write the statement without it.", status=403)


def outside(table: str) -> Refusal:
    message = (
        f"The warehouse would read {shown(table)}, which is not a table of the ontology. "
        "Name each table with its schema, and use only those that describe_ontology lists."
    )
    return Refusal("out_of_scope", message, status=403)


def withheld(entity: str, column: str, *, sensitive: bool, through: str = "") -> Refusal:
    """`through` is what would take the column without naming it."""
    state = "is sensitive" if sensitive else "is not in the ontology"
    fix = f", and {through} would use it. Name the columns that you need" if through else ". Leave it out"
    return Refusal("sensitive_column" if sensitive else "out_of_scope", f"{entity}.{column} {state}{fix}.", status=403)
