"""What would make a write do more than its diff shows. The gate looks for it, and so does every write."""

from collections.abc import Collection, Iterator

from apps.actions.contract import Contract
from apps.core.refusal import Refusal
from apps.trust.report import Objection
from apps.warehouse.engine import Fetch, Rows


def hazards(contract: Contract, verbs: Collection[str], fetch: Fetch) -> Iterator[Objection]:
    return _among(contract, verbs, _entanglements(contract, verbs, fetch))


def require_harmless(contract: Contract, verbs: Collection[str], fetch: Fetch) -> bool:
    """Returns whether the table may have a trigger."""
    found = _entanglements(contract, verbs, fetch)
    for hazard in _among(contract, verbs, found):
        raise drifted(hazard.message)
    return any(what == "trigger" for what, *_ in found)


def _entanglements(contract: Contract, verbs: Collection[str], fetch: Fetch) -> Rows:
    manifest, target = contract.manifest, contract.target
    restores = manifest.operation == "delete" and manifest.undo and "delete" in verbs
    return fetch(contract.dialect.entanglements(target.namespace, target.table, with_columns=restores), ())


def _among(contract: Contract, verbs: Collection[str], entanglements: Rows) -> Iterator[Objection]:
    manifest = contract.manifest
    # A computed column may move with any other.
    moving = {*manifest.attributes, *contract.computed}
    for what, name, verb, column in entanglements:
        if what == "view":
            yield Objection("blocked", "A1", f"the table behind {manifest.entity} is no longer a plain table.")
        elif what == "column" and name not in contract.columns:
            refresh = f"Run `assay ontology refresh {manifest.ontology}`."
            yield Objection(
                "blocked", "A2", f"the ontology lacks the column {name}, so an undo would lose it. {refresh}"
            )
        elif what == "rule" and verb in verbs:
            why = f"the rule {name} rewrites the statement, so what ran would not be what was shown. Drop the rule."
            yield Objection("blocked", "A5", why)
        elif what == "cascade" and verb in verbs and (verb == "delete" or column in moving):
            deleting = "deleting a row" if manifest.operation == "delete" else "undoing an insert"
            cause = deleting if verb == "delete" else f"changing {column}"
            why = f"{cause} would cascade to {name}, which no diff shows. Make that foreign key NO ACTION."
            yield Objection("blocked", "A5", why)


def identity(contract: Contract, fetch: Fetch) -> str:
    return str(fetch(f"SELECT {contract.dialect.identity}", ())[0][0])


def elsewhere(contract: Contract) -> str:
    connection = contract.manifest.connection
    return f"the connection {connection} leads to another database. Point it back, or sign the action again."


def drifted(why: str) -> Refusal:
    message = f"Nothing was written, since the warehouse is no longer as the action was signed: {why}"
    return Refusal("drifted", message, status=409)
