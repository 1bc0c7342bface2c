"""Calls that start together, in several threads of two processes. Whoever wins, the replies and the record agree."""

import time
from functools import partial

import pytest

from apps.inbox.decisions import expire_due
from apps.inbox.models import Item
from apps.writes import confirming
from apps.writes.cases import Case
from apps.writes.models import Invocation
from apps.writes.performing import settle_due
from tests.writes.counted import LONG_AGO, CountedDesk, said
from tests.writes.processes import race, wrapped

pytestmark = pytest.mark.django_db(transaction=True)

ROUNDS = range(10)
either_way = pytest.mark.parametrize("posture", ["enforce", "review"])


@pytest.fixture
def new_desk(people, postgres):
    """With three approvers, and on PostgreSQL unless it is given another place."""
    desks = []

    def make(place=postgres, **action):
        desks.append(desk := CountedDesk(people, place, **action))
        desk.approvers = [people.approver, desk.person("second", "approver"), desk.person("third", "approver")]
        desk.define_agent(approvers=["approver", "second", "third"])
        return desk

    yield make
    for desk in desks:
        desk.check_ledger()


def raced(desk, acts_on, *, park=False, **options):
    """For each round: a new invocation, what each of the acts on it was told, and how it came out."""
    invocations = [desk.fresh() for _ in ROUNDS]
    replies = race([acts_on(desk.confirm(each) if park else each) for each in invocations], **options)
    return [(tuple(map(said, told)), desk.outcome(each)) for each, told in zip(invocations, replies, strict=True)]


def each_of(*acts):
    return lambda invocation: [partial(act, invocation) for act in acts]


def batch(desk, *members):
    return desk.agent.post("/batches", invocations=[each.data["invocation"] for each in members])


def test_of_approvers_who_click_at_once_one_performs_it(new_desk):
    desk = new_desk()
    acts_on = each_of(*(partial(desk.decide, who=who) for who in (*desk.approvers, desk.people.approver)))
    for told, outcome in raced(desk, acts_on, park=True, spread=0.005):
        assert (sorted(told), outcome) == (["already_decided"] * 3 + ["performed"], "performed")


@pytest.mark.parametrize("quorum", [2, 3])
def test_a_quorums_last_approvals_are_each_counted_and_perform_it_once(new_desk, quorum):
    desk = new_desk(quorum=quorum)
    acts_on = each_of(*(partial(desk.decide, who=who) for who in desk.approvers))
    for told, outcome in raced(desk, acts_on, park=True, spread=0):
        assert (told.count("already_decided"), outcome) == (3 - quorum, "performed")
    assert {item.rulings.count() for item in Item.objects.all()} == {quorum}


def test_of_approval_rejection_withdrawal_and_expiry_exactly_one_wins(new_desk):
    desk = new_desk()

    def expire(parked):
        Item.objects.filter(id=parked.data["item"]).update(expires_at=LONG_AGO)
        expire_due()
        return desk.people.auditor.get(f"/inbox/{parked.data['item']}")

    rivals = {
        "rejected": partial(desk.decide, decision="reject", who=desk.approvers[1]),
        "withdrawn": partial(desk.on, move="withdraw"),
        "expired": expire,
    }
    for ending, rival in rivals.items():
        for (approving, opposing), outcome in raced(desk, each_of(desk.decide, rival), park=True, spread=0.04):
            if outcome == "performed":
                assert (approving, opposing != ending) == ("performed", True)
            else:
                assert (approving in ("already_decided", "expired"), opposing, outcome) == (True, ending, ending)


@pytest.mark.parametrize(
    ("change", "losing"),
    [
        ({"actions": []}, {("not_granted", "failed")}),
        ({"approvers": ["second"]}, {("not_your_decision", "parked")}),
        ({"approvers": []}, {("already_decided", "failed")}),
    ],
)
def test_an_approval_comes_wholly_before_or_after_a_change_to_the_agent(new_desk, change, losing):
    desk = new_desk()
    usual = desk.profile | {"actions": desk.actions}
    for seed in ROUNDS[:5]:
        desk.define_agent(**usual)
        prepared, approve = desk.on_the_brink()
        ((reply, _),) = race([[approve, partial(desk.define_agent, **change)]], spread=0.08, seed=seed)
        told, outcome = said(reply), desk.outcome(prepared)
        assert (told, outcome) in {("performed", "performed"), *losing}


def test_a_write_that_is_parked_while_its_approvers_change_goes_to_the_new_ones(new_desk):
    desk = new_desk()

    def owed():
        return [who.get("/inbox").data["owed"] for who in desk.approvers]

    def replacing_them(look, *given):
        desk.define_agent(approvers=["second"])
        return look(*given)

    with wrapped(confirming, "why_it_would_fail", replacing_them):
        desk.confirm(desk.fresh())
    assert owed() == [0, 1, 0]
    for seed in ROUNDS[:5]:
        change = partial(desk.define_agent, approvers=[("third", "second")[seed % 2]])
        race([[partial(desk.confirm, desk.fresh()), change]], spread=0.05, seed=seed)
        assert owed() == ([0, seed + 2, 0] if seed % 2 else [0, 0, seed + 2])


@either_way
def test_confirmations_at_once_write_or_park_it_once(new_desk, posture):
    desk, end = new_desk(posture=posture), "performed" if posture == "enforce" else "parked"
    for told, outcome in raced(desk, each_of(*[desk.confirm] * 4), spread=0.002):
        assert (end in told, set(told) <= {end, "performing"}, outcome) == (True, True, end)


@either_way
def test_a_withdrawal_that_is_accepted_stands_against_a_confirmation(new_desk, posture):
    desk = new_desk(posture=posture)
    acts_on = each_of(partial(desk.confirm, end_user={"id": "clerk"}), partial(desk.on, move="withdraw"))
    too_soon = (("already_decided", "withdrawn"), "withdrawn")
    if posture == "enforce":
        otherwise = (("performed", "already_decided"), "performed")
    else:
        otherwise = (("parked", "withdrawn"), "withdrawn")
    assert set(raced(desk, acts_on, spread=0.03)) <= {too_soon, otherwise}


@either_way
def test_a_confirmation_comes_wholly_before_or_after_the_expiry(new_desk, posture):
    desk, end = new_desk(posture=posture), "performed" if posture == "enforce" else "parked"

    def expire(prepared):
        Invocation.objects.filter(id=prepared.data["invocation"], state="prepared").update(due_at=LONG_AGO)
        settle_due()
        return prepared

    rounds = raced(desk, each_of(desk.confirm, expire), spread=0.03)
    assert {(told[0], outcome) for told, outcome in rounds} <= {(end, end), ("expired", "expired")}


def test_an_invocation_is_written_alone_or_in_one_batch_and_never_both(new_desk):
    desk = new_desk(posture="enforce")

    def together(*members):
        return joined if (joined := batch(desk, *members)).code else desk.confirm(joined)

    pairs = [(desk.fresh(), desk.fresh()) for _ in ROUNDS]
    rounds = [[partial(together, a, b), partial(together, b, a), partial(desk.confirm, a)] for a, b in pairs]
    for (first, second), replies in zip(pairs, race(rounds, spread=0.005), strict=True):
        *batching, alone = map(said, replies)
        is_batched = int(alone == "batched")
        assert sorted(batching) == ["not_batchable", "performed" if is_batched else "not_batchable"]
        assert alone in ("batched", "performed")
        assert (desk.times_written(first), desk.times_written(second)) == ([1], [is_batched])


def test_batches_that_name_the_same_invocations_in_opposite_orders_do_not_deadlock(new_desk):
    desk = new_desk()
    members = desk.fresh(), desk.fresh()

    def slowly(move, *given, **links):
        time.sleep(0.2)
        return move(*given, **links)

    with wrapped(Case, "move", slowly):
        (replies,) = race([[partial(batch, desk, *members[::way]) for way in (1, -1)]], spread=0)
    assert sorted(map(said, replies)) == ["not_batchable", "prepared"]


def test_requests_under_one_idempotency_key_make_one_invocation_and_one_write(new_desk):
    desk = new_desk(posture="enforce")

    def ask(row):
        prepared = desk.prepare(row, idempotency_key=f"row {row}")
        assert said(desk.on(prepared, "confirm", hash=prepared.data["hash"])) in ("performing", "performed")
        return prepared

    for replies in race([[partial(ask, next(desk.unused_rows))] * 4 for _ in ROUNDS]):
        assert len({(each.data["invocation"], each.data["hash"]) for each in replies}) == 1
        assert desk.outcome(replies[0]) == "performed"
    assert Invocation.objects.count() == len(ROUNDS)


def test_of_invocations_on_one_row_one_is_written_and_the_others_are_stale(new_desk, place):
    desk = new_desk(place, posture="enforce")
    rows = [next(desk.unused_rows) for _ in ROUNDS]
    rounds = [[desk.on_the_brink(desk.prepare(row, price)) for price in (25, 26, 27)] for row in rows]
    for rivals, replies in zip(rounds, race([[write for _, write in each] for each in rounds], spread=0), strict=True):
        ends = [(said(reply), desk.outcome(prepared)) for (prepared, _), reply in zip(rivals, replies, strict=True)]
        assert sorted(ends) == [("performed", "performed"), ("stale", "failed"), ("stale", "failed")]


def test_writes_to_the_same_rows_in_opposite_orders_do_not_deadlock(new_desk):
    desk = new_desk(posture="enforce", max_rows=4)
    desk.sign(name="other", posture="enforce")

    def rivals(rows):
        backwards = batch(desk, *(desk.ask("other", {"id": row}, {"price": 26}) for row in reversed(rows)))
        return desk.prepare(rows, 25), backwards

    pairs = [rivals([next(desk.unused_rows) for _ in range(4)]) for _ in ROUNDS]
    rounds = [[partial(desk.confirm, each) for each in pair] for pair in pairs]
    for pair, replies in zip(pairs, race(rounds, spread=0), strict=True):
        ends = sorted(zip(map(said, replies), map(desk.outcome, pair), strict=True))
        assert ends == [("performed", "performed"), ("stale", "failed")]
