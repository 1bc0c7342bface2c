"""What the pages tell a person who must judge a write, or mend an action."""

import pytest
from django.urls import reverse

from apps.actions import drift
from apps.inbox.models import Item
from tests.circle.test_action_editor import NEW, Form
from tests.circle.test_write_pages import address, moves, press
from tests.support.browser import HTMX, signed_in, words


def item(parked):
    return f"/inbox/{parked.data['item']}"


def seen(who, path, **more):
    return words(signed_in(who).get(path, **more))


def batch(desk, *members):
    return desk.agent.post("/batches", invocations=[each.data["invocation"] for each in members])


def test_drift_outlasts_an_acknowledgement_and_goes_with_its_cause(desk):
    desk.sign(name="drop", operation="delete", attributes={}, undo=True)
    desk.shop.sql("CREATE TABLE tag (id integer REFERENCES item ON DELETE CASCADE)")
    drift.check_all()
    desk.people.admin.post(f"/inbox/{Item.objects.get().id}/decision", decision="acknowledge")
    said = seen("admin", "/actions/drop")
    assert all(each in said for each in ("Warehouse drifted", "has drifted from what was signed", "cascade to tag"))
    assert "Mend the drift" in seen("admin", "/actions")
    assert "cascade to tag" in desk.people.admin.get("/actions/drop").data["warehouse_drift"][0]
    desk.shop.sql("DROP TABLE tag")
    drift.check_all()
    assert "drifted" not in seen("admin", "/actions/drop")


def test_signing_on_a_live_report_clears_drift(desk):
    dropping = {"name": "drop", "operation": "delete", "attributes": {}, "undo": True}
    desk.sign(**dropping)
    desk.shop.sql("ALTER TABLE item ADD COLUMN colour text")
    drift.check_all()
    assert desk.people.admin.get("/actions/drop").data["warehouse_drift"]
    desk.shop.refresh()
    desk.sign(**dropping)
    assert desk.people.admin.get("/actions/drop").data["warehouse_drift"] == []
    assert Item.objects.get(subject="action:drop").state == "cleared"


def test_a_write_whose_grant_has_gone_warns_stays_parked_and_fails_in_a_persons_words(desk):
    parked = desk.park()
    desk.define_agent(actions=[])
    assert "as things stand. The agent no longer holds" in seen("approver", item(parked), headers=HTMX)
    assert (desk.people.approver.get(item(parked)).data["obstacle"], desk.state(parked)) == ("not_granted", "parked")
    desk.define_agent(actions=["set_price"])
    assert "as things stand" not in seen("approver", item(parked))
    desk.define_agent(actions=[])
    form = {"decision": "approve", "hash": parked.data["hash"]}
    said = words(signed_in("approver").post(f"{item(parked)}/decision", form))
    assert ("Failed. The agent no longer holds the action." in said, "No action named" in said) == (True, False)


def test_a_batch_says_what_it_does_and_whom_each_action_needs(desk):
    desk.person("second", "approver")
    desk.sign(name="annotate", attributes=["note"], approvers=["second"])
    noted = desk.ask("annotate", {"id": 3}, {"note": "new"})
    parked = desk.confirm(batch(desk, desk.prepare(1), desk.prepare(2), noted))
    for path in ("/", "/inbox", item(parked)):
        assert "would update 2 rows of item . annotate would update 1 row" in seen("approver", path)
    said = seen("approver", item(parked))
    assert "A batch of 3 writes by set_price, annotate" in said
    assert "Needs approver, for set_price Needs second, for annotate" in said
    assert "set_price update 2 rows" in seen("approver", reverse("acts"))


def test_the_undo_of_a_batch_is_titled_as_one(desk):
    done = desk.perform(batch(desk, desk.prepare(1), desk.prepare(2)))
    parked = desk.confirm(desk.on(done, "undo"))
    assert desk.people.approver.get(item(parked)).data["title"] == "Undo of a batch of 2 writes by set_price"


def test_an_approver_is_told_which_threshold_parked_a_write(desk):
    steps = [{"attribute": "price", "above": 50, "quorum": 1}, {"rows_above": 2, "quorum": 1}]
    desk.sign(posture="enforce", max_rows=3, thresholds=steps)
    said = seen("approver", item(desk.park(price="60")))
    assert (said.count("1 approval for over 2 rows"), said.count("Past a threshold")) == (1, 1)
    assert "Past a threshold of set_price: 1 approval for price above 50." in said


def test_the_question_comes_from_the_turn_that_confirmed_a_write_or_prepared_a_member(desk):
    turn = desk.agent.post("/turns", question="Raise them.").data["turn"]
    confirmed = desk.confirm(desk.prepare(), turn=turn)
    joined = batch(desk, desk.prepare(2, turn=turn), desk.prepare(3))
    assert all("Raise them." in seen("auditor", address(each)) for each in (confirmed, joined))
    assert "The host reported no question." in seen("auditor", address(desk.prepare()))


def test_a_write_is_not_called_sealed_nor_its_bundle_offered_while_its_turn_is_open(desk):
    turn = desk.agent.post("/turns", question="Raise it.").data["turn"]
    prepared = desk.prepare(turn=turn)
    said = seen("auditor", address(prepared))
    assert ("Sealed into" in said, "Download the bundle" in said, "is still open" in said) == (False, False, True)
    desk.agent.post(f"/turns/{turn}/answer", answer="It is prepared.")
    said = seen("auditor", address(prepared), headers=HTMX)
    assert ("Sealed into" in said, "Download the bundle" in said) == (True, True)


def test_an_approvers_act_log_has_only_what_was_parked_for_them(desk):
    parked, _ = desk.park(), desk.prepare(2)
    acts = desk.people.approver.get("/acts").data["acts"]
    assert [act["invocation"] for act in acts] == [parked.data["invocation"]] * 2
    assert desk.person("second", "approver").get("/acts").data["acts"] == []


def test_a_new_rows_key_is_shown_and_its_undo_reads_as_the_reverse(desk):
    desk.sign(name="add", operation="insert", attributes=["name", "price"], undo=True)
    done = desk.perform(desk.ask("add", {}, {"name": "spoon", "price": "1"}))
    ((key,),) = desk.shop.sql("SELECT id FROM item WHERE name = 'spoon'")
    assert desk.people.auditor.get(address(done)).data["inserted"] == [{"id": key}]
    assert f"It added 1 row: id {key}" in seen("auditor", address(done))
    assert "What it undoes Inserts 1 row" in seen("auditor", address(desk.on(done, "undo")))


def test_the_end_user_may_withdraw_on_the_writes_own_page(desk):
    desk.person("ines", "approver")
    parked, client = desk.park(end_user={"id": "ines"}), signed_in("ines")
    assert moves(signed_in("approver").get(address(parked))) == []
    press(client, client.get(address(parked)), "withdraw")
    assert desk.state(parked) == "withdrawn"


def test_the_dry_runs_form_is_only_for_those_who_may_run_it(desk):
    assert ["Run it dry" in seen(who, "/actions/set_price/dry-run") for who in ("admin", "auditor")] == [True, False]


@pytest.mark.parametrize(
    ("typed", "told"),
    [
        ({"name": ""}, "Give it a name."),
        ({"approvers": "aprover"}, "--role approver"),
        ({"approvers": "approver", "quorum": "2"}, "since 1 person is named"),
        ({"max_rows": "many"}, "The row bound should be"),
        ({"operation": "delete"}, "a delete writes no attribute"),
        ({"shows": "nme"}, "Did you mean name? So"),
        ({"threshold_on": "rows", "threshold_above": "2"}, "Say how many approvals"),
    ],
)
def test_the_designer_tells_a_mistake_in_the_forms_own_words(desk, typed, told):
    form = Form(NEW)
    form.press("add_attributes price", name="reprice", entity="item", connection="store_writer")
    said = words(form.press("save", **typed))
    assert told in said
    assert ".." not in said


def test_removing_a_deletes_last_attribute_leaves_the_focus_somewhere(desk):
    form = Form(NEW)
    form.press("add_attributes price", entity="item")
    assert "autofocus" in form.press("remove_attributes price", operation="delete").text
