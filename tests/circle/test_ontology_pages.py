import re

import pytest
import yaml
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.jobs.services import run
from apps.warehouse.models import Connection
from tests.support.browser import HTMX, signed_in, words
from tests.support.cast import connect_as, define
from tests.support.model_server import answer, model_server
from tests.support.warehouses import run_sql

SHOP, DEPOT = "/ontologies/shop", "/ontologies/depot"
TABLES = """
    create table site (id integer primary key, name text);
    create table crate (id integer primary key, site integer, weight integer);
"""
GUESS = {"from": "crate", "to": "site", "columns": {"site": "id"}, "inference_method": "llm_suggested", "model": "m-1"}
WEIGHT = {"weight": {"entity": "crate", "expr": "sum(weight)"}}


@pytest.fixture
def admin(people):
    return signed_in("admin")


@pytest.fixture
def depot(people, tmp_path):
    run_sql(url := f"sqlite:///{tmp_path / 'depot'}", TABLES)
    connect_as("depot", url)
    return url


def lay(**facts):
    define({"kind": "ontology", "name": "depot", **facts})


def boxes(response):
    """By each box's name, the fingerprints that it stands for."""
    found = re.findall(r'name="facts" value="([^"]*)" (?:aria-label="([^"]*)"|data-all)', response.text)
    return {label or "all": value for value, label in found}


def test_connecting_lands_on_the_ontology_which_leads_to_a_metric_and_then_a_product(admin, company_url):
    assert "No database is connected" in words(admin.get("/ontologies"))
    landing = admin.post("/connect", {"name": "shop", "url": company_url}, follow=True)
    assert (landing.redirect_chain, landing.context["step"].url) == ([(SHOP, 302)], f"{SHOP}/edit/metric")
    metric = {"name": "orders", "way": "guided", "entity": "order", "aggregate": "rows"}
    step = admin.post(f"{SHOP}/edit/metric", metric, follow=True).context["step"]
    assert (step.act, admin.get(step.url).status_code) == ("Make a product", 200)
    assert "1 metric Valid Draft Unsigned Nothing to review" in words(admin.get("/ontologies"))


def test_connecting_replaces_no_connection_and_never_shows_the_string(admin, depot, company_url):
    before = Connection.objects.get().wrapped_url
    for name, url, field in (("depot", company_url, "name"), ("other", "nonsense://li:hunter2@nowhere/shop", "url")):
        refused = admin.post("/connect", {"name": name, "url": url}, headers=HTMX)
        assert (list(refused.context["form"].errors), url in refused.text) == ([field], False)
        assert "hunter2" not in refused.text
    assert Connection.objects.get().wrapped_url == before


@pytest.mark.parametrize(
    ("query", "table", "why"),
    [
        ("ORDER", "order", ""),
        ("order line", "order_line", ""),
        ("placed", "order", "column placed_at"),
        ("client", "customer", "called clients"),
        ("revenue", "order_line", "metric revenue"),
    ],
)
def test_a_search_draws_the_table_that_matches_best(admin, cast, query, table, why):
    cast.admin.post(f"{SHOP}/facts", entities={"customer": {"synonyms": ["clients"]}})
    page = admin.get(SHOP, {"q": query}).context
    assert (page["chosen"], page["matches"][0].why) == (table, why)


@pytest.mark.parametrize(("state", "standing"), [("draft", "draft"), ("applied", "guessed"), ("confirmed", "known")])
def test_a_join_is_drawn_as_it_stands(admin, depot, state, standing):
    lay(joins=[{**GUESS, "validation_state": state}])
    for page in (admin.get(DEPOT), admin.get(DEPOT, {"entity": "crate"})):
        assert re.search(r'class="join (\w+)"[^>]* data-source="crate" data-target="site"', page.text)[1] == standing
    assert "Each crate has at most one site: the one whose id is its site. Suggested by m-1" in words(page)


def test_odd_names_stay_text_and_each_link_leads_to_its_table(admin, tmp_path):
    script = """create table "<b>a&b</b>" ("x#y" integer primary key);
        create table "50% / ?" (k integer references "<b>a&b</b>")"""
    run_sql(url := f"sqlite:///{tmp_path / 'odd'}", script)
    connect_as("odd", url)
    pages = [admin.get(link) for link in re.findall(r'class="table ?" href="(.*?)"', admin.get("/ontologies/odd").text)]
    assert [page.context["chosen"] for page in pages] == ["50% / ?", "<b>a&b</b>"]
    for page in pages:
        edits = re.findall(r'href="([^"]*/edit/[^"]*)"', page.text)
        forms = [admin.get(link.replace("&amp;", "&")) for link in edits]
        assert {(each.status_code, "<b>" in each.text) for each in (page, *forms)} == {(200, False)}


def test_more_tables_cost_no_more_queries(admin, depot, tmp_path):
    spokes = "".join(f"create table t{n} (id integer primary key, site integer references site);" for n in range(60))
    run_sql(url := f"sqlite:///{tmp_path / 'large'}", TABLES + spokes)
    connect_as("large", url)

    def queries(name):
        with CaptureQueriesContext(connection) as captured:
            for page in ("", "?entity=site", "?q=site", "/review?show=all", "/edit/join", "/govern"):
                assert admin.get(f"/ontologies/{name}{page}").status_code == 200
        return len(captured)

    assert queries("large") == queries("depot")


@pytest.mark.parametrize(
    "address",
    [
        *("?entity=absent", "?q=%00", "?other=1", "%00", "/review?kind=absent", "/export?format=pdf", "/edit/absent"),
        *("/edit/metric?name=absent", "/edit/entity", "/edit/attribute?entity=site&name=absent", "/sources?job=absent"),
    ],
)
def test_a_wrong_address_is_refused(admin, depot, address):
    assert admin.get(DEPOT + address).status_code in (400, 404)


def test_the_queue_confirms_what_was_read_and_says_who_did(admin, depot):
    lay(joins=[GUESS], metrics={"weight": {**WEIGHT["weight"], "validation_state": "draft"}})
    seen = boxes(admin.get(f"{DEPOT}/review"))
    assert list(seen) == ["all", "join crate -&gt; site (site = id)", "metric weight"]

    lay(joins=[GUESS], metrics={"weight": {"entity": "crate", "expr": "max(weight)", "validation_state": "draft"}})
    stale = admin.post(f"{DEPOT}/review", {"act": "confirm", "facts": seen["all"]})
    assert ("has changed since you looked" in words(stale), stale.context["summary"].owed) == (True, 2)
    assert len(re.findall(r'name="facts"[^>]* checked', stale.text)) == 1

    done = admin.post(f"{DEPOT}/review", {"act": "confirm", "facts": boxes(stale)["all"]}, follow=True)
    assert ("Confirmed 2 facts" in words(done), "Nothing to review" in words(done)) == (True, True)
    assert "Confirmed by admin" in words(admin.get(f"{DEPOT}/review", {"show": "all", "kind": "metric"}))
    assert "Select at least one" in words(admin.post(f"{DEPOT}/review", {"act": "discard"}))


def test_one_box_selects_the_facts_on_every_page(admin, depot):
    lay(terms={f"word{number}": {"description": "A word.", "validation_state": "draft"} for number in range(120)})
    seen = boxes(admin.get(f"{DEPOT}/review", {"page": 3}))
    done = admin.post(f"{DEPOT}/review?page=3", {"act": "apply", "facts": seen.values()}, follow=True)
    assert (len(seen), "Applied 120 facts." in words(done)) == (21, True)


def test_a_refresh_is_previewed_and_what_it_breaks_blocks_release_until_it_is_discarded(admin, depot):
    lay(metrics=WEIGHT)
    run_sql(depot, "alter table crate rename weight to mass")
    preview = admin.post(f"{DEPOT}/sources/catalogue", {"preview": ""})
    assert "Added attribute crate.mass" in words(preview)
    assert preview.context["validity"].text == "Valid"
    assert admin.post(f"{DEPOT}/sources/catalogue").context["validity"].text == "Invalid"
    assert 'value="propose"' not in admin.get(f"{DEPOT}/govern").text
    queue = admin.get(f"{DEPOT}/review")
    assert "crate has no attribute 'weight'" in words(queue)
    admin.post(f"{DEPOT}/review", {"act": "discard", "facts": boxes(queue)["all"]})
    assert 'value="propose"' in admin.get(f"{DEPOT}/govern").text


def test_an_import_is_previewed_and_lists_what_it_could_not_carry(admin, depot):
    def send(source, **more):
        log = b"select 1 from crate c join site s on c.site = s.id;\n" * 3 + b"select from from;"
        given = {"source": source, "uploads": [SimpleUploadedFile("log.sql", log)], **more}
        return admin.post(f"{DEPOT}/sources/files", given)

    preview = send("query_log", preview="")
    assert ("This would add 1 fact as drafts" in words(preview), preview.context["summary"].owed) == (True, 0)
    assert "Not carried: 1" in words(preview)
    assert send("query_log").context["summary"].owed == 1
    for refused in (send("dbt"), admin.post(f"{DEPOT}/sources/files", {"source": "dbt"})):
        assert list(refused.context["importing"].errors) == ["uploads"]


def test_asking_a_model_shows_progress_and_then_what_it_suggested(admin, depot):
    assert "No model is configured" in words(admin.get(f"{DEPOT}/sources"))
    with model_server() as server:
        server.says(answer(entities=[{"entity": "crate", "label": "Shipping crate"}]))
        define({"kind": "model", "name": "main", "model": "m-1", "base_url": server.url})
        refused = admin.post(f"{DEPOT}/sources/model", {"model": "main", "entities": "crates"})
        assert list(refused.context["suggesting"].errors) == ["entities"]
        waiting = admin.post(f"{DEPOT}/sources/model", {"model": "main", "entities": "crate"}, follow=True)
        assert "Waiting for a worker" in words(waiting)
        run(waiting.context["job"].id)
    assert "Added 1 fact as drafts" in words(admin.get(waiting.redirect_chain[0][0]))
    assert "It is shown as “Shipping crate”. Suggested by m-1, low confidence" in words(admin.get(f"{DEPOT}/review"))


@pytest.mark.parametrize("form", ["yaml", "ossie", "odcs"])
def test_an_export_downloads_what_rest_gives(admin, people, depot, form):
    file, given = admin.get(f"{DEPOT}/export", {"format": form}), people.admin.get(f"{DEPOT}/export", format=form).data
    assert file["Content-Disposition"] == f'attachment; filename="{given["filename"]}"'
    assert yaml.safe_load(file.text) == yaml.safe_load(given["text"])


def test_an_act_on_what_has_since_changed_is_refused(admin, depot):
    seen = admin.get(f"{DEPOT}/govern").context["governance"].digest
    lay(metrics=WEIGHT)
    refused = admin.post(f"{DEPOT}/govern", {"act": "propose", "digest": seen}, follow=True)
    assert ("has changed since you looked" in words(refused), refused.context["stage"].text) == (True, "Draft")
