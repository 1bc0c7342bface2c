from typing import Literal

from django.db import models

from apps.agents.models import Agent

# `performing` is the intent: the warehouse has been, or is about to be, asked. `batched` follows its batch.
State = Literal[
    "prepared", "batched", "parked", "performing", "performed", "observed", "rejected", "withdrawn", "expired", "failed"
]
Ending = Literal["performed", "rejected", "withdrawn", "expired", "failed"]
Event = Literal["prepared", "parked", "observed", "refused", Ending]


class Invocation(models.Model):
    """Where one request for a change stands. Its text and rows are blobs under its id, and its evidence is its acts."""

    id = models.TextField(primary_key=True)
    agent = models.ForeignKey(Agent, models.PROTECT, db_index=False)
    state = models.TextField()
    # These three are digests of blobs: the change as shown, whom it is for, and the change as stored.
    hash = models.TextField()
    end_user_blob = models.TextField(blank=True)
    written = models.TextField(blank=True)
    # Who asked, by which door, and in which turn.
    requester = models.TextField()
    door = models.TextField()
    turn = models.TextField(blank=True)
    # A digest of the idempotency key.
    retry_key = models.TextField(blank=True)
    # By id: the write that it takes back, the batch that it is in, and its approval.
    undoes = models.TextField(blank=True)
    batch = models.TextField(blank=True)
    item = models.TextField(blank=True)
    # Why it failed.
    code = models.TextField(blank=True)
    # When a sweep takes it up: to expire it if it is prepared, and to settle it if it is performing.
    due_at = models.DateTimeField(null=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(
                name="one_per_key", fields=["agent", "retry_key"], condition=~models.Q(retry_key="")
            ),
        )
        indexes = (
            models.Index(name="invocation_due", fields=["due_at"], condition=models.Q(due_at__isnull=False)),
            models.Index(name="invocation_parked", fields=["agent"], condition=models.Q(state="parked")),
            models.Index(name="invocation_batched", fields=["batch"], condition=models.Q(batch__gt="")),
            models.Index(name="invocation_undoing", fields=["undoes"], condition=models.Q(undoes__gt="")),
        )

    def __str__(self) -> str:
        return f"invocation {self.id}"


class Act(models.Model):
    """A line of the act log, for one action. It is never updated, and its receipt is in a step or a record."""

    id = models.TextField(primary_key=True)
    # Empty where a request was refused before it became one.
    invocation = models.TextField(blank=True)
    agent = models.ForeignKey(Agent, models.PROTECT, db_index=False)
    action = models.TextField()
    event = models.TextField()
    # The turn that it is sealed into, or else the record in which it is signed alone.
    turn = models.TextField(blank=True)
    record = models.TextField(blank=True)
    receipt = models.TextField()

    class Meta:
        indexes = (
            models.Index(name="act_by_invocation", fields=["invocation", "turn"]),
            models.Index(name="act_by_action", fields=["action", "id"]),
            models.Index(name="act_by_agent", fields=["agent", "id"]),
        )

    def __str__(self) -> str:
        return f"{self.action} {self.event}"
