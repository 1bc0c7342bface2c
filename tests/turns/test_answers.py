import pytest

from apps.checks import guards, personal
from apps.evidence.models import Blob
from tests.support.cast import BY_CHANNEL

RIGHT = "Web leads with 540,019.53 of a total of 784,904.53."
WRONG = "Web leads with 540,019.53 of a total of 748,904.53."
STORES = {"name": "stores", "columns": [{"name": "store"}, {"name": "units"}], "rows": [["Leeds", 412], ["York", 377]]}


def classes(reply):
    return [figure["class"] for figure in reply.data["figures"]]


def stored_text():
    return " ".join(Blob.objects.values_list("text", flat=True))


def test_a_right_answer_is_verified_and_delivered_as_written(cast):
    reply = cast.turn(RIGHT)
    assert (reply.data["verdict"], reply.data["answer"], classes(reply)) == ("verified", RIGHT, ["quoted", "derived"])
    assert (reply.body["confidence"], reply.body["provenance"]["inference_method"]) == ("HIGH", "fk_constraint")


def test_a_wrong_total_is_noted_and_never_rewritten(cast):
    reply = cast.turn(WRONG)
    assert (reply.data["verdict"], classes(reply)) == ("findings", ["quoted", "contradicted"])
    assert reply.data["figures"][1]["expected"] == "784904.53"
    assert reply.data["answer"] == f"{WRONG}\n\nNote from Assay: The data contradicts 748,904.53."


def test_personal_data_is_masked_and_the_original_is_not_kept(cast):
    reply = cast.turn(f"Ask li@example.org or +351 912 345 678. {RIGHT}")
    assert reply.data["answer"] == f"Ask [email] or [phone]. {RIGHT}"
    assert [finding["category"] for finding in reply.data["findings"]] == ["email", "phone"]
    assert classes(reply) == ["quoted", "derived"]
    assert "li@example.org" not in stored_text()


def test_the_reply_counts_offsets_in_the_sent_text_and_the_record_in_the_delivered(cast):
    sent = f"📈 Zoë (zoe.long.address@example.org): {RIGHT}"
    reply = cast.turn(sent)
    record = cast.owner.get(f"/turns/{reply.data['turn']}").data

    def spans(text, marks):
        return [text[mark["start"] : mark["end"]] for mark in marks["findings"] + marks["figures"]]

    assert spans(sent, reply.data) == ["zoe.long.address@example.org", "540,019.53", "784,904.53"]
    assert spans(record["answer"], record) == ["[email]", "540,019.53", "784,904.53"]


def test_watching_records_what_it_finds_and_changes_nothing(cast):
    watcher, text = cast.new_agent("watcher", posture="watch", products=["sales"]), f"{WRONG} Ask li@example.org."
    reply = cast.turn(text, agent=watcher)
    assert (reply.data["answer"], reply.data["verdict"], classes(reply)[1]) == (text, "findings", "contradicted")


def test_enforcing_figures_withholds_a_contradiction_but_only_notes_a_suspicion(cast):
    strict = cast.new_agent("strict", gates={"figures": "enforce"}, products=["sales"])
    withheld = cast.turn(f"{WRONG} Ask li@example.org.", agent=strict)
    assert withheld.data["answer"] is None
    assert f"{WRONG} Ask [email]." in stored_text()
    for path in ("", "/steps/3", "/evidence"):
        assert b"748,904.53" not in cast.admin.get(f"/turns/{withheld.data['turn']}{path}").raw
    doubted = strict.post("/check", question="Staff?", answer="We employ 4,117 people.")
    assert doubted.data["answer"].endswith("No source backs 4,117.")


def test_a_gate_that_is_off_is_never_a_pass(cast):
    lax = cast.new_agent("lax", gates={"outbound": "off"}, products=["sales"])
    assert cast.turn(RIGHT, agent=lax).data["verdict"] == "not_checked"


def test_an_answer_with_no_figure_and_no_source_is_not_called_verified(cast):
    assert cast.agent.post("/check", question="Hello?", answer="Hello.").data["verdict"] == "not_checked"


def fail(text, *_):
    raise RuntimeError(text)


def test_an_enforcing_gate_that_crashes_withholds_and_logs_no_text(cast, monkeypatch, caplog):
    monkeypatch.setattr(personal, "find", fail)
    reply = cast.turn("Ask " + "li@" + "example.org.")
    assert (reply.data["answer"], reply.data["verdict"]) == (None, "not_checked")
    assert "RuntimeError" in caplog.text
    assert "li@example" not in caplog.text


def test_an_annotating_gate_that_crashes_says_so(cast, monkeypatch):
    monkeypatch.setattr(guards, "trace", fail)
    reply = cast.turn(RIGHT)
    assert reply.data["verdict"] == "not_checked"
    assert reply.data["answer"].endswith("The figures check failed to run.")


def test_a_draft_leaves_the_turn_open_and_both_versions_are_sealed(cast):
    turn = cast.turn(WRONG, draft=True).data["turn"]
    assert cast.agent.post(f"/turns/{turn}/answer", answer=RIGHT).data["verdict"] == "verified"
    bundle = cast.auditor.get(f"/turns/{turn}/evidence").raw.decode()
    assert WRONG in bundle
    assert RIGHT in bundle


def test_one_call_checks_a_whole_turn_and_marks_what_was_only_reported(cast):
    usage = {"input_tokens": 50, "output_tokens": 9}
    reply = cast.agent.post(
        "/check", question="Units?", answer="York sold 377.", sources=[STORES], model="m1", usage=usage
    )
    assert (reply.data["verdict"], reply.body["confidence"]) == ("verified", None)
    record = cast.owner.get(f"/turns/{reply.data['turn']}").data
    assert record["steps"][0]["reported"] == ["question", "source 1", "model", "usage"]
    assert (record["outcome"], record["review"]["usage"]) == ("answered", usage)


def test_a_truncated_read_is_never_totalled(cast):
    read = cast.agent.post("/products/sales/query", **BY_CHANNEL, limit=2)
    answer = "The total revenue is 734,226.14."
    reply = cast.agent.post(
        "/check", question="Total?", answer=answer, sources=[{"receipt": read.data["receipt"]["id"]}]
    )
    assert read.data["truncated"]
    assert reply.data["verdict"] == "findings"


class TestCitedReceipts:
    def check(self, agent, read, **fields):
        sources = [{"receipt": read.data["receipt"]["id"]}]
        return agent.post("/check", question="Revenue?", answer=RIGHT, sources=sources, **fields)

    def test_one_vouches_and_brings_its_product_into_the_bill(self, cast):
        reply = self.check(cast.agent, cast.agent.post("/products/sales/query", **BY_CHANNEL))
        parts = cast.owner.get(f"/turns/{reply.data['turn']}").data["parts"]
        assert reply.data["verdict"] == "verified"
        assert ("sales", "operator:tester") in [(part["name"], part["signed_by"]) for part in parts]

    def test_another_agents_is_refused(self, cast):
        other = cast.new_agent("other", products=["sales"])
        assert self.check(other, cast.agent.post("/products/sales/query", **BY_CHANNEL)).code == "unknown_receipt"

    def test_another_end_users_is_refused(self, cast):
        read = cast.agent.post("/products/sales/query", **BY_CHANNEL, end_user={"id": "u1"})
        assert self.check(cast.agent, read, end_user={"id": "u2"}).code == "wrong_end_user"
        assert self.check(cast.agent, read).code == "wrong_end_user"
        assert self.check(cast.agent, read, end_user={"id": "u1"}).data["verdict"] == "verified"

    def test_one_from_a_withdrawn_product_is_refused(self, cast):
        read = cast.agent.post("/products/sales/query", **BY_CHANNEL)
        cast.admin.delete("/agents/analyst/products/sales")
        assert self.check(cast.agent, read).code == "not_granted"


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ({**STORES, "rows": [["Leeds"]]}, "row 0 has 1 cells"),
        ({"name": "both", "text": "a", "rows": []}, "should be {receipt}"),
        ({"receipt": "nonsense\x00"}, "not the receipt of a read"),
    ],
)
def test_a_malformed_source_is_refused_by_name(cast, source, words):
    reply = cast.agent.post("/check", question="?", answer="412", sources=[source])
    assert (reply.status, words in reply.message) == ("refused", True), reply


def test_screening_masks_and_keeps_no_text(cast):
    reply = cast.agent.post("/screen", text="Card 4111 1111 1111 1111, parcel 482019375.", direction="outbound")
    assert (reply.data["action"], reply.data["text"]) == ("mask", "Card [card], parcel 482019375.")
    assert "parcel" not in stored_text()
