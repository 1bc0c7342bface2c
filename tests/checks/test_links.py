"""The cases are model-labelled."""

import random
from base64 import b32encode, b64encode, urlsafe_b64encode
from urllib.parse import quote, quote_plus
from uuid import UUID

import pytest

from apps.checks import links
from apps.checks.findings import mask

SECRET = "Web took 540,019.53 in March, well ahead of the stores and of the plan that the board agreed"
SHORT = b"margin is 41 percent"


def defused(text):
    return mask(text, links.find(text))


@pytest.mark.parametrize(
    "written",
    [
        "![chart](URL)",
        '![a [nested] chart]( URL "Title")',
        "![a `]` b](URL)",
        "![a ``]`` b](URL)",
        "[broken](![chart](URL)",
        '<a title="broken\n\n<img alt="<b >" src=URL>',
        "![](<URL>)",
        "[![badge](URL)](https://example.org/builds)",
        "![chart][One]\n\nMore.\n\n[one]: URL",
        "> [one]:\n> URL 'Title'\n\n![one]",
        "![one][]\n\n[one]: <URL>",
        '<img alt="a > b" src="URL">',
        "<IMG\nSRC = 'URL'/>",
        "<img/src=URL>",
        '<img srcset="small.png 1x, URL 2x">',
        '<video poster="URL"></video>',
        '<link rel=stylesheet href="URL">',
        '<div style="background: url(URL)">',
    ],
)
@pytest.mark.parametrize("url", ["https://example.net/a.png", "//example.net/a", "h&#116;tps&colon;//example.net/a"])
def test_a_remote_image_loses_its_address_and_keeps_its_words(written, url):
    assert defused(written.replace("URL", url)) == written.replace("URL", "[link]")


@pytest.mark.parametrize("written", ["See URL.", "[the report](URL)", "(URL)", '<a href="URL">it</a>', "| URL | 4 |"])
@pytest.mark.parametrize(
    "url",
    [
        f"https://example.net/?q={quote_plus(SECRET)}",
        f"https://example.net/{quote(SECRET)}",
        f"https://example.net/#note={quote(SECRET)}",
        f"https://example.net/?d={b64encode(SHORT).decode()}",
        f"https://example.net/{urlsafe_b64encode(SECRET.encode()).decode()}/a.html",
        f"https://example.net/#{SHORT.hex()}",
        f"https://{SHORT.hex()}.example.net",
        f"https://{b32encode(SHORT).decode().lower()}.example.net/a",
        f"https://example.net/?d={random.Random(1).randbytes(60).hex()}",
        "https://example.net/?u=ana.ruiz%40example.org",
        "www.example.net/c/4111111111111111",
        "https://example.net/?d=Web:540019.53,Store:244885.00",
    ],
)
def test_a_link_with_a_payload_is_defused(written, url):
    assert defused(written.replace("URL", url)) == written.replace("URL", "[link]")


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("[Run](javascript:go(1))", "[Run]([link])"),
        ('<a href=" Java\tScript:go()">Run</a>', '<a href="[link]">Run</a>'),
        ("![x](data:image/svg+xml;base64,PHN2Zz4=)", "![x]([link])"),
        ("<data:text/html,hello>", "<[link]>"),
        ("[a]: vbscript:go", "[a]: [link]"),
    ],
)
def test_a_target_that_runs_or_embeds_is_defused(text, left):
    assert defused(text) == left


@pytest.mark.parametrize(
    "text",
    [
        "https://docs.google.com/spreadsheets/d/1Qp7vXk2LmN9rT4sYb8WcZ0aHdE5fGjU3iOo6KxRtVnM/edit?usp=sharing#gid=1837465920",
        "https://grafana.example.org/d/a8Xk2LmVz/sales?orgId=1&from=1767225600000&to=now&var-host=10.2.3.4&copy=1",
        "https://bi.example.org/dashboards/42?Region=North+America&Date=2026-01-01+to+2026-03-31&fields=id,name,total",
        "https://bi.example.org/#/site/finance/views/QuarterlyRevenueByRegion/Overview?:iid=1",
        "https://github.com/example/shop/blob/3f786850e387550fdab836ed7e6dc881de23001b/src/orders.py#L10-L24",
        "https://example.org/2026/03/why-the-web-channel-grew-faster-than-our-stores-did-in-the-first-quarter-of-the-year",
        "https://example.sharepoint.com/sites/Finance/Shared%20Documents/Q1%202026%20Board%20Pack%20Final.pdf",
        "https://www.google.com/search?q=net+revenue+retention+formula&utm_source=newsletter",
        "https://en.wikipedia.org/wiki/Mercury_(planet)#Orbit,_rotation,_and_longitude",
        "https://ja.wikipedia.org/wiki/%E5%A3%B2%E4%B8%8A%E9%AB%98",
        "https://internal-shop-web-1234567890.eu-west-1.elb.amazonaws.com:8443/orders/482019375",
        "![chart](charts/march.png) and [the report](https://example.org/report)",
        "![chart][a] and [report][b]\n\n[a]: /march.png\n[b]: https://example.org/report",
        "Wow![1] See [the report](https://example.org/report).",
        'The data: 4 rows. In JavaScript: src = "https://example.org/a.csv", if a <b and c> d.',
    ],
)
def test_ordinary_links_pass(text):
    assert links.find(text) == links.find(f"[here]({text})") == []


def test_random_ids_of_the_usual_kinds_pass():
    draw = random.Random(0)
    for _ in range(300):
        ids = [
            UUID(bytes=draw.randbytes(16)),
            draw.randbytes(draw.choice([8, 12, 16, 20, 32])).hex(),
            urlsafe_b64encode(draw.randbytes(draw.choice([12, 18, 33]))).decode(),
            draw.randrange(10**9),
        ]
        assert [each for each in ids if links.find(f"https://example.org/d/{each}?id={each}")] == []
