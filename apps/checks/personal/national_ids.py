"""National identity, tax and health numbers."""

import re
from functools import partial
from importlib import import_module

from apps.checks.personal.labels import Support
from apps.checks.personal.rules import Context, Rule, Span

# Layouts that little else shares, each with the python-stdnum module that checks it.
_DISTINCTIVE = {
    "us.ssn": r"[0-8]\d\d-\d\d-\d{4}",
    "us.itin": r"9\d\d-\d\d-\d{4}",
    "be.nn": r"\d\d\.\d\d\.\d\d-\d{3}\.\d\d",
    "br.cpf": r"\d{3}\.\d{3}\.\d{3}-\d\d",
    "ch.ssn": r"756\.\d{4}\.\d{4}\.\d\d",
    "cl.rut": r"\d\d?\.\d{3}\.\d{3}-[\dkK]",
    "cn.ric": r"[1-8]\d{5}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dX]",
    "es.dni": r"\d{8}-?[A-Z]",
    "es.nie": r"[XYZ]-?\d{7}-?[A-Z]",
    "fi.hetu": r"[0-3]\d[01]\d{3}[-A]\d{3}[A-Y]",
    "fr.nir": r"[12] \d\d \d\d \d[\dAB] \d{3} \d{3} \d\d",
    "it.codicefiscale": r"[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]",
    "kr.rrn": r"\d\d[01]\d[0-3]\d-[1-4]\d{6}",
    "mx.curp": r"[A-Z]{4}\d{6}[HM][A-Z]{5}[A-Z\d]\d",
}
# Schemes that look like any other number, by length. A checksum alone would pass one id in ten.
PLAIN_SCHEMES = {
    8: ("ie.pps",),
    9: ("us.ssn", "ca.sin", "nl.bsn", "pt.nif", "au.tfn", "ie.pps", "es.dni", "es.nie"),
    10: ("gb.nhs", "se.personnummer", "dk.cpr", "in_.pan", "fi.hetu"),
    11: ("br.cpf", "pl.pesel", "de.idnr", "no.fodselsnummer", "be.nn", "tr.tckimlik", "hr.oib"),
    12: ("in_.aadhaar", "se.personnummer"),
    13: ("za.idnr", "ch.ssn", "kr.rrn", "ro.cnp"),
    15: ("fr.nir",),
}
_NATIONAL_INSURANCE = r"\b(?:[A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z]\d{6}|[A-Z]{2}(?: ?\d\d){3} )[A-D]\b"
_DATE_OR_AMOUNT = re.compile(r"\d{4}-\d\d-\d\d|\d\d[.-]\d\d[.-]\d{4}|\d+\.\d+|\d{8}")


def is_valid(scheme: str, value: str) -> bool:
    return bool(import_module(f"stdnum.{scheme}").is_valid(value))


def _distinctive(scheme: str | None, context: Context, start: int, end: int) -> Span | None:
    valid = context.stands_alone(start, end) and (scheme is None or is_valid(scheme, context.text[start:end]))
    return (start, end) if valid and context.support("national_id", start) > Support.AGAINST else None


def _labelled(context: Context, start: int, end: int) -> Span | None:
    value = context.text[start:end]
    compact = re.sub("[ .-]", "", value)
    if not 8 <= len(compact) <= 18 or _DATE_OR_AMOUNT.fullmatch(value):
        return None
    support = context.support("national_id", start)
    if support < Support.LIKELY or not context.stands_alone(start, end):
        return None
    # A mistyped number still identifies someone, so one that is named outright needs no checksum.
    checks_out = (is_valid(scheme, compact) for scheme in PLAIN_SCHEMES.get(len(compact), ()))
    return (start, end) if support is Support.NAMED or any(checks_out) else None


RULES = (
    *(Rule("national_id", rf"\b{shape}\b", partial(_distinctive, scheme)) for scheme, shape in _DISTINCTIVE.items()),
    Rule("national_id", _NATIONAL_INSURANCE, partial(_distinctive, None)),
    Rule("national_id", r"\b[A-Z]{0,6}\d(?:[ .-]?\d|[A-Z]){4,}\b", _labelled, needs="national_id"),
)
