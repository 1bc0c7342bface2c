import pytest
from django.contrib.sessions.models import Session
from django.db import connection
from playwright.sync_api import expect

from tests.support.browser import chromium, signed_in, watched_page

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def page(desk, live_server, monkeypatch):
    """As the first of two approvers, with a clock that the test winds on."""
    desk.second = desk.person("second", "approver")
    desk.define_agent(approvers=["approver", "second"], quorum=2)
    # Playwright keeps an event loop running in this thread, which Django would take for an async view.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
    with chromium() as browser, watched_page(browser, base_url=live_server.url) as page:
        sign_in(page, live_server.url)
        page.clock.install()
        yield page
        # Django gave that loop a connection of its own.
        connection.close()


def sign_in(page, url):
    session = signed_in("approver").cookies["sessionid"].value
    page.context.clear_cookies()
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": url}])


def poll(page):
    page.clock.fast_forward(20_000)


def test_an_approver_decides_by_keyboard_at_phone_width_and_no_single_key_approves(desk, page):
    parked, _ = desk.park(), desk.park(2)
    desk.decide(parked, who=desk.second, reason="Matches the list")
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto("/inbox")
    for key in ("j", "j", "j", "k", "j", "Enter"):
        page.keyboard.press(key)
    page.wait_for_url(f"**/inbox/{parked.data['item']}")
    expect(page.get_by_text("Matches the list")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    for key in ("Enter", "a", "y", "d", "Enter"):
        page.keyboard.press(key)
    page.keyboard.type("just due")
    expect(page.get_by_label("Reason")).to_have_value("\njust due")
    assert desk.state(parked) == "parked"
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#standing")).to_contain_text("Performed")
    expect(page.locator("#rulings")).to_contain_text("just due")
    assert desk.price() == 25
    page.keyboard.press("j")
    expect(page.locator(".diff")).to_contain_text("12.50")


def test_lists_and_counts_follow_the_store_and_never_move_under_the_pointer(desk, page):
    rows, status = page.locator("#items li"), page.locator("#news [role=status]")
    page.goto("/turns")
    desk.park()
    poll(page)
    expect(page.locator("#tally")).to_have_text("1")

    page.goto("/inbox")
    desk.park(2)
    poll(page)
    expect(rows).to_have_count(2)
    expect(status).to_contain_text("2 waiting for you")

    rows.first.hover()
    desk.park(3)
    poll(page)
    expect(page.locator("#owed")).to_have_text("3")
    expect(rows).to_have_count(2)
    expect(page.get_by_role("button", name="Show it")).to_be_visible()
    page.keyboard.press("s")
    expect(rows).to_have_count(3)

    page.evaluate("Object.defineProperty(document, 'hidden', {value: true})")
    page.evaluate("() => { window.fetch = () => (window.asked = true) }")
    poll(page)
    assert page.evaluate("window.asked") is None


def test_a_half_typed_reason_outlasts_anothers_decision_and_the_end_of_the_session(desk, page, live_server):
    parked, reason = desk.park(), page.get_by_label("Reason")
    page.goto(f"/inbox/{parked.data['item']}")
    reason.fill("I was about to")
    place = page.get_by_role("button", name="Approve").bounding_box()
    desk.decide(parked, who=desk.second, reason="Matches the list")
    poll(page)
    expect(page.locator("#rulings")).to_contain_text("Matches the list")
    expect(page.locator("#news [role=status]")).to_have_text("1 of 2 approved")
    expect(reason).to_be_focused()
    assert page.get_by_role("button", name="Approve").bounding_box() == place

    Session.objects.all().delete()
    poll(page)
    expect(page.get_by_role("link", name="Sign in again")).to_be_visible()
    with page.expect_response(page.url):
        page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("link", name="Sign in again")).to_be_focused()
    sign_in(page, live_server.url)
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.get_by_role("link", name="Sign in again")).to_be_hidden()
    page.get_by_role("button", name="Approve").click()
    expect(page.locator("#rulings")).to_contain_text("I was about to")
    assert desk.price() == 25


def test_a_writes_page_follows_it_and_keeps_an_unfolded_receipt(desk, page):
    parked = desk.park()
    page.goto(f"/writes/{parked.data['invocation']}")
    page.get_by_text("Receipt", exact=True).first.click()
    for who in (desk.second, desk.people.approver):
        desk.decide(parked, who=who)
    poll(page)
    expect(page.locator("#state")).to_have_text("Performed")
    expect(page.locator("#history li")).to_have_count(3)
    expect(page.locator("#history details[open]")).to_have_count(1)
