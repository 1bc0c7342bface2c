from django.db import models

from apps.actions.models import Action
from apps.ontology.models import Ontology
from apps.products.models import Product
from apps.trust.models import Signable


class Agent(Signable):
    kind = "agent"

    # Grants are in no digest: a signature grants nothing, and a grant moves no signature.
    products = models.ManyToManyField(Product, related_name="agents", blank=True)
    actions = models.ManyToManyField(Action, related_name="agents", blank=True)
    # The ontologies on which it may write its own SELECT.
    sql = models.ManyToManyField(Ontology, related_name="sql_agents", blank=True)
