import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium, watched_page

LOG = b"select 1 from employee e join region r on e.manager_id = r.region_id;\n" * 3


@pytest.fixture
def browser():
    with chromium() as browser:
        yield browser


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("main").get_by_role("link", name=name).first.click()


def test_two_people_take_an_ontology_from_connection_to_release(deployment, browser, company_url):
    deployment.start(only=["web"])
    phone = {"viewport": {"width": 360, "height": 740}, "java_script_enabled": False}
    with watched_page(browser, base_url=deployment.url) as page, watched_page(browser, **phone) as approver:
        page.goto(deployment.run("user", "add", "ines", "--role", "admin"))
        page.wait_for_url(f"{deployment.url}/")
        page.goto("/connect")
        page.get_by_label("Name").fill("two words")
        page.get_by_label("Connection string").fill(company_url)
        press(page, "Connect")
        expect(page.locator("#id_name_error")).to_contain_text("up to 64 letters")
        page.get_by_label("Name").fill("shop")
        press(page, "Connect")

        follow(page, "Add a metric")
        page.get_by_label("Name").fill("fees")
        page.get_by_label("Table").select_option("order")
        page.get_by_label("Column", exact=True).select_option("shipping")
        expect(page.get_by_label("Expression", exact=True)).to_be_hidden()
        press(page, "Save")
        expect(page.locator(".fact-list")).to_contain_text("sum(shipping) over order")

        follow(page, "Sources")
        page.get_by_label("Query log").check()
        page.get_by_label("Files").set_input_files({"name": "log.sql", "mimeType": "text/plain", "buffer": LOG})
        press(page, "Preview")
        expect(page.locator("#files")).to_contain_text("This would add 1 fact")
        press(page, "Import")
        follow(page, "Review them")
        page.get_by_label("All 1").check()
        expect(page.locator(".queue output")).to_have_text("1 selected")
        press(page, "Confirm")

        follow(page, "Diagram")
        page.wait_for_url("**/shop")
        page.keyboard.press("/")
        page.keyboard.type("placed")
        expect(page.locator("#chosen")).to_have_text("order")
        page.get_by_role("link", name="join from order to customer").press("Enter")
        expect(page.locator(".columns li", has_text="email")).to_contain_text("Sensitive")

        follow(page, "Govern")
        press(page, "Propose")
        expect(page.locator(".next-step")).to_contain_text("not its owner or whoever proposed it")
        approver.goto(deployment.run("user", "add", "omar", "--role", "approver"))
        press(approver, "Continue")
        approver.goto(f"{deployment.url}/ontologies")
        follow(approver, "shop")
        follow(approver, "Open Govern")
        press(approver, "Approve")
        expect(approver.locator(".next-step")).to_contain_text("only an admin may")
        page.reload()
        press(page, "Release")
        expect(page.locator(".ontology-head")).to_contain_text("ValidReleasedTrusted")
        expect(page.locator("ol.things")).to_contain_text("Approved it By omar")

        page.set_viewport_size(phone["viewport"])
        for tab in ("", "?entity=order", "/metrics", "/review?show=all", "/sources", "/edit/metric", "/govern"):
            assert page.goto(f"/ontologies/shop{tab}").ok
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, tab
        press(page, "Retire…")
        press(page, "Retire")
        expect(page.locator(".ontology-head")).to_contain_text("Retired")
