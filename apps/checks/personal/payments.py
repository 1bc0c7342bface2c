"""Payment cards and IBANs."""

import re

from apps.checks.personal.labels import Support
from apps.checks.personal.rules import Context, Rule, Span

_ISSUED = re.compile(
    r"""4\d{15}(?:\d{3})?                                   # Visa
      | (?:5[1-5]|2[2-7])\d{14}                             # Mastercard, Mir
      | 3[47]\d{13}                                         # American Express
      | 3(?:0[0-5]|[689]\d)\d{11}                           # Diners Club
      | (?:35[2-8]|60[18]|62\d|6[45]\d)\d{13}(?:\d{3})?     # JCB, Discover, RuPay, UnionPay
      | (?:50[1-8]|5[6-8]\d|6[37]\d)\d{13}                  # Maestro""",
    re.VERBOSE,
)
_SEPARATOR = re.compile(r"[ .-]")
_DOUBLED = str.maketrans("0123456789", "0246813579")
_GROUPED_ACCOUNT = r"[ -](?:[a-z]{4}|[a-z\d]\d{3})(?:[ -][a-z\d]{4}){1,6}(?:[ -][a-z\d]{1,4})?"


def _card(context: Context, start: int, end: int) -> Span | None:
    groups = _SEPARATOR.split(context.text[start:end])
    digits = "".join(groups)
    if len(groups) == 5 and not _passes_luhn(digits):
        # The fifth group was the security code.
        digits, end = digits[:-3], end - 4
    if not _passes_luhn(digits) or not context.stands_alone(start, end):
        return None
    # One number in ten passes Luhn, so unless it is spaced like a card it gives way to a label such as "order".
    needed = Support.AGAINST if " " in context.text[start:end] else Support.NONE
    if not _ISSUED.fullmatch(digits):
        needed = Support.LIKELY
    return (start, end) if context.support("card", start) >= needed else None


def _labelled_card(context: Context, start: int, end: int) -> Span | None:
    """The label must be its own. One further on in the text could not be known to a stream."""
    return span if (span := _card(context, start, end)) and context.support("card", start) > Support.NONE else None


def _passes_luhn(digits: str) -> bool:
    return sum(map(int, digits[-1::-2] + digits[-2::-2].translate(_DOUBLED))) % 10 == 0


def _iban(context: Context, start: int, end: int) -> Span | None:
    from stdnum import iban

    # The pattern cannot tell the last group from a short word after it, so each possible end is tried.
    groups = re.split("[ -]", context.text[start:end])
    while groups:
        if iban.is_valid("".join(groups), check_country=False):
            return start, start + len(" ".join(groups))
        groups.pop()
    return None


RULES = (
    Rule("iban", rf"(?i)\b[a-z]{{2}}\d\d(?:[a-z\d]{{11,30}}|{_GROUPED_ACCOUNT})\b", _iban),
    Rule("card", r"\b[2-6]\d{13,18}\b", _card),
    Rule("card", r"\b(?:2[2-7]|[3-6]\d)\d\d(?:(?:[ .-]\d{4}){3}(?:[ -]\d{3})?|[ -]\d{6}[ -]\d{4,5})\b", _card),
    Rule("card", r"\b(?:\d{12,19}|\d{4}(?:[ -]\d{4}){2}[ -]\d{1,4})\b", _labelled_card, needs="card"),
)
