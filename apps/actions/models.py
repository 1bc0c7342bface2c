from django.db import models

from apps.ontology.models import Ontology
from apps.trust.models import Signable
from apps.warehouse.models import Connection


class Action(Signable):
    kind = "action"

    ontology = models.ForeignKey(Ontology, models.PROTECT, related_name="actions")
    # What it writes through.
    connection = models.ForeignKey(Connection, models.PROTECT, related_name="actions")
    # How the warehouse differed from its latest signature, when Assay last looked.
    warehouse_drift = models.JSONField(default=list)

    @property
    def drifted(self) -> bool:
        return bool(self.warehouse_drift)
