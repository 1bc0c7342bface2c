import pytest

from apps.notifications import couriers
from apps.notifications.services import announce
from tests.notifications.outbox import NOTICE, give_email, notice, outcomes, sweep, sweep_later, use_mail
from tests.notifications.receivers import dripping_server, mail_server

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.filterwarnings("ignore:Session.login_data")]


def test_each_named_active_person_with_an_address_gets_a_letter_of_their_own(people, mailbox):
    named = [give_email(people, "owner"), give_email(people, "approver"), give_email(people, "auditor", active=False)]
    give_email(people, "outsider")
    announce(NOTICE, [*named, *named, people.users["admin"].pk])
    sweep()
    assert sorted(letter.to for letter in mailbox.letters) == [["approver@example.com"], ["owner@example.com"]]
    message = mailbox.letters[0].message
    assert message["Subject"] == "[Assay] Approval needed: A write waits (action:refund)"
    assert (message["From"], NOTICE.link in message.get_content().splitlines()) == ("Assay <assay@example.com>", True)


def test_no_text_becomes_a_header(people, mailbox):
    owner = give_email(people, "owner")
    for gap in ("\r\n", "\n", "\u2028", "\x85", "\x0b"):
        announce(notice(title=f"Café{gap}Bcc: other@example.com"), [owner])
    sweep()
    assert [(letter.to, letter.message["Bcc"]) for letter in mailbox.letters] == [(["owner@example.com"], None)] * 5
    assert all(letter.message["Subject"].isprintable() for letter in mailbox.letters)


def test_a_refused_address_fails_alone_and_a_deferred_one_is_tried_again(people, mailbox):
    mailbox.refusals = {"owner@example.com": "550 No such mailbox", "auditor@example.com": "450 Later"}
    for name in ("owner", "approver", "auditor"):
        announce(NOTICE, [give_email(people, name)])
    sweep()
    assert [state for state, *_ in outcomes()] == ["failed", "sent", "waiting"]
    mailbox.refusals = {}
    sweep_later()
    assert [letter.to for letter in mailbox.letters] == [["approver@example.com"], ["auditor@example.com"]]


def test_someone_who_has_since_left_gets_nothing(people, mailbox):
    announce(NOTICE, [give_email(people, "owner")])
    give_email(people, "owner", active=False)
    sweep()
    assert (mailbox.letters, outcomes()[0][0]) == ([], "failed")


@pytest.mark.parametrize(("scheme", "option"), [("smtp", "tls_context"), ("smtps", "ssl_context")])
def test_it_signs_in_only_over_tls_that_it_trusts(people, settings, tls, certificate, monkeypatch, scheme, option):
    with mail_server(**{option: tls}, auth_require_tls=False) as server:
        use_mail(settings, f"{scheme}://assay:wrong@127.0.0.1:{server.port}")
        announce(NOTICE, [give_email(people, "owner")])
        sweep()
        assert "certificate is not trusted" in outcomes()[0][2]
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        sweep_later()
        assert "refused the login" in outcomes()[0][2]
        use_mail(settings, f"{scheme}://assay:p%40ss%2Fword@127.0.0.1:{server.port}")
        sweep_later()
    assert ([letter.signed_in for letter in server.letters], outcomes()) == ([True], [("sent", 3, "")])


def test_a_server_without_starttls_is_sent_nothing(people, mailbox, settings):
    use_mail(settings, f"smtp://127.0.0.1:{mailbox.port}")
    announce(NOTICE, [give_email(people, "owner")])
    sweep()
    assert (mailbox.letters, "does not offer STARTTLS" in outcomes()[0][2]) == ([], True)


def test_the_time_limit_is_on_the_whole_conversation(people, settings, monkeypatch):
    monkeypatch.setattr(couriers, "ATTEMPT_SECONDS", 0.3)
    with dripping_server(b"220 ") as port:
        use_mail(settings, f"smtp+insecure://127.0.0.1:{port}")
        announce(NOTICE, [give_email(people, "owner")])
        (courier,) = couriers.dispatch()
        courier.join(8)
        assert outcomes() == [("waiting", 1, "It did not answer within 0.3 seconds.")]


def test_a_test_email_says_what_it_lacks_and_then_arrives(people, mailbox, settings):
    assert people.admin.post("/users/owner/test-email").code == "no_address"
    give_email(people, "owner")
    sent = people.admin.post("/users/owner/test-email").data
    sweep()
    assert [letter.message["Message-ID"] for letter in mailbox.letters] == [f"<{sent['id']}@example.com>"]
    settings.ASSAY_EMAIL = None
    assert people.admin.post("/users/owner/test-email").code == "email_not_configured"
