"""Apache Ossie, the interchange format for semantic models."""

from apps.ontology.ossie.exporting import to_ossie
from apps.ontology.ossie.importing import from_ossie

__all__ = ["from_ossie", "to_ossie"]
