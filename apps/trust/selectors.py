"""Works out where a thing stands. A state is always computed, never stored."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

import orjson
import yaml
from django.db.models import QuerySet

from apps.core.principal import Principal
from apps.core.refusal import unknown
from apps.evidence.ledger import broken
from apps.evidence.selectors import verified_statement
from apps.evidence.verifier import Json, digest
from apps.trust.kinds import KINDS, State, canonical_content
from apps.trust.models import Signable, Signature

Thing = TypeVar("Thing", bound=Signable)


@dataclass(frozen=True)
class Blocker:
    kind: str
    name: str
    state: State


@dataclass(frozen=True)
class Standing:
    kind: str
    name: str
    state: State
    digest: str
    blocking: list[Blocker]
    # Where the content differs from what was last signed.
    drift: list[str]


@dataclass(frozen=True)
class Version:
    signature: str
    signer: str
    signed_at: datetime
    content: Json
    report: Json


@dataclass(frozen=True)
class History:
    owner: str | None
    # As last applied, less its defaults.
    definition: Json
    # Newest first.
    versions: list[Version]


@dataclass(frozen=True)
class VerifiedContent:
    """Made only from a signature that has been checked."""

    digest: str
    content: Json
    report: Json


def find(principal: Principal, model: type[Thing], name: str) -> Thing:
    """For a caller that goes on to authorise. A refusal suggests only what the principal may see."""
    if thing := model._default_manager.filter(name=name).first():
        return thing
    raise unknown(model.kind, name, _visible(principal, model).values_list("name", flat=True), status=404)


def visible(principal: Principal, model: type[Thing]) -> list[Thing]:
    return list(_visible(principal, model))


def find_visible(principal: Principal, model: type[Thing], name: str) -> Thing:
    things = _visible(principal, model)
    if thing := things.filter(name=name).first():
        return thing
    raise unknown(f"{model.kind} that you may see", name, things.values_list("name", flat=True), status=404)


def rests_on(thing: Signable) -> list[Signable]:
    """Its parts and theirs, each once, bottom-up."""
    direct = KINDS[thing.kind].parts(thing)
    return list(dict.fromkeys([*(deeper for part in direct for deeper in rests_on(part)), *direct]))


def blockers(thing: Signable) -> list[Blocker]:
    return [Blocker(part.kind, part.name, state(part)) for part in rests_on(thing) if not part.is_signed_as_it_stands]


def state(thing: Signable) -> State:
    if thing.signature_id is None:
        return "unsigned"
    if not thing.is_signed_as_it_stands:
        return "changed"
    return KINDS[thing.kind].state_when_signed(blocked=bool(blockers(thing)))


def standing(thing: Signable) -> Standing:
    drift = []
    if thing.signature and not thing.is_signed_as_it_stands:
        drift = list(_differences(orjson.loads(thing.signature.content), orjson.loads(canonical_content(thing))))
        # With the same content, the signature has lapsed because a part that it carries was signed again.
        signed_at = thing.signature.signed_at
        newer = (part for part in KINDS[thing.kind].parts(thing) if part.kind == thing.kind)
        drift = drift or [
            f"{part} was signed again" for part in newer if part.signature and part.signature.signed_at > signed_at
        ]
    return Standing(thing.kind, thing.name, state(thing), thing.digest, blockers(thing), drift)


def as_yaml(thing: Signable) -> str:
    return yaml_text({"kind": thing.kind, "name": thing.name, **thing.document})


def yaml_text(document: Json) -> str:
    # Innermost lists stay on one line, unless that would put the whole document there.
    nested = any(isinstance(value, dict | list) for value in document.values())
    style = None if nested else False
    return yaml.dump(
        document, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True, default_flow_style=style, width=1000
    )


def history(thing: Signable) -> History:
    versions = [
        Version(each.pk, each.signer, each.signed_at, orjson.loads(each.content), orjson.loads(each.report))
        for each in Signature.objects.filter(kind=thing.kind, name=thing.name).order_by("-signed_at")
    ]
    return History(thing.owner.name if thing.owner else None, thing.document, versions)


def verified_content(signature_id: str) -> VerifiedContent:
    statement, stored = verified_statement(signature_id), Signature.objects.get(pk=signature_id)
    if (statement["content"], statement["report"]) != (digest(stored.content.encode()), digest(stored.report.encode())):
        raise broken(f"the content stored for signature {signature_id} is not what was signed")
    return VerifiedContent(statement["content"], orjson.loads(stored.content), orjson.loads(stored.report))


def _visible(principal: Principal, model: type[Thing]) -> QuerySet[Thing]:
    things = model._default_manager.order_by("name")
    return things if principal.sees_everything else things.filter(owner__in=principal.parties)


def _differences(signed: object, current: object, path: tuple[str, ...] = ()) -> Iterator[str]:
    if isinstance(signed, dict) and isinstance(current, dict):
        for key in sorted(signed.keys() | current.keys()):
            yield from _differences(signed.get(key), current.get(key), (*path, key))
    elif signed != current:
        yield ".".join(path)
