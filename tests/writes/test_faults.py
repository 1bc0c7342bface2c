"""A process dies or a line is cut. Afterwards each write has happened once or not at all, and the record says which."""

from contextlib import ExitStack, closing, contextmanager
from functools import partial

import pytest
from django.db import OperationalError
from django.test import Client

from apps.actions import performing
from apps.warehouse.client import Warehouse
from apps.writes.cases import Case
from apps.writes.performing import LEASE, settle_due
from tests.support.services import until
from tests.warehouse.relay import Relay
from tests.writes.counted import ADDING, COMMIT, CountedDesk, end_leases, recover, said
from tests.writes.processes import die, killed, meanwhile, race, wrapped

pytestmark = pytest.mark.django_db(transaction=True)

either_way = pytest.mark.parametrize("posture", ["enforce", "review"])


def on_moving_to(state, mishap=die):
    """After the store's statement, and before its commit."""

    def move(real, case, to, *more, **links):
        moved = real(case, to, *more, **links)
        return mishap() if to == state else moved

    return partial(wrapped, Case, "move", move)


def around_the_warehouse(wrapper):
    return partial(wrapped, Warehouse, "write", wrapper)


BEFORE_THE_INTENT = on_moving_to("performing")
AFTER_THE_INTENT = around_the_warehouse(die)
BEFORE_ITS_COMMIT = around_the_warehouse(lambda write, at, work, *more: write(at, lambda it: die(work(it)), *more))
AFTER_ITS_COMMIT = around_the_warehouse(lambda write, *given: die(write(*given)))
INSIDE_OUR_RECORD = on_moving_to("performed")
BEFORE_THE_REPLY = partial(wrapped, Client, "request", lambda send, *given, **named: die(send(*given, **named)))


@pytest.fixture
def relayed(people, postgres, posture):
    with Relay(postgres.port) as relay:
        yield (desk := CountedDesk(people, postgres, relay, posture=posture))
    desk.check_ledger()


@contextmanager
def committing(desk, write):
    """Gives the line on which the write's COMMIT is held back, and the future of the reply."""
    held = desk.relay.hold(COMMIT)
    with meanwhile(write) as reply:
        yield held.result(30), reply


def cut_off(desk, *traps):
    invocations = [desk.on_the_brink() for _ in traps]
    for trap, (_, write) in zip(traps, invocations, strict=True):
        killed(trap, write)
    return [prepared for prepared, _ in invocations]


@either_way
def test_a_process_that_is_killed_at_any_boundary_has_written_once_or_not_at_all(people, place, posture):
    desk = CountedDesk(people, place, posture=posture)
    waiting = "prepared" if posture == "enforce" else "parked"
    # What the record says at once, how often it was written, what recovery finds, and where a retry leaves it.
    for trap, at_once, times, recovered, retried in (
        (BEFORE_THE_INTENT, waiting, 0, waiting, "performed"),
        (AFTER_THE_INTENT, "performing", 0, "failed", "failed"),
        (BEFORE_ITS_COMMIT, "performing", 0, "failed", "failed"),
        (AFTER_ITS_COMMIT, "performing", 1, "performed", "performed"),
        (INSIDE_OUR_RECORD, "performing", 1, "performed", "performed"),
        (BEFORE_THE_REPLY, "performed", 1, "performed", "performed"),
    ):
        prepared, write = desk.on_the_brink()
        killed(trap, write)
        if at_once != waiting:
            assert said(write()) == (at_once if posture == "enforce" else "already_decided")
        settle_due()
        assert (desk.state(prepared), desk.times_written(prepared)) == (at_once, [times])
        recover()
        assert desk.outcome(prepared) == recovered
        assert (write().http < 500, desk.outcome(prepared)) == (True, retried)
        assert desk.read(prepared).get("code") == ("interrupted" if retried == "failed" else None)
    desk.check_ledger()


def test_a_recovered_insert_knows_the_key_that_the_warehouse_chose_and_can_be_undone(people, place):
    desk = CountedDesk(people, place, **ADDING)
    before = desk.items()
    prepared, write = desk.on_the_brink(desk.ask("add", values={"name": "urn", "price": 30}))
    killed(AFTER_ITS_COMMIT, write)
    recover()
    assert (desk.outcome(prepared), desk.read(prepared)["inserted"]) == ("performed", [{"id": 201}])
    undo, write = desk.on_the_brink(desk.on(prepared, "undo"))
    killed(AFTER_ITS_COMMIT, write)
    recover()
    assert (desk.state(undo), desk.items()) == ("performed", before)
    desk.check_ledger()


def test_a_sweep_that_is_killed_midway_leaves_the_rest_to_the_next_ones_even_at_once(people, place):
    desk = CountedDesk(people, place)
    invocations = cut_off(desk, *[AFTER_THE_INTENT, AFTER_ITS_COMMIT] * 3)
    end_leases()
    for trap in (BEFORE_ITS_COMMIT, AFTER_ITS_COMMIT, on_moving_to("failed"), INSIDE_OUR_RECORD):
        killed(trap, settle_due)
    assert [desk.state(each) for each in invocations] == ["failed", *["performing"] * 5]
    race([[settle_due] * 4], spread=0)
    assert [desk.outcome(each) for each in invocations] == ["failed", "performed"] * 3
    desk.check_ledger()


def test_a_write_that_cannot_be_settled_holds_up_no_other(people, postgres):
    desk = CountedDesk(people, postgres, posture="enforce")
    (stuck,) = cut_off(desk, AFTER_ITS_COMMIT)
    desk.sign(**ADDING, posture="enforce")
    later, write = desk.on_the_brink(desk.ask("add", values={"name": "urn", "price": 30}))
    killed(AFTER_ITS_COMMIT, write)
    desk.shop.sql(f"REVOKE {desk.shop.role()} FROM {desk.shop.writer}")
    recover()
    assert (desk.state(stuck), desk.outcome(later)) == ("performing", "performed")
    desk.shop.sql(f"GRANT {desk.shop.role()} TO {desk.shop.writer}")
    recover()
    assert desk.outcome(stuck) == "performed"


@either_way
def test_a_line_that_is_cut_during_the_commit_is_answered_with_what_happened(relayed):
    for arrives, answer, state in ((True, "performed", "performed"), (False, "interrupted", "failed")):
        prepared, write = relayed.on_the_brink()
        with committing(relayed, write) as (line, reply):
            if arrives:
                line.deliver()
            line.cut()
        assert (said(reply.result()), relayed.outcome(prepared)) == (answer, state)
        assert (write().http < 500, relayed.outcome(prepared)) == (True, state)


@either_way
def test_while_the_warehouse_stays_out_of_reach_the_outcome_is_said_to_be_unknown(relayed):
    for arrives, state in ((True, "performed"), (False, "failed")):
        prepared, write = relayed.on_the_brink()
        with committing(relayed, write) as (line, reply):
            if arrives:
                line.deliver()
            relayed.relay.down = True
            relayed.relay.drop_links()
        recover()
        again = relayed.confirm(prepared)
        assert (said(reply.result()), said(again), again.status) == ("performing", "performing", "pending")
        assert "not yet known" in again.raw.decode()
        assert relayed.on(prepared, "withdraw").code == "already_decided"
        relayed.relay.down = False
        recover()
        assert relayed.outcome(prepared) == state


@pytest.mark.parametrize("posture", ["review"])
def test_a_commit_that_arrives_long_after_the_line_was_cut_is_not_given_up_for_lost(relayed, monkeypatch):
    prepared, write = relayed.on_the_brink()
    with monkeypatch.context() as briefly:
        briefly.setattr(performing, "SETTLING_SECONDS", 0.2)
        with committing(relayed, write) as (line, reply):
            line.cut_client_off()
        recover()
    assert (said(reply.result()), relayed.outcome(prepared)) == ("performing", "performing")
    line.deliver()
    recover()
    assert relayed.outcome(prepared) == "performed"


@either_way
def test_recovery_and_a_write_in_flight_agree_whichever_comes_first(people, postgres, posture, monkeypatch):
    monkeypatch.setattr(performing, "SETTLING_SECONDS", 30)
    desk = CountedDesk(people, postgres, posture=posture)
    early, write = desk.on_the_brink()
    with ExitStack() as threads, desk.rows_locked():
        reply = threads.enter_context(meanwhile(write))
        until(lambda: desk.waiting_for_locks() == 1)
        sweep = threads.enter_context(meanwhile(recover))
        until(lambda: desk.waiting_for_locks() == 2)
    assert (said(reply.result()), sweep.result(), desk.outcome(early)) == ("performed", None, "performed")

    def overtaken(perform, *given):
        recover()
        return perform(*given)

    late, write = desk.on_the_brink()
    with wrapped(performing, "perform", overtaken):
        assert (said(write()), desk.outcome(late)) == ("interrupted", "failed")
    desk.check_ledger()


@either_way
def test_a_warehouse_that_is_down_or_goes_down_midway_spends_no_confirmation_or_approval(relayed):
    prepared, write = relayed.on_the_brink()
    waiting, relay = relayed.state(prepared), relayed.relay
    relay.down = True
    relay.drop_links()
    assert (said(write()), relayed.outcome(prepared)) == ("warehouse_unavailable", waiting)
    relay.down, held = False, relay.hold(b"UPDATE ")
    with meanwhile(write) as reply:
        held.result(30)
        relay.down = True
        relay.drop_links()
    assert (said(reply.result()), relayed.outcome(prepared)) == ("warehouse_unavailable", waiting)
    relay.down = False
    assert (said(write()), relayed.outcome(prepared)) == ("performed", "performed")


def test_locked_rows_spend_no_confirmation_or_approval(people, place, settings):
    desk = CountedDesk(people, place, posture="enforce")
    desk.sign(name="reviewed", quorum=2)
    second = desk.person("second", "approver")
    desk.define_agent(approvers=["approver", "second"])
    prepared, parked = desk.fresh(), desk.confirm(asked := desk.ask("reviewed", {"id": 100}, {"price": 25}))
    desk.decide(parked, who=second)
    writes = (partial(desk.confirm, prepared), partial(desk.decide, parked, reason="Fine."))
    patience, settings.ASSAY_WAREHOUSE_TIMEOUT = settings.ASSAY_WAREHOUSE_TIMEOUT, 0.6
    with desk.rows_locked():
        assert [write().http >= 503 for write in writes] == [True, True]
    settings.ASSAY_WAREHOUSE_TIMEOUT = patience
    assert [desk.outcome(each) for each in (prepared, asked)] == ["prepared", "parked"]
    assert [who.get("/inbox").data["owed"] for who in (people.approver, second)] == [1, 0]
    assert [said(write()) for write in writes] == ["performed"] * 2
    assert [desk.outcome(each) for each in (prepared, asked)] == ["performed"] * 2
    assert people.auditor.get(f"/writes/{asked.data['invocation']}/evidence").http == 200
    desk.check_ledger()


def test_a_write_gives_up_on_a_lock_before_a_sweep_would_abort_it(postgres):
    sql = "SELECT setting::int / 1000.0 < $1 FROM pg_settings WHERE name = 'lock_timeout'"
    with closing(Warehouse(postgres.url())) as warehouse:
        assert warehouse.write(lambda transaction: transaction.run(sql, [LEASE.seconds])) == [(True,)]


@either_way
def test_a_store_that_fails_after_the_warehouses_commit_is_put_right_by_recovery(people, tmp_path, posture):
    def fail():
        raise OperationalError

    desk = CountedDesk(people, tmp_path, posture=posture)
    prepared, write = desk.on_the_brink()
    with on_moving_to("performed", fail)():
        assert said(write()) == "store_unavailable"
    assert (write().http < 500, desk.state(prepared), desk.times_written(prepared)) == (True, "performing", [1])
    recover()
    assert desk.outcome(prepared) == "performed"
    desk.check_ledger()
