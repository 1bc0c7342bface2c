import re
import shlex

import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium, watched_page


@pytest.fixture(scope="module")
def demo(new_deployment):
    deployment = new_deployment()
    deployment.start("demo")
    yield deployment
    deployment.kill()


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def session(demo, browser):
    """Signs in by the link that the demo prints, with no click."""
    with watched_page(browser) as page:
        page.goto(re.search(r"http\S+/sign-in/\S+", demo.log.read_text())[0])
        page.wait_for_url(f"{demo.url}/")
        return {"base_url": demo.url, "storage_state": page.context.storage_state()}


@pytest.fixture
def page(browser, session):
    with watched_page(browser, **session) as page:
        yield page


def test_from_a_search_to_a_figures_row_and_a_verified_bundle(demo, page):
    page.goto("/turns")
    page.get_by_role("searchbox").fill("channel")
    page.wait_for_url("**/turns?q=channel")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name="revenue by channel").click()
    expect(page.locator("#trace")).to_contain_text("784,904.53")

    figure = page.get_by_role("link", name="$194,206.61, quoted")
    figure.press("Enter")
    expect(page.locator("#trace mark")).to_have_text(["194,206.61"])
    expect(page.locator(".figure[aria-current=true]")).to_have_text(["$194,206.61"])
    expect(figure).to_be_focused()
    expect(page).to_have_url(re.compile(r"/turns/\w+\?figure=2$"))
    page.get_by_text("Read 3 rows").click()
    expect(page.locator(".steps")).to_contain_text("GROUP BY")

    with page.expect_download() as download:
        page.get_by_role("link", name="Download the bundle").click()
    download.value.save_as(demo.folder / download.value.suggested_filename)
    demo.run(*shlex.split(page.locator(".verify pre").inner_text().replace("\\\n", ""))[1:])

    assert "revenue" not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("channel")


def test_a_person_added_in_the_admin_signs_in_and_reads_a_turn_without_javascript(browser, page):
    page.goto("/admin/accounts/user/add/")
    page.get_by_label("Name", exact=True).fill("ines")
    page.get_by_label("Auditor").check()
    page.get_by_role("button", name="Save").click()
    with watched_page(browser, java_script_enabled=False) as plain:
        plain.goto(page.locator(".command pre").inner_text())
        plain.get_by_role("button", name="Continue").click()
        plain.get_by_role("link", name="Which regions").click()
        plain.get_by_role("link", name="$181,350.35, quoted").click()
        expect(plain.locator("#trace tbody")).to_contain_text("Northeast")
        plain.get_by_text("Opened the turn").click()
        plain.get_by_role("link", name="Open this step").click()
        expect(plain.locator(".exhibit")).to_contain_text("Which regions")


def test_a_link_that_fails_stays_out_of_the_log(demo, page):
    assert page.request.post("/sign-in/unspent").status == 403
    assert "unspent" not in demo.log.read_text()


def test_every_page_fits_a_phone_and_keeps_to_the_content_policy(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto("/")
    addresses = page.locator(".sidebar a, .turns a").evaluate_all("links => links.map(link => link.href)")
    for address in dict.fromkeys(addresses):
        assert page.goto(address).ok
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, address
