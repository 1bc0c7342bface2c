from typing import Literal

from django.db import models

from apps.accounts.models import Party

State = Literal["open", "acknowledged", "cleared"]


class Item(models.Model):
    """Something that needs a person. It holds only Assay's own names, so there is nothing in it to erase."""

    id = models.TextField(primary_key=True)
    kind = models.TextField()
    # This and the turn go by name, since higher apps define them.
    subject = models.TextField()
    turn = models.TextField(blank=True)
    owner = models.ForeignKey(Party, models.PROTECT, null=True, db_index=False, related_name="+")
    facts = models.JSONField()
    count = models.PositiveBigIntegerField(default=0)
    raised_at = models.DateTimeField()
    last_seen_at = models.DateTimeField()
    state = models.TextField(default="open")
    # True until its cause goes or a newer item takes its place, so it outlasts an acknowledgement.
    ongoing = models.BooleanField(default=True)
    closed_by = models.TextField(blank=True)
    closed_at = models.DateTimeField(null=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(name="item_ongoing", fields=["kind", "subject"], condition=models.Q(ongoing=True)),
        )
        indexes = (
            models.Index(name="item_by_state", fields=["state", "id"]),
            models.Index(name="item_by_owner", fields=["owner", "state", "id"]),
        )

    def __str__(self) -> str:
        return f"{self.kind} of {self.subject}"
