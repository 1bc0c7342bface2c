"""Applies definitions and signs things."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass

import rfc8785
from django.db import transaction

from apps.accounts.selectors import find_owner
from apps.core.inputs import parse
from apps.core.principal import Principal
from apps.core.refusal import Refusal, at
from apps.core.store import exclusive
from apps.evidence.services import record, record_change
from apps.evidence.verifier import digest
from apps.trust.documents import Document
from apps.trust.kinds import KINDS, Definition, State, canonical_content, kind_named
from apps.trust.models import Signable, Signature
from apps.trust.report import Report
from apps.trust.selectors import blockers, find, rests_on, state


@dataclass(frozen=True)
class Outcome:
    kind: str
    name: str
    state: State
    caveats: list[str]


# By a thing's kind and name: the digest that was validated, and what the validator found.
Proofs = dict[tuple[str, str], tuple[str, Report]]


def changing_definitions() -> AbstractContextManager[None]:
    """One writer at a time, since a digest depends on the things beneath it."""
    return exclusive("definitions")


def apply(
    principal: Principal, documents: Sequence[Document], *, sign: bool = False, dry_run: bool = False
) -> list[Outcome]:
    """All or nothing. The outcomes include any other thing whose digest moved as a result."""
    definitions, proofs = _parsed(documents), Proofs()
    if sign:
        principal.require_admin("sign")
        # Validation reaches the warehouse, which no store transaction may wait for. So the definitions are applied
        # once to see what they come to, rolled back, and applied for good only when all of that has passed.
        with changing_definitions():
            things, _ = _define_all(principal, definitions)
            stale = [part for thing in things for part in rests_on(thing) if not part.is_signed_as_it_stands]
            validators = {thing: KINDS[thing.kind].validator(thing) for thing in _bottom_up([*stale, *things])}
            transaction.set_rollback(True)
        proofs = _prove(validators)
    with changing_definitions():
        things, moved = _define_all(principal, definitions)
        signed = list(_sign_all(principal, proofs))
        outcomes = [_outcome(thing, proofs) for thing in _bottom_up([*things, *signed, *moved])]
        transaction.set_rollback(dry_run)
    return outcomes


def sign(principal: Principal, kind: str, name: str, *, seen: str | None = None) -> Outcome:
    """`seen` is the digest of what the signer reviewed."""
    principal.require_admin("sign")
    thing = find(principal, kind_named(kind).model, name)
    if seen not in (None, thing.digest):
        raise Refusal("stale", f"The {thing} has changed since you looked at it. Review it again.", status=409)
    _require_trusted_parts(thing)
    proofs = _prove({thing: KINDS[kind].validator(thing)})
    with changing_definitions():
        (signed,) = _sign_all(principal, proofs)
        return _outcome(signed, proofs)


def refresh_digests() -> list[Signable]:
    """Brings every digest up to date, and returns the things whose digest moved."""
    moved = []
    for kind in sorted(KINDS.values(), key=lambda kind: kind.rank):
        for thing in kind.model.objects.order_by("name"):
            if (current := digest(canonical_content(thing))) != thing.digest:
                thing.digest = current
                thing.save(update_fields=["digest"])
                moved.append(thing)
    return moved


def _parsed(documents: Sequence[Document]) -> list[tuple[Document, Definition]]:
    parsed: dict[tuple[str, str], tuple[Document, Definition]] = {}
    for document in documents:
        with document.locating():
            if not isinstance(document.data, dict) or not isinstance(document.data.get("kind"), str):
                raise Refusal("invalid_input", f"A definition needs the key `kind`: one of {', '.join(sorted(KINDS))}.")
            with at("kind"):
                kind = kind_named(document.data["kind"])
            # A key with nothing after it, such as `products:`, is as good as left out.
            definition = parse(
                kind.definition, {key: value for key, value in document.data.items() if value is not None}
            )
            first, _ = parsed.setdefault((definition.kind, definition.name), (document, definition))
            if first is not document:
                place = f"{first.file}:{first.line()}"
                raise Refusal("invalid_input", f"The {definition.kind} {definition.name} is also at {place}. Keep one.")
    return sorted(parsed.values(), key=lambda pair: KINDS[pair[1].kind].rank)


def _define_all(
    principal: Principal, definitions: list[tuple[Document, Definition]]
) -> tuple[list[Signable], list[Signable]]:
    defined = []
    for document, definition in definitions:
        with document.locating():
            defined.append(_define(principal, definition))
    moved = refresh_digests()
    things = _bottom_up(defined)
    for thing in things:
        record_change(
            principal,
            "definition.apply",
            f"{thing.kind}:{thing.name}",
            content=thing.digest,
            document=digest(rfc8785.dumps(thing.document)),
            owner=thing.owner.name if thing.owner else None,
        )
    return things, moved


def _define(principal: Principal, definition: Definition) -> Signable:
    kind = KINDS[definition.kind]
    thing: Signable = kind.model.objects.filter(name=definition.name).first() or kind.model(name=definition.name)
    act = f"define the {thing}"
    if thing.pk:
        principal.require_owner(thing.owner_id, act)
    with at("owner"):
        if definition.owner:
            thing.owner = find_owner(principal, definition.owner)
        elif not thing.pk and principal.kind == "user":
            thing.owner = find_owner(principal, principal.name)
        if not thing.pk:
            principal.require_owner(thing.owner_id, act)
    thing.document = definition.model_dump(
        mode="json", by_alias=True, exclude_defaults=True, exclude={"kind", "name", "owner"}
    )
    kind.define(principal, thing, definition)
    return thing


def _bottom_up(things: list[Signable]) -> list[Signable]:
    """Each thing once, as the store now has it."""
    keys = sorted({(KINDS[thing.kind].rank, thing.kind, thing.name) for thing in things})
    return [KINDS[kind].model.objects.get(name=name) for _, kind, name in keys]


def _prove(validators: dict[Signable, Callable[[], Report]]) -> Proofs:
    proofs = Proofs()
    for thing, validate in validators.items():
        report = validate()
        if blocks := report.at("blocked"):
            message = "\n  ".join([f"The {thing} cannot be signed, so nothing was changed.", *blocks])
            raise Refusal("blocked", message, status=409)
        proofs[thing.kind, thing.name] = thing.digest, report
    return proofs


def _require_trusted_parts(thing: Signable) -> None:
    if blocking := blockers(thing):
        parts = ", ".join(f"the {part.kind} {part.name} is {part.state}" for part in blocking)
        commands = [f"assay sign {part.kind} {part.name}" for part in blocking]
        message = f"The {thing} cannot be signed: {parts}. First run `{'`, `'.join(commands)}`."
        raise Refusal("blocked", message, status=409, suggestions=commands)


def _sign_all(principal: Principal, proofs: Proofs) -> Iterator[Signable]:
    for (kind, name), (proven, report) in proofs.items():
        thing = KINDS[kind].model.objects.get(name=name)
        content, findings = canonical_content(thing), rfc8785.dumps(asdict(report))
        if digest(content) != proven:
            raise Refusal("stale", f"The {thing} changed while it was being validated. Sign it again.", status=409)
        _require_trusted_parts(thing)
        statement = {
            "subject": {"kind": kind, "name": name},
            "content": proven,
            "report": digest(findings),
            "signer": principal.actor,
        }
        thing.signature = Signature.objects.create(
            record_id=record("signature", statement),
            kind=kind,
            name=name,
            content=content.decode(),
            report=findings.decode(),
            signer=principal.actor,
        )
        thing.signed_digest = proven
        thing.save(update_fields=["signature", "signed_digest"])
        yield thing


def _outcome(thing: Signable, proofs: Proofs) -> Outcome:
    proof = proofs.get((thing.kind, thing.name))
    return Outcome(thing.kind, thing.name, state(thing), proof[1].at("caveat") if proof else [])
