from django.db import models

from apps.trust.models import Signable
from apps.warehouse.models import Connection


class Ontology(Signable):
    kind = "ontology"

    connection = models.ForeignKey(Connection, models.PROTECT)
    # A `Catalogue` as JSON, as `assay connect` last read it.
    catalogue = models.TextField()
    # New with every change, to signals too, which the digest leaves out. Processes cache the facts under it.
    revision = models.TextField()

    class Meta:
        verbose_name_plural = "ontologies"
