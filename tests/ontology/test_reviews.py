"""Facts from several sources, each reviewed on its own."""

import pytest

from apps.jobs.services import run
from tests.ontology.clinic import FEES, SPARE, SPARE_ID, digest, listed, open_clinic, propose, states
from tests.products.serving import measures, ontology
from tests.support.cast import define
from tests.support.model_server import answer, model_server

VISITS = measures(visits="visit: count(*)")


@pytest.fixture(autouse=True)
def clinic(people, tmp_path):
    return open_clinic(tmp_path)


def review(who, act, *facts):
    return who.post("/ontologies/main/reviews", act=act, facts=facts)


def test_a_guess_waits_as_a_draft_and_moves_no_digest_until_it_is_applied(people):
    before = digest(people)
    assert propose("query_log", joins=[SPARE], metrics=VISITS).drafts
    assert states(people, owed=True) == {SPARE_ID: "draft", "metric visits": "draft"}
    assert (digest(people), list(people.admin.get("/ontologies/main").data["metrics"])) == (before, ["fees"])
    assert review(people.owner, "apply", SPARE_ID, "metric visits").data["facts"] == [SPARE_ID, "metric visits"]
    assert [each["confidence"] for each in listed(people, owed=True).values()] == ["MEDIUM", "MEDIUM"]
    assert digest(people) != before


def test_each_act_works_in_bulk_and_is_recorded_with_who_and_when(people):
    both = ["entity site", "metric fees"]
    for act, state in [("confirm", "confirmed"), ("unconfirm", "applied"), ("draft", "draft"), ("apply", "applied")]:
        review(people.owner, act, *both)
        assert [states(people)[each] for each in both] == [state, state]
        latest = people.owner.get("/ontologies/main/governance").data["timeline"][0]
        assert (latest["action"], latest["actor"], latest["detail"]["facts"]) == (f"facts.{act}", "user:owner", both)
        assert listed(people)["metric fees"]["review"]["by"] == "user:owner"
        assert listed(people)["metric fees"]["review"]["at"] <= latest["at"]


def test_a_review_is_all_or_nothing_and_only_by_the_owner_or_an_admin(people):
    assert "metric fees" in review(people.owner, "confirm", "entity site", "metric fee").suggestions
    assert [review(who, "confirm", "entity site").http for who in (people.outsider, people.approver)] == [403, 403]
    assert states(people, state="confirmed") == {}


def test_a_confirmation_survives_the_same_document_and_lapses_when_the_fact_says_something_else(people):
    seen = listed(people)["metric fees"]["fingerprint"]
    review(people.owner, "confirm", seen)
    define(ontology(FEES | VISITS))
    assert states(people)["metric fees"] == "confirmed"
    define(ontology(measures(fees="visit: sum(fee * 2)")))
    assert states(people)["metric fees"] == "applied"
    assert review(people.owner, "confirm", seen).code == "stale"


def test_a_state_that_a_document_spells_out_is_a_review_and_goes_when_the_document_drops_it(people):
    define(ontology({"fees": FEES["fees"] | {"validation_state": "confirmed"}}))
    assert listed(people)["metric fees"]["review"]["by"] == "operator:tester"
    define(ontology(FEES))
    assert states(people)["metric fees"] == "applied"


def test_a_document_leaves_imported_facts_alone_and_its_own_hold_over_them(people):
    words = {"site": {"description": "A clinic.", "synonyms": ["practice"]}}
    propose("dbt", entities=words, metrics=VISITS)
    define(ontology(FEES, entities={"site": {"synonyms": ["branch"]}}))
    described = people.admin.get("/ontologies/main").data
    assert (described["entities"]["site"]["description"], described["entities"]["site"]["synonyms"]) == (
        "A clinic.",
        ["branch"],
    )
    assert described["metrics"]["visits"]["provenance"]["inference_method"] == "dbt_import"


def test_an_import_lists_what_does_not_fit_or_is_overruled_and_keeps_the_rest(people):
    metrics = VISITS | measures(fees="visit: sum(id)", tips="visit: sum(tip)") | {"tip_rate": {"expr": "tips / fees"}}
    done = propose("dbt", metrics=metrics, entities={"site": {"key": ["city"]}, "ward": {"label": "Ward"}})
    assert done.added == ["metric fees", "metric visits"]
    assert sorted(sentence.split(".")[0] for sentence in done.skipped) == [
        "The key site stays as the catalogue has it, which differs",
        "The label ward does not fit",
        "The metric fees stays as the author has it, which differs",
        "The metric tip_rate does not fit",
        "The metric tips does not fit",
    ]
    assert people.admin.get("/ontologies/main").data["metrics"]["fees"]["expr"] == "sum(fee)"


def test_importing_again_adds_and_updates_and_drops_only_on_request_and_a_guess_changes_nothing(people):
    propose("dbt", metrics=VISITS, joins=[SPARE])
    assert propose("dbt", metrics=measures(visits="visit: count(id)")).updated == ["metric visits"]
    assert propose("model", metrics=measures(visits="visit: count(fee)")).added == []
    assert propose("dbt", replace=True, joins=[SPARE]).removed == ["metric visits"]
    assert SPARE_ID in states(people)


def test_authoring_one_fact_keeps_the_others_and_discarding_takes_just_that_one(people):
    def author(**layer):
        return people.owner.post("/ontologies/main/facts", **layer)

    author(entities={"site": {"label": "Site", "attributes": {"city": {"codes": {"Leeds": "North"}}}}}, joins=[SPARE])
    assert author(entities={"site": {"description": "A clinic."}}).data["facts"] == ["description site"]
    assert author(metrics=measures(tips="visit: sum(tip)")).code == "invalid_metric"
    authored = {"label site", "description site", "codes site.city", SPARE_ID, "metric fees"}
    assert listed(people, method="manually_authored").keys() == authored
    review(people.owner, "discard", "label site", SPARE_ID)
    assert listed(people, method="manually_authored").keys() == authored - {"label site", SPARE_ID}
    assert "Make it a draft instead" in review(people.owner, "discard", "entity site").message


def test_an_export_applies_back_unchanged_here_and_on_a_fresh_ontology(people, clinic):
    def export(name="main"):
        return people.admin.get(f"/ontologies/{name}/export").data["text"]

    def facts(name="main"):
        found = people.admin.get(f"/ontologies/{name}/facts").data["facts"]
        return [(each["id"], each["value"], each["provenance"]) for each in found]

    guessed = {"site": {"model": "m-1", "label": "no", "attributes": {"city": {"model": "m-1", "codes": {"1": "on"}}}}}
    propose(
        "model", entities=guessed, metrics=VISITS, terms={"2024-01-01": {"about": ["fees"], "description": "a\n b: é"}}
    )
    propose("dbt", joins=[SPARE])
    review(people.owner, "confirm", "label site", "join visit -> site (site_id = id)")
    review(people.owner, "draft", "metric fees", SPARE_ID)
    text, before = export(), (digest(people), listed(people))
    assert people.owner.post("/definitions", text=text).status == "success"
    assert (export(), digest(people), listed(people)) == (text, *before)
    people.admin.post("/connections", name="copy", url=clinic)
    people.admin.post("/definitions", text=text.replace("name: main", "name: copy"))
    assert (facts("copy"), people.admin.get("/trust/ontology/copy").data["digest"]) == (facts(), before[0])


def test_a_model_suggests_in_a_job_and_its_drafts_carry_its_name(people):
    with model_server() as server:
        server.says(answer(metrics=[{"name": "visits", "entity": "visit", "expr": "count(*)"}]))
        (outcome,) = define({"kind": "model", "name": "local", "model": "m-1", "base_url": server.url}, sign=True)
        job = people.owner.post("/ontologies/main/suggestions", model="local").data["id"]
        run(job)
    assert (outcome.state, people.owner.get(f"/jobs/{job}").data["result"]["added"]) == ("applied", ["metric visits"])
    assert listed(people, owed=True)["metric visits"]["provenance"] == {
        "source": "llm",
        "inference_method": "llm_suggested",
        "validation_state": "draft",
        "model": "m-1",
    }


def test_the_usual_document_after_an_export_keeps_the_reviews_and_names_what_it_drops(people):
    propose("dbt", joins=[SPARE])
    review(people.owner, "draft", SPARE_ID)
    people.owner.post("/ontologies/main/facts", entities={"site": {"attributes": {"city": {"sensitive": True}}}})
    people.owner.post("/definitions", text=people.owner.get("/ontologies/main/export").data["text"])
    assert define(ontology(FEES))[0].dropped == ["sensitive site.city"]
    assert states(people)[SPARE_ID] == "draft"


def test_a_guess_that_comes_back_in_an_exported_file_is_a_guess_still(people):
    propose("query_log", metrics=VISITS)
    review(people.owner, "apply", "metric visits")
    text = people.owner.get("/ontologies/main/export", format="ossie").data["text"]
    assert people.owner.post("/ontologies/main/imports", source="ossie", files=[{"text": text}]).status == "success"
    assert listed(people)["metric visits"]["confidence"] == "MEDIUM"
