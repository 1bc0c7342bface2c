from django.db import models

from apps.ontology.models import Ontology
from apps.trust.models import Signable


class Product(Signable):
    kind = "product"

    ontology = models.ForeignKey(Ontology, models.PROTECT, related_name="products")
    # The products that it is composed of.
    members = models.ManyToManyField("self", symmetrical=False, related_name="composites", blank=True)
    # Whether the warehouse, when last looked at, was no longer as the latest signature has it.
    drifted = models.BooleanField(default=False)
