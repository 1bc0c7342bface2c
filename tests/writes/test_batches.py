from tests.writes.desk import changes

SELLING = {"name": "sell", "entity": "sale", "operation": "insert", "attributes": ["item_id", "quantity"], "undo": True}


def batch(desk, *prepared, **more):
    return desk.agent.post("/batches", invocations=[each.data["invocation"] for each in prepared], **more)


def sales(desk):
    return desk.shop.sql("SELECT count(*) FROM sale")[0][0]


def test_a_batch_is_approved_once_written_whole_and_undone_whole(new_desk):
    desk = new_desk()
    desk.sign(**SELLING)
    desk.sign(name="annotate", attributes=["note"], posture="enforce")
    before = desk.items()
    members = [
        desk.prepare(),
        desk.ask("annotate", {"id": 1}, {"note": "dearer"}),
        desk.ask("sell", values={"item_id": 3, "quantity": 1}),
    ]
    joined = batch(desk, *members, idempotency_key="k")
    assert changes(joined) == [each for member in members for each in changes(member)]
    assert batch(desk, *members, idempotency_key="k").data["invocation"] == joined.data["invocation"]
    assert (desk.confirm(members[1]).code, batch(desk, *members).code) == ("batched", "not_batchable")
    desk.perform(joined)
    assert (desk.price(), sales(desk), desk.state(members[0])) == (25, 4, "performed")
    assert desk.on(members[0], "undo").code == "not_undoable"
    desk.perform(desk.on(joined, "undo"))
    assert (desk.items(), sales(desk)) == (before, 3)


def test_one_failure_takes_back_the_whole_batch(new_desk):
    desk = new_desk(posture="enforce")
    desk.sign(**SELLING, posture="enforce")
    joined = batch(desk, desk.prepare(), desk.ask("sell", values={"item_id": 99, "quantity": 1}))
    assert (desk.confirm(joined).code, desk.price(), sales(desk)) == ("constraint_violation", 20, 3)


def test_two_writes_cannot_break_together_a_condition_that_each_passes(new_desk):
    more = "CREATE TABLE span (id integer PRIMARY KEY, low integer, high integer); INSERT INTO span VALUES (1, 0, 10)"
    terms = {"entity": "span", "attributes": ["low", "high"], "conditions": ["new.low < new.high"]}
    desk = new_desk(more, name="move", posture="enforce", **terms)
    joined = batch(desk, desk.ask("move", {"id": 1}, {"low": 8}), desk.ask("move", {"id": 1}, {"high": 2}))
    assert (desk.confirm(joined).code, desk.shop.sql("SELECT low, high FROM span")) == ("condition_failed", [(0, 10)])


def test_a_threshold_counts_the_rows_of_the_whole_batch(desk):
    desk.sign(posture="enforce", thresholds=[{"rows_above": 1, "quorum": 1}])
    assert desk.confirm(batch(desk, desk.prepare(1), desk.prepare(2))).data["state"] == "parked"


def test_each_action_in_a_batch_needs_its_own_approvers(desk):
    other = desk.person("other", "approver")
    desk.sign(**SELLING, approvers=["other"])
    parked = desk.confirm(batch(desk, desk.prepare(), desk.ask("sell", values={"item_id": 3, "quantity": 1})))
    assert [desk.decide(parked, who=who).data["state"] for who in (None, other)] == ["open", "performed"]


def test_what_cannot_be_one_transaction_is_refused(desk):
    desk.sign(name="watch", posture="observe")
    desk.sign(name="elsewhere", connection="store")
    first, change = desk.prepare(), ({"id": 2}, {"price": 1})
    others = [
        first,
        desk.prepare(1, "26"),
        desk.ask("watch", *change),
        desk.ask("elsewhere", *change),
        desk.prepare(2, end_user={"id": "approver"}),
        desk.park(3),
    ]
    assert [batch(desk, first, other).code for other in others] == ["not_batchable"] * len(others)
    assert desk.state(first) == "prepared"
