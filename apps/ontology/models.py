from django.db import models

from apps.trust.models import Signable
from apps.warehouse.models import Connection


class Ontology(Signable):
    kind = "ontology"

    connection = models.ForeignKey(Connection, models.PROTECT)
    # A `Catalogue` as JSON, as it was last read.
    catalogue = models.TextField()
    # By source, the `Layer` that it stated. The author's is the document.
    inferred = models.JSONField(default=dict)
    # By a claim's fingerprint, its latest `Review`.
    reviews = models.JSONField(default=dict)
    # New with every change, to signals and releases too, which the digest leaves out. Processes cache under it.
    revision = models.TextField()

    class Meta:
        verbose_name_plural = "ontologies"
