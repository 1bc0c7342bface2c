"""Each case marks what must be found with «guillemets»; everything else must be left alone."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.checks.findings import Finding, mask, placeholder
from apps.checks.personal import find

RANDOM = "q7Xk2Lm9" + "Zr4Tv8Bn" + "3Wc6Yd1H" + "s5Jf0PgA"
KEY_BLOCK = "-----BEGIN RSA " + f"PRIVATE KEY-----\n{RANDOM}\n{RANDOM}"

MARKED = {
    "email": [
        "Write to «ana.ruiz+billing@mail.example.co.uk».",
        "Ask '«o'neil@example.com»' or <«lee@example.org»>.",
        "Schreib an «jürgen.groß@bücher.example» oder «иван@пример.рф».",
        "请联系«li.wei@example.com»获取报告",
        "邮箱：«用户@例子.中国»",
        "«jose\u0301@example.com» and «अजय@डाटा.भारत»",
        "**«ana@example.com»**, _«bo@example.com»_ and «ana\\_ruiz@example.com»",
        "https://example.com/unsubscribe?user=«ana@example.com»&list=4",
        "https://example.com,«ana@example.com»",
    ],
    "phone": [
        "Ligue para «+351 912 345 678».",
        "Try «+44 (0)20 7946 0958» or «+14155550132».",
        "Kara («+453 3331 9991») and Bo, «+999 12-345-678» or «+1 (415) 555-013».",
        "They rang «+44 20 7946 0958» 12 times.",
        "Ana («+49 30 1234567») and Bo, «(+34) 612 345 678».",
        "«+44 20 7946 0958» «+33 1 99 00 42 17»",
        "Ana is on «(415) 555-0132 ext. 12», Bo on «1-415-555-0133».",
        "«415-555-0132»/«415-555-0133»",
        "Ask about the order on «415.555.0132».",
        "Elle a laissé le «06 39 98 12 34».",
        "Her phone number is «4155550132». Her orders came to 12345678.",
        "Tel.: «030/1234567», phone #«4155550132»",
        "Call Luc on «912 34 56 78» tomorrow.",
        "«555 0132» (mobile)",
        "«0044 20 7946 0958» or «090-1234-5678»",
        "Телефон: «8 (912) 345-67-89»",
        "他的手机号是«13800138000»。",
        '{"homePhone": "«2079460958»", "visits": 2079460958}',
        "Phone:\n\n«9123 4567»",
    ],
    "card": [
        "«4111111111111111» and «5555-5555-5555-4444» were declined.",
        "«3782 822463 10005»",
        "In 2024 «4111 1111 1111 1111» 123 was used.",
        "Order «4111 1111 1111 1111»",
        "The card is «4222222222222».",
        "7,«6011111111111117»,49.90",
    ],
    "iban": [
        "Pay «DE89370400440532013000» today.",
        "Pay «BE68 5390 0754 7034» from then on.",
        "«gb82 west 1234 5698 7654 32»",
        "«BE68 5390 0754 7034» «DE89 3704 0044 0532 0130 00»",
        "FY24 «NL91 ABNA 0417 1643 00»",
    ],
    "national_id": [
        "It belongs to «536-22-1987».",
        "SSN: «536221987», social security no. «536 22 1987»",
        "«529.982.247-25», «12345678Z», «X1234567L» and «RSSMRA85T10A562S»",
        "«AB 12 34 56 C» and «11010519491231002X»",
        "Her SIN is «130 692 544».",
        "The PESEL that we hold for him is «44051401359».",
        "Aadhaar «2341 2341 2346», personnummer «880320-0016»",
        "Her ID is «12345678Z» and her Steuer-ID «36 574 261 809».",
        "NHS number «943 476 5919»",
        "Passport no. «C01X00T47»",
        "Her PAN is «ACUPA7085R».",
    ],
    "ip": [
        "From «203.0.113.9»:443 and «10.0.0.1»-«10.0.0.9».",
        "http://«198.51.100.7»/admin",
        "The IP is «4.12.0.7».",
        "IPv4: «4.12.0.7»",
        "[«2001:db8::8a2e:370:7334»]:443 and «fe80::1».",
        "addr:«2001:db8:0:0:0:0:2:1»: refused",
        "«::ffff:192.0.2.1»",
    ],
    "key": [
        "Use «AKIA" + "IOSFODNN7EXAMPLE» or «ghp" + f"_{RANDOM}».",
        "«sk" + f"-ant-api03-{RANDOM}», «sk" + f"_live_{RANDOM}» and «xox" + f"b-1234-{RANDOM}»",
        "«eyJ" + f"hbGciOiJIUzI1NiJ9.{RANDOM}.{RANDOM}».",
        f"Here: «{KEY_BLOCK}\nAb==\n-----END RSA PRIVATE KEY-----» Keep it safe.",
        f"«{KEY_BLOCK}»",
        "postgresql://etl:«p@ss!word»@db.example.com/sales",
        "redis://:«swordfish»@cache.example.com",
        'secret = "«correct horse battery»"',
        "DB_PASSWORD=«swordfish»;Timeout=30",
        "db:\n  password: «swordfish»\n  pool: 4",
        "The password is «Tr0ub4dor&3».",
        f"Authorization: Bearer «{RANDOM}»",
        f"https://example.com/export?token=«{RANDOM}»&page=2",
        "API key: «0f8fad5b-d9cb-469f-" + "a165-70867728950e»",
    ],
}

CLEAN = [
    "",
    "Parcel 482019375 left the depot.",
    "Build 4.12.0.7 shipped; product 3125550198 updated at 1767225600.",
    "Ledger line: 1607635102.00 -0.42",
    "02.10.2026",
    "0f8fad5b-d9cb-469f-a165-70867728950e",
    "Basic earnings per share",
    "Mobile revenue was 12345678, and phone sales rose to 1 234 567 890.",
    "Call volume: 1234567 in 2023-2024, open 0900-1730, last call on 2024-05-17 09:30.",
    "We had 12345678 mobile users. Customer 4155550132 called.",
    "Change: +1234567.89, +4512345678, +1 234 567, +12.5 (2023) and +3.14159265.",
    "Up +12.5%, +1,234,567, +99 234 567, +1500-2000, +1200 (2023), +999 234 567 (2023) and +7 2024-05-17.",
    "Net change +31 250 400 000 € on the year.",
    "SKU 415-555-0132, part 536-22-1987 and PO-415-555-0132",
    "Order 4111111111111111 has a ratio of 0.4111111111111111.",
    "4111 1111 1111 1112 and DE89370400440532013001 fail their checksums, as does 12345678A.",
    "9111111111111110 has no issuer.",
    "Rows without an SSN: 1204567. The SSN was checked on 2024-05-17.",
    "Quedan 123456789 filas sin revisar.",
    "Upgraded from 2.14.0.3 to 2.15.0.1 in Chrome/120.0.0.0; see 1.3.6.1.4.1.311.",
    "It listens on 127.0.0.1, ::1 and 0.0.0.0 with mask 255.255.255.0.",
    "SELECT 1234::date, price::decimal, 2024::dec, a[1000::2] at 12:30:45 on aa:bb:cc:dd:ee:ff",
    "Install charts@4.2.11, load logo@2x.png, clone git@github.com:acme/app, buy 3 @ 4.75.",
    "The sort key is customer_region_2024_q1 and the key metric is NetRevenueRetention.",
    "See sk-learn-model-selection-guide.",
    'password = "${DB_PASSWORD}", secret=********, api_key=os.environ["KEY"], mysql://app:<password>@db/x',
    "Password resets: 120,450. The password was changed on 2024-05-17. Password: required",
    "WHERE api_key = k.api_key",
    "| Channel | Revenue |\n|---|---|\n| Phone | 4155550132 |",
    "| Channel | 2024 |\n|---|---|\n| Phone | 41555501 |\n| Web | 52555501 |",
    "| Month | Desktop | Mobile |\n|---|---|---|\n| May | 12345678 | 23456789 |",
]


def assert_finds(category, marked):
    text = re.sub("[«»]", "", marked)
    assert mask(text, find(text)) == re.sub("«[^»]*»", placeholder(category), marked)


@pytest.mark.parametrize(("category", "marked"), [(name, case) for name, cases in MARKED.items() for case in cases])
def test_personal_data_is_masked_exactly(category, marked):
    assert_finds(category, marked)


@pytest.mark.parametrize("text", CLEAN)
def test_figures_ids_and_dates_are_left_alone(text):
    assert find(text) == []


@pytest.mark.parametrize(
    ("category", "marked"),
    [
        ("phone", "Top two:\n\n| Phone | Visits |\n|---|--:|\n" + "| «4155550132» | 4155550133 |\n" * 20),
        ("phone", "Name | Phone (work)\n--- | ---\nA \\| B | «2079460958»"),
        ("phone", 'name,tel,visits\r\n"Ruiz, Ana",«912345678»,912345678\r\n'),
        ("phone", "Phones:\n" + "- «4155550132»\n" * 20),
        ("phone", "| Field | Value |\n|---|---|\n| Phone | «4155550132» |\n| Visits | 4155550133 |"),
        ("phone", "| id | note |\n|---|---|\n| 7 | her phone is «4155550132» |"),
        ("national_id", "customer_id\tssn\n536221987\t«536221988»"),
        ("key", "| user | password |\n|---|---|\n| ana_1984 | «hunter22» |"),
    ],
)
def test_a_header_labels_its_own_column_only(category, marked):
    assert_finds(category, marked)


@pytest.mark.parametrize(
    ("category", "marked"),
    [
        ("card", "😀 Größe: «4111\xa01111\u202f1111\u20091111» é"),
        ("card", "\u200b«４１１１１１１１１１１１１１１１»\u200b"),
        ("national_id", "«536\u201122\u20131987»"),
        ("email", "a\u200bb «ana\u200b@exam\xadple.org» c"),
        ("email", "\ud800 «ana＠example．org»"),
        ("phone", "«+٩٧١ ٥٠ ١٢٣ ٤٥٦٧»"),
    ],
)
def test_unusual_characters_hide_nothing_and_shift_nothing(category, marked):
    assert_finds(category, marked)


def test_an_address_split_across_chunks_is_found_once_they_are_joined():
    first, second = "Mail ana.ruiz@exam", "ple.org today"
    assert find(first + second) == [Finding("email", 5, 25)]


def test_mask_takes_findings_in_any_order():
    assert mask("ab cd ef", [Finding("ip", 6, 8), Finding("key", 0, 2)]) == "[key] cd [ip]"


@pytest.mark.parametrize("unit", ["1", ".", "@", "1.", "a@", "1 ", ":", "+1", "a@b", '"', "|"])
def test_long_repetitive_text_holds_nothing(unit):
    assert find("phone card ssn ip key: " + unit * 20_000) == []


def test_every_one_of_many_addresses_is_found():
    assert len(find(",".join(f"user{number}@example.com" for number in range(5000)))) == 5000


FRAGMENTS = st.sampled_from(
    [*"0123456789 .,-+@:=|\n()é\u200b１\"'", "phone ", "ssn ", "password", "://", "a@example.com", "415-555-0132"]
)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(FRAGMENTS | st.text(max_size=3), max_size=40).map("".join))
def test_findings_are_ordered_disjoint_and_inside_the_text(text):
    position = 0
    for finding in find(text):
        assert position <= finding.start < finding.end <= len(text)
        position = finding.end


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.text(st.characters(min_codepoint=0x80), max_size=20), st.integers(1, 14))
def test_offsets_count_code_points_whatever_comes_first(prefix, cut):
    address = "ana@example.org"[:cut] + "\u200d" + "ana@example.org"[cut:]
    start = len(prefix) + 1
    assert Finding("email", start, start + len(address)) in find(f"{prefix} {address} ")


@pytest.mark.parametrize(
    ("category", "marked"),
    [
        ("national_id", "«536228714» is his SSN."),
        ("national_id", "«536228714» was the customer's social security number"),
        ("phone", "«4155552671» is her phone number."),
        ("phone", "«415 555 2671» is Ana's mobile and she answers it."),
        ("phone", "4155552671 is our phone revenue, and 2011830 is the number of phones."),
        ("phone", "4155552671 is not her phone number."),
    ],
)
def test_a_label_may_follow_its_value(category, marked):
    assert_finds(category, marked)


@pytest.mark.parametrize(
    "marked",
    [
        "| Year | Phone | Web |\n|---|---|---|\n| 2024 | 2011830 | 2669400 |",
        "store,phone\n980400.50,2011830",
        "| Year | Phone | Web |\n|---|---|---|\n| 2024 | «2011830» | 12 |",
        "| Phone | Fax |\n|---|---|\n| «2011830» | «2669400» |",
        "| Phone | Account |\n|---|---|\n| «2011830» | 2669400 |",
        "| Phone number | Web |\n|---|---|\n| «2011830» | 2669400 |",
    ],
)
def test_a_bare_integer_beside_a_like_amount_is_no_phone(marked):
    assert_finds("phone", marked)
