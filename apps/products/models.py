from django.db import models

from apps.ontology.models import Ontology
from apps.trust.models import Signable


class Product(Signable):
    kind = "product"

    ontology = models.ForeignKey(Ontology, models.PROTECT, related_name="products")
