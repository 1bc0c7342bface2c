import json

import pytest

from apps.core.refusal import Refusal
from apps.trust.documents import MAX_BYTES, read_documents

PLAIN = "kind: agent\nname: analyst\ndescription: Zoë's\n"
DATA = {"kind": "agent", "name": "analyst", "description": "Zoë's"}
ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 30))


def read(content):
    return [each.data for each in read_documents("f.yaml", content.encode() if isinstance(content, str) else content)]


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.replace("\n", "\r\n"),
        f"---\n# a comment\n---\n{PLAIN}\n---\n",
        json.dumps(DATA, indent="\t"),
        json.dumps([DATA]),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(content):
    assert read(content) == [DATA]


def test_an_emoji_reads_as_json_escapes_it():
    data = {"description": "\\ud83d\\ude00 \\😀😀"}
    assert read(json.dumps(data)) == [data]


def test_words_that_yaml_would_make_booleans_or_dates_stay_names():
    assert read("{no: [on, off, 2024-01-01], flag: true}") == [{"no": ["on", "off", "2024-01-01"], "flag": True}]


def test_one_document_can_be_merged_into_the_next():
    assert read("- &a {kind: product, name: a}\n- {<<: *a, name: b}")[1] == {"kind": "product", "name": "b"}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("kind: agent\nproducts: [a, b\nname: x\n", "f.yaml:3: did not find expected ',' or ']'"),
        ("kind: agent\n\tname: x\n", "f.yaml:2:"),
        ("kind:\xa0agent\nname: x\n", "in 'kind:\\xa0agent"),
        (PLAIN + PLAIN, "f.yaml:4: the key 'kind' appears twice"),
        (PLAIN.encode("cp1252"), "f.yaml:3: invalid trailing UTF-8 octet. Save the file as plain text in UTF-8"),
        ("a: !!python/object/apply:os.getcwd []", "needs quotes"),
        ("a: *nowhere", "f.yaml:1: found undefined alias"),
        ("a: !!float x", "f.yaml:1:"),
        ("a: " + "9" * 5000, "f.yaml:1:"),
        ("# nothing\n", "holds no definition"),
        ("[" * 40 + "]" * 40, "32 levels"),
        (ALIASES, "1,000,000 values"),
        (b" " * (MAX_BYTES + 1), "over 10 MB"),
    ],
    ids=range(13),
)
def test_a_bad_file_is_refused_with_its_cause(content, words):
    with pytest.raises(Refusal) as caught:
        read(content)
    assert words in caught.value.message
