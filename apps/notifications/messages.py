"""What a notification says, in each format."""

import hmac
import html
from base64 import b64encode

import orjson

from apps.notifications.models import Delivery

TEST_EVENT = "assay.test"

_OPENINGS = {"approval": "Approval needed", "incident": "Incident"}


def headline(delivery: Delivery) -> str:
    """One line of printable text, so that it can be a header."""
    if delivery.event == TEST_EVENT:
        return "A test from Assay: notifications reach you here"
    notice = delivery.data
    opening = _OPENINGS.get(notice["item_class"], "Open") if notice["state"] == "open" else notice["state"].capitalize()
    line = f"{opening}: {notice['title']} ({notice['subject']})"
    return "".join(character if character.isprintable() else " " for character in line)


def email_body(delivery: Delivery) -> str:
    return (
        f"{headline(delivery)}\n\n{delivery.data['link']}\n\nSign in to see more. Opening the link decides nothing.\n"
    )


def slack_body(delivery: Delivery) -> bytes:
    # Slack reserves just & < and >, with which it writes links and mentions.
    line, link = (html.escape(text, quote=False) for text in (headline(delivery), delivery.data["link"]))
    return orjson.dumps({"text": f"{line}\n<{link}|Open in Assay>", "unfurl_links": False})


def json_body(delivery: Delivery) -> bytes:
    event = {"type": delivery.event, "timestamp": delivery.created_at, "data": delivery.data}
    return orjson.dumps(event, option=orjson.OPT_UTC_Z)


def signed_headers(secret: bytes, message_id: str, timestamp: int, body: bytes) -> dict[str, str]:
    """The symmetric scheme of Standard Webhooks 1.0."""
    signature = hmac.digest(secret, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(timestamp),
        "webhook-signature": f"v1,{b64encode(signature).decode()}",
    }
