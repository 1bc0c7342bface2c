from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from apps.circle.diagram.drawing import Link
from apps.circle.diagram.neighbourhood import NEIGHBOURS, neighbourhood
from apps.circle.diagram.overview import BUSIEST, overview

NAMES = st.sampled_from([*"abcdefghijk", "x" * 300, "顧客" * 30])
LINKS = st.lists(st.builds(Link, NAMES, NAMES, NAMES), max_size=30, unique=True)


def assert_readable(drawing):
    for box in drawing.boxes:
        assert 0 <= box.x <= drawing.width - box.width
        assert 0 <= box.y <= drawing.height - box.height
        assert len(box.text) * 5 < box.width
    for one, other in combinations(drawing.boxes, 2):
        beside = one.x + one.width <= other.x or other.x + other.width <= one.x
        assert beside or one.y + one.height <= other.y or other.y + other.height <= one.y


@settings(max_examples=60)
@given(LINKS)
def test_any_joins_are_drawn_with_no_overlap_and_the_same_in_any_order(links):
    whole, around = overview(links), neighbourhood("a", links)
    for drawing in (whole, around.wide, around.upright):
        assert_readable(drawing)
    assert {line.link for line in whole.lines} >= {link for link in links if link.source != link.target}
    own = sorted(link for link in links if "a" in (link.source, link.target))
    assert sorted([*(line.link for line in around.wide.lines), *around.more_in, *around.more_out]) == own
    assert (whole, around) == (overview(links[::-1]), neighbourhood("a", links[::-1]))


@settings(max_examples=40)
@given(LINKS)
def test_without_a_cycle_every_join_runs_from_left_to_right(links):
    forward = [link for link in links if link.source < link.target]
    places = {box.name: box.x for box in overview(forward).boxes}
    assert all(places[link.source] < places[link.target] for link in forward)


def test_a_hub_shows_its_drafts_first_and_lists_the_rest():
    links = [*(Link(f"t{number}", "hub", "hub_id") for number in range(200)), Link("zed", "hub", "hub_id", "draft")]
    around, whole = neighbourhood("hub", links), overview(links)
    assert (len(around.wide.lines), len(around.more_in)) == (NEIGHBOURS, 201 - NEIGHBOURS)
    assert "draft, by hub_id" in [box.note for box in around.wide.boxes]
    assert (whole.in_part, len(whole.boxes), "hub · 201" in [box.text for box in whole.boxes]) == (True, BUSIEST, True)
