import base64
import json

import pytest
from django.db import transaction

from apps.accounts.services import TeamMembers, set_team
from apps.evidence.models import Record
from apps.inbox.models import Item
from apps.inbox.services import clear, raise_item
from tests.inbox.incidents import incident
from tests.jobs.racing import at_once
from tests.support.cast import OPERATOR


def recorded():
    envelopes = Record.objects.filter(kind="change").order_by("id").values_list("envelope", flat=True)
    changes = [json.loads(base64.b64decode(json.loads(each)["payload"])) for each in envelopes]
    return [(each["actor"], each["action"]) for each in changes if each["action"].startswith("inbox.")]


def acknowledge(caller, item):
    return caller.post(f"/inbox/{item}/decision", decision="acknowledge")


def test_raising_again_updates_the_open_item(people):
    first = incident(people, turn="a1")
    assert incident(people, facts=["It pours."], turn="b2") == incident(people, facts=["It pours."]) == first
    (item,) = people.owner.get("/inbox").data["items"]
    assert (item["title"], item["facts"], item["turn"], item["count"]) == ("The roof leaks", ["It pours."], "b2", 3)
    assert Item.objects.get().last_seen_at > Item.objects.get().raised_at
    assert incident(people, "product:other") != first


def test_a_repeat_with_nothing_new_adds_nothing_to_the_ledger(people):
    for facts in (["It drips."], ["It drips."], ["It pours."]):
        incident(people, facts=facts)
    assert recorded() == [("system:assay", "inbox.raise")] * 2


def test_an_item_is_rolled_back_with_its_callers_transaction(people):
    with transaction.atomic():
        incident(people)
        transaction.set_rollback(True)
    assert (Item.objects.count(), recorded()) == (0, [])


@pytest.mark.django_db(transaction=True)
def test_racers_raise_one_item_and_one_of_them_decides_it(people):
    (item,) = set(at_once(lambda: incident(people)))
    assert Item.objects.get().count == 6
    codes = at_once(lambda: acknowledge(people.owner, item).code)
    assert (codes.count(None), codes.count("already_decided")) == (1, 5)
    assert recorded() == [("system:assay", "inbox.raise"), ("user:owner", "inbox.acknowledge")]


def test_assay_clears_an_item_once_and_a_relapse_is_a_new_one(people):
    item = incident(people)
    for _ in range(2):
        clear("leak", "product:sales")
    assert recorded()[1:] == [("system:assay", "inbox.clear")]
    assert people.owner.get(f"/inbox/{item}").data["state"] == "cleared"
    assert acknowledge(people.owner, item).code == "already_decided"
    assert incident(people) != item


def test_an_acknowledged_incident_comes_back_only_with_news(people):
    def acknowledged(**news):
        item = incident(people, **news)
        assert acknowledge(people.owner, item).status == "success"
        return item

    first = acknowledged()
    assert (incident(people), people.owner.get("/inbox").data["open"]) == (first, 0)
    clear("leak", "product:sales")
    later = {acknowledged(), acknowledged(turn="a1"), acknowledged(facts=["It pours."])}
    assert len(later - {first}) == 3
    assert people.owner.get(f"/inbox/{first}").data["state"] == "acknowledged"


def test_only_an_admin_or_the_owner_acknowledges(people):
    owned, unowned = incident(people), incident(people, "product:other", owner=None)
    for caller, item in (
        (people.auditor, owned),
        (people.approver, owned),
        (people.outsider, owned),
        (people.owner, unowned),
    ):
        assert acknowledge(caller, item).code == "not_your_decision"
    assert people.owner.post(f"/inbox/{owned}/decision", decision="approve").code == "invalid_input"
    assert acknowledge(people.admin, "absent").http == 404
    for name, item in ("owner", owned), ("admin", unowned):
        data = acknowledge(getattr(people, name), item).data
        assert (data["state"], data["closed_by"], data["may_decide"]) == ("acknowledged", f"user:{name}", False)


def test_a_person_sees_their_own_items_and_their_teams(people):
    team = set_team(OPERATOR, TeamMembers(name="finance", members=["outsider"]))
    mine, ours = incident(people), raise_item("leak", subject="agent:clerk", owner_id=team.pk, facts=[])
    seen = {"admin": [ours, mine], "auditor": [ours, mine], "owner": [mine], "outsider": [ours], "approver": []}
    for name, items in seen.items():
        page = getattr(people, name).get("/inbox").data
        assert ([item["id"] for item in page["items"]], page["open"]) == (items, len(items))
    assert people.outsider.get(f"/inbox/{mine}").http == 404
    assert acknowledge(people.outsider, ours).status == "success"


def test_the_list_is_paged_and_filtered_by_state(people):
    items = [incident(people, f"product:p{number}") for number in range(4)]
    acknowledge(people.owner, items[2])
    first = people.owner.get("/inbox", state="open", limit=2).data
    second = people.owner.get("/inbox", state="open", limit=2, before=first["older"]).data
    assert [item["id"] for item in first["items"] + second["items"]] == [items[3], items[1], items[0]]
    assert (second["older"], people.owner.get("/inbox", state="shut").code) == (None, "invalid_input")


def test_an_incident_is_owed_by_those_who_may_acknowledge_it(people):
    owned, unowned = incident(people), incident(people, "product:other", owner=None)
    owed = {"admin": [unowned, owned], "owner": [owned], "auditor": [], "outsider": []}
    for name, items in owed.items():
        page = getattr(people, name).get("/inbox", owed=True).data
        assert ([item["id"] for item in page["items"]], page["owed"]) == (items, len(items))
    assert people.admin.get("/inbox", item_class="approval").data["owed"] == 0
