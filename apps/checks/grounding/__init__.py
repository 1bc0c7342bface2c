"""Whether an answer keeps to its sources. See docs/grounding.md."""

from apps.checks.grounding.claims import claim_overlap
from apps.checks.grounding.scope import declared_scope
from apps.checks.grounding.use import source_use

__all__ = ["claim_overlap", "declared_scope", "source_use"]
