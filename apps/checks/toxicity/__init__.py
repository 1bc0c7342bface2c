"""Finds abuse, slurs, threats and obscenity in English text, with no model."""

from apps.checks.toxicity.screen import REACH, find

__all__ = ["REACH", "find"]
