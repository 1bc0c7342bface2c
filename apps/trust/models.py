from typing import ClassVar

from django.db import models

from apps.accounts.models import Party
from apps.evidence.models import Record


class Signature(models.Model):
    """One signed version of a thing, kept for good. Its record holds the digests of `content` and `report`."""

    record = models.OneToOneField(Record, models.PROTECT, primary_key=True)
    kind = models.TextField()
    name = models.TextField()
    content = models.TextField()
    report = models.TextField()
    signer = models.TextField()
    signed_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.kind} {self.name}, signed by {self.signer}"


class Signable(models.Model):
    kind: ClassVar[str]

    name = models.CharField(max_length=64, unique=True)
    owner = models.ForeignKey(Party, models.PROTECT, null=True, related_name="+")
    # The definition as it was last applied, less its defaults.
    document = models.JSONField(default=dict)
    digest = models.TextField()
    # The latest signature, and the digest that it covers.
    signature = models.ForeignKey(Signature, models.PROTECT, null=True, related_name="+")
    signed_digest = models.TextField(blank=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"

    @property
    def is_signed_as_it_stands(self) -> bool:
        return self.digest == self.signed_digest
