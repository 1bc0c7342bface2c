from datetime import timedelta

from django.db import models

# A running job that has not been touched for this long has lost its worker.
LEASE = timedelta(seconds=60)

UNFINISHED = models.Q(state__in=("queued", "running"))


class Job(models.Model):
    """Work that is owed. It is not evidence: the services that a job calls record what they change."""

    id = models.TextField(primary_key=True)
    name = models.TextField()
    subject = models.TextField()
    starter = models.TextField()
    # JSON. It may hold someone's text, so it is dropped when the job ends.
    given = models.TextField(blank=True)
    state = models.TextField(default="queued")
    attempts = models.PositiveSmallIntegerField(default=0)
    touched_at = models.DateTimeField()
    done = models.BigIntegerField(default=0)
    total = models.BigIntegerField(default=0)
    doing = models.TextField(blank=True)
    # JSON: the result if it is done, the error if it failed.
    outcome = models.TextField(blank=True)

    class Meta:
        indexes = (models.Index(name="job_by_state", fields=["state", "name", "subject"]),)

    def __str__(self) -> str:
        return f"{self.name} of {self.subject}"
