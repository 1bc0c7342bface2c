import logging
import socket
from dataclasses import asdict
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.utils import timezone

from apps.notifications import couriers, webhooks
from apps.notifications.models import Delivery
from apps.notifications.services import announce, tell_host
from tests.jobs.racing import at_once
from tests.notifications.outbox import NOTICE, add, notice, outcomes, sweep, sweep_later
from tests.notifications.receivers import TOKEN, dripping_server, verified, web_server
from tests.support.services import until

pytestmark = pytest.mark.django_db(transaction=True)


def seconds_to_wait():
    return (Delivery.objects.get().due_at - timezone.now()).total_seconds()


def test_an_item_arrives_once_and_the_recipe_in_the_docs_accepts_only_what_was_sent(people, receiver):
    secret = add(people, receiver.url)
    announce(NOTICE, [])
    sweep()
    sweep_later()
    (request,) = receiver.requests
    assert (verified(secret, request)["type"], request.json["data"]) == ("item.open", asdict(NOTICE))
    assert outcomes() == [("sent", 1, "")]
    with pytest.raises(ValueError, match="signature"):
        verified(secret, request, request.body.replace(b"open", b"shut"))
    request.headers.replace_header("webhook-timestamp", "1700000000")
    with pytest.raises(ValueError, match="old"):
        verified(secret, request)


def test_a_retry_has_the_same_id_and_body_and_the_secret_of_the_moment(people, receiver):
    old = add(people, receiver.url)
    receiver.replies = [(500, {})]
    announce(NOTICE, [])
    sweep()
    assert outcomes() == [("waiting", 1, "It answered HTTP 500.")]
    new = people.admin.post("/destinations/hook/secret").data["secret"]
    sweep_later()
    first, second = receiver.requests
    assert (first.headers["webhook-id"], first.body) == (second.headers["webhook-id"], second.body)
    assert (verified(old, first), outcomes()) == (verified(new, second), [("sent", 2, "")])
    with pytest.raises(ValueError, match="signature"):
        verified(old, second)


def test_pauses_grow_until_it_fails_and_an_admin_can_then_start_it_again(people, receiver, caplog):
    caplog.set_level(logging.INFO)
    add(people, receiver.url)
    receiver.replies = [(503, {})] * 10
    announce(NOTICE, [])
    for pause in couriers.PAUSES:
        sweep_later()
        assert pause - 4 < seconds_to_wait() <= pause * 1.1
    sweep_later()
    (failed,) = people.admin.get("/deliveries", state="failed").data["deliveries"]
    assert (failed["to"], failed["attempts"], failed["problem"]) == ("destination:hook", 10, "It answered HTTP 503.")
    assert ("Gave up" in caplog.text, TOKEN in caplog.text) == (True, False)
    people.admin.post(f"/deliveries/{failed['id']}/retry")
    sweep()
    assert (outcomes(), len(receiver.requests)) == ([("sent", 1, "")], 11)
    assert people.admin.post(f"/deliveries/{failed['id']}/retry").code == "already_sent"


@pytest.mark.parametrize(("asked", "waited"), [("900", 900), ("999999999", 3600), ("soon", 5)])
def test_a_receiver_that_asks_for_a_pause_gets_one_within_reason(people, receiver, asked, waited):
    add(people, receiver.url)
    receiver.replies = [(429, {"Retry-After": asked})]
    announce(NOTICE, [])
    sweep()
    assert waited - 4 < seconds_to_wait() < waited + 1


def test_gone_ends_a_delivery_and_any_other_failure_ends_the_round(people, receiver):
    add(people, receiver.url)
    receiver.replies = [(410, {}), (500, {})]
    for _ in range(3):
        announce(NOTICE, [])
    sweep()
    assert [outcome[:2] for outcome in outcomes()] == [("failed", 1), ("waiting", 1), ("waiting", 0)]


def test_a_redirect_is_not_followed(people, receiver):
    add(people, receiver.url)
    receiver.replies = [(307, {"Location": "/elsewhere"})]
    announce(NOTICE, [])
    sweep()
    assert (len(receiver.requests), "Redirects are not followed" in outcomes()[0][2]) == (1, True)


def test_slack_gets_escaped_text_and_a_link(people, receiver):
    assert add(people, receiver.url, format="slack", classes=["approval"]) is None
    announce(notice(title="<!channel> R&D", state="rejected"), [])
    sweep()
    text = f"Rejected: &lt;!channel&gt; R&amp;D (action:refund)\n<{NOTICE.link}|Open in Assay>"
    assert [request.json for request in receiver.requests] == [{"text": text, "unfurl_links": False}]


def test_a_host_hears_only_of_its_own_agent(cast, receiver):
    for name in ("clerk", "other"):
        cast.new_agent(name)
    secret = add(cast, receiver.url, agent="clerk")
    announce(NOTICE, [])
    for agent in ("other", "Clerk", "clerk"):
        tell_host(agent, "write.performed", {"invocation": agent})
    sweep()
    assert [verified(secret, request)["data"] for request in receiver.requests] == [{"invocation": "clerk"}]


def test_nothing_leaves_for_a_rollback_or_for_a_destination_since_switched_off(people, receiver):
    add(people, receiver.url)
    with transaction.atomic():
        announce(NOTICE, [])
        transaction.set_rollback(True)
    announce(NOTICE, [])
    people.admin.put("/destinations/hook", active=False)
    announce(NOTICE, [])
    sweep()
    assert (receiver.requests, outcomes()) == ([], [("failed", 1, "The destination was switched off.")])


def test_a_silent_receiver_holds_up_neither_the_sweep_nor_another_receiver(people, receiver):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        add(people, f"http://127.0.0.1:{silent.getsockname()[1]}", name="silent")
        add(people, receiver.url)
        announce(NOTICE, [])
        started = couriers.dispatch()
        until(lambda: sorted(outcomes()) == [("sent", 1, ""), ("waiting", 1, "")])
    for courier in started:
        courier.join(30)
    assert "The connection failed" in Delivery.objects.get(destination__name="silent").problem


@pytest.mark.parametrize(
    ("opening", "outcome"),
    [
        (b"HTTP/1.1 200 OK\r\nX-Slow: ", ("waiting", 1, "It did not answer within 0.5 seconds.")),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 999999999999\r\n\r\n", ("sent", 1, "")),
    ],
)
def test_the_time_limit_is_on_the_whole_attempt_and_a_body_is_not_waited_for(people, monkeypatch, opening, outcome):
    monkeypatch.setattr(couriers, "ATTEMPT_SECONDS", 0.5)
    with dripping_server(opening) as port:
        add(people, f"http://127.0.0.1:{port}")
        announce(NOTICE, [])
        sweep()
    assert outcomes() == [outcome]


def test_a_certificate_must_be_trusted(people, tls, certificate, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with web_server(tls) as secure:
        add(people, secure.url)
        announce(NOTICE, [])
        sweep()
        assert (secure.requests, "certificate is not trusted" in outcomes()[0][2]) == ([], True)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        sweep_later()
    assert outcomes() == [("sent", 2, "")]


def test_plain_http_does_not_go_through_a_proxy(people, receiver, monkeypatch):
    with web_server() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix(TOKEN))
        monkeypatch.setenv("no_proxy", "")
        add(people, receiver.url)
        announce(NOTICE, [])
        sweep()
    assert (len(proxy.requests), len(receiver.requests)) == (0, 1)


def test_racing_workers_send_each_delivery_once_and_hold_no_connection_meanwhile(people, receiver, monkeypatch):
    post, held = webhooks.post, []
    monkeypatch.setattr(webhooks, "post", lambda *given: held.append(connection.connection) or post(*given))
    secret = add(people, receiver.url)
    for number in range(12):
        announce(notice(item=f"{number:02}"), [])
    route = Delivery.objects.first().destination_id
    at_once(lambda: couriers._make_round(route))
    items = sorted(verified(secret, request)["data"]["item"] for request in receiver.requests)
    assert (items, held) == ([f"{number:02}" for number in range(12)], [None] * 12)


def test_the_claim_of_a_dead_worker_runs_out_but_not_for_ever(people, receiver):
    add(people, receiver.url)
    for attempts in (1, 10):
        announce(NOTICE, [])
        Delivery.objects.filter(attempts=0).update(attempts=attempts, due_at=timezone.now() + timedelta(seconds=60))
    sweep()
    assert receiver.requests == []
    sweep_later()
    assert (len(receiver.requests), sorted(state for state, *_ in outcomes())) == (1, ["failed", "sent"])


def test_a_test_is_tried_once(people, receiver):
    add(people, receiver.url)
    receiver.replies = [(404, {})]
    people.admin.post("/destinations/hook/test")
    sweep()
    assert (receiver.requests[0].json["type"], outcomes()) == ("assay.test", [("failed", 1, "It answered HTTP 404.")])
