import json
from base64 import b64decode
from functools import cached_property

from django.contrib import admin
from django.core.paginator import Paginator

from apps.core.admin import ReadOnlyAdmin, preformatted, site
from apps.evidence.models import Record
from apps.evidence.selectors import verified_statement

LISTED = 1000


class Newest(Paginator[Record]):
    """Counts no further than it lists, since the ledger grows with every turn."""

    @cached_property
    def count(self) -> int:
        return len(self.object_list[:LISTED])


@admin.register(Record, site=site)
class RecordAdmin(ReadOnlyAdmin[Record]):
    about = f"The newest {LISTED:,} signed statements. Find any other by its id. `assay ledger check` checks them all."
    list_display = ("id", "kind", "summary", "position")
    list_select_related = ("leaf",)
    list_max_show_all = 0
    search_fields = ("id__exact",)
    ordering = ("-id",)
    paginator = Newest
    fields = ("id", "kind", "statement")

    def summary(self, record: Record) -> str:
        """Unverified, so that one damaged record does not hide the list. A record's own page verifies it."""
        match _claimed(record):
            case {"action": action, "subject": subject, "actor": actor}:
                return f"{action} {subject}, by {actor}"
            case {"subject": {"kind": kind, "name": name}, "signer": signer}:
                return f"{kind}:{name}, by {signer}"
            case {"agent": agent, "outcome": outcome}:
                return f"agent:{agent}, {outcome}"
            case _:
                return ""

    @admin.display(description="ledger entry")
    def position(self, record: Record) -> int:
        return record.leaf.index

    def statement(self, record: Record) -> str:
        return preformatted(json.dumps(verified_statement(record.id), indent=2, ensure_ascii=False))


def _claimed(record: Record) -> object:
    try:
        return json.loads(b64decode(json.loads(record.envelope)["payload"]))
    except (LookupError, TypeError, ValueError):
        return None
