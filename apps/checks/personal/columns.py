"""Judges whether a column holds personal data, from its name and from a sample of its values."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from functools import lru_cache, partial
from typing import Literal

from apps.checks.findings import Category
from apps.checks.personal.labels import Support, last_label
from apps.checks.personal.national_ids import PLAIN_SCHEMES, is_valid
from apps.checks.personal.screen import find
from apps.checks.personal.vocabulary import NAMES

Tag = Category | Literal["address", "bank_account", "birth_date", "salary"]
Holds = Literal["text", "integer", "amount", "date"]

# What a name may end in, and the kinds of value besides text that such a column may hold. The first match decides.
_ENDINGS: list[tuple[Tag, tuple[Holds, ...], str]] = [
    ("email", (), "email emails email-address email-addr email-id mail-address correo courriel"),
    ("ip", ("integer",), "ip ipv ip-address ip-addr ipv-address remote-addr remote-address mac-address"),
    ("phone", ("integer", "amount"), NAMES["phone"]),
    ("phone", (), "mobile"),
    ("national_id", (), "tax-id"),
    ("national_id", ("integer", "amount"), f"{NAMES['national_id']} tax-number drivers-license driver-license"),
    ("national_id", (), "drivers-licence driver-licence driving-licence driving-license"),
    ("card", ("integer", "amount"), "card-number card-no card-num cc-number cc-num cvv cvc"),
    ("card", (), "credit-card debit-card payment-card"),
    ("iban", (), "iban"),
    ("bank_account", ("integer",), "bank-account-number bank-account-no"),
    ("bank_account", (), "bank-account"),
    ("key", (), f"{NAMES['key']} {NAMES['password']} token password-salt security-answer"),
    ("birth_date", ("date", "integer"), "birth-date birth-dt birthday date-of-birth dob born-on fecha-nacimiento"),
    ("address", (), "address addr street street-name dirección direccion adresse strasse straße"),
    ("salary", ("integer", "amount"), "salary wage wages base-pay gross-pay net-pay annual-income household-income"),
]
# Labels in prose that, as a column's name, more often mean something else.
_VAGUE = frozenset({"phones", "hotline", "helpline", "authorization", "credential", "credentials", "bearer"})
_MEANINGS: dict[str, tuple[Tag, tuple[Holds, ...]]] = {
    phrase.replace("-", ""): (tag, holds)
    for tag, holds, phrases in reversed(_ENDINGS)
    for phrase in phrases.split()
    if phrase not in _VAGUE
}
_WORD = re.compile(r"IPv|[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![a-z])")
# These may follow the ending and leave its sense alone: `phone_home`, `address_line_2`, `password_hash`.
_QUALIFIER = re.compile(
    "number|num|no|nr|nbr|line|hash|hashed|digest|enc|encrypted|raw|plain|text|value|normali[sz]ed|formatted|full|e|v"
    "|home|work|office|business|personal|mobile|cell|primary|secondary|alt|old|new|from|to|cc|bcc|billing|shipping"
)
_OF_PAY = re.compile("amount|amt|cents|usd|eur|gbp|annual|yearly|monthly|hourly|gross|net")
# A flag or a figure about the thing, and not the thing: `has_phone`, `avg_salary`.
_ABOUT = re.compile("has|is|can|no|num|n|count|total|sum|avg|average|mean|median|min|max|minimum|allows?|uses?|show")
_OTHER_SENSE = re.compile("(?:web|site|url|contract|memory|server|host)addr(?:ess)?$|(?:page|next|sync)token$")
# Names written with no break, such as `custemail`. Only endings that close no ordinary word are looked for.
_RUN_TOGETHER = re.compile(
    r"(?:(?<!voic)email|emailaddress|ipaddress|address|(?<=home|work|cell|cust|user)phone|password|birthdate|salary)$"
)
_JSON_KEY = re.compile(r'"([^"\\]{2,64})": ?(?:("[^"])|\d)')

# No other kind of value takes these forms by chance.
_UNMISTAKABLE = ("email", "iban", "key")
_DIGITS = re.compile(r"[0-9]{7,19}")
_NO_CHECKSUM = ("us.ssn", "dk.cpr")


def tag_by_name(name: str, holds: Holds) -> Tag | None:
    words = [word.lower() for word in _WORD.findall(name)]
    if len(words) > 1 and _ABOUT.fullmatch(words[0]):
        return None
    paid = False
    while words and not _OTHER_SENSE.search("".join(words)):
        endings = ["".join(words[start:]) for start in range(len(words))] + _RUN_TOGETHER.findall(words[-1])
        for tag, others in (_MEANINGS[ending] for ending in endings if ending in _MEANINGS):
            return tag if holds in ("text", *others) and (tag == "salary" or not paid) else None
        last = words.pop()
        paid = paid or bool(_OF_PAY.fullmatch(last))
        if not (_QUALIFIER.fullmatch(last) or _OF_PAY.fullmatch(last)):
            break
    return None


def tag_by_values(name: str, values: Collection[str]) -> Tag | None:
    """`values` are distinct, and none is blank."""
    numbers = [value for value in values if _DIGITS.fullmatch(value)]
    if numbers and len(numbers) >= 0.8 * len(values) and (tag := _of_numbers(name, numbers)):
        return tag
    # The name is the screen's label, for and against. But `customer_key` is a hashed id, and no secret.
    label = "" if name.lower().endswith("key") else f"{name}: "
    whole, within = Counter[Tag](), Counter[Tag]()
    for value in values:
        if len(value) < 6:
            continue
        for finding in find(label + value)[:1]:
            alone = finding.end - finding.start >= len(value) and finding.category not in _UNMISTAKABLE
            (whole if alone else within)[finding.category] += 1
        if value.startswith(("{", "[")):
            within.update({tag for key, text in _JSON_KEY.findall(value) if (tag := _of_json_key(key, bool(text)))})
    # Some codes in any long list look like a card or an id, so most must. In prose, a few mentions are enough.
    if whole.total() > len(values) / 2 or (within and within.total() >= len(values) / 20):
        return min((-count, tag) for tag, count in (whole + within).items())[1]
    return None


@lru_cache(maxsize=1024)
def _of_json_key(key: str, text: bool) -> Tag | None:
    return tag_by_name(key, "text" if text else "integer")


def _of_numbers(name: str, numbers: list[str]) -> Tag | None:
    """One bare number could be anything. A column of them that all pass the same test is no accident."""
    label = last_label(name)
    if label and label.support("national_id") is Support.AGAINST:
        return None
    # Serial numbers and Unix times start alike, so they could all pass a test that only looks at the start.
    scattered = len(numbers) >= 20 and len({number[:2] for number in numbers}) >= 10
    weak_tests_tell = scattered and not (label and label.topic == "impersonal")
    width = max(map(len, numbers))
    # An integer has lost its leading zeros.
    padded = [number.zfill(width) for number in numbers]
    for scheme in PLAIN_SCHEMES.get(width, ()):
        if scheme not in _NO_CHECKSUM:
            if len(numbers) >= 5 and _pass(partial(is_valid, scheme), padded, misses=len(numbers) // 10):
                return "national_id"
        elif weak_tests_tell and _evenly_spread(padded) and _pass(partial(is_valid, scheme), padded):
            return "national_id"
    return "phone" if weak_tests_tell and _pass(_dialable, numbers, misses=len(numbers) // 10) else None


def _evenly_spread(padded: list[str]) -> bool:
    """Amounts crowd towards the low end of their range, and issued numbers do not."""
    return sum(number.startswith("0") for number in padded) <= len(padded) * 0.4


def _pass(test: Callable[[str], bool], numbers: list[str], misses: int = 0) -> bool:
    for number in numbers:
        misses -= not test(number)
        if misses < 0:
            return False
    return True


def _dialable(number: str) -> bool:
    """As a North American number, or as any other with its country code."""
    import phonenumbers

    try:
        spelled = f"+1{number}" if len(number) == 10 else f"+{number}"
        return len(number) >= 10 and phonenumbers.is_valid_number(phonenumbers.parse(spelled))
    except phonenumbers.NumberParseException:
        return False
