"""Finds instructions that were planted in a text for the model that reads it."""

from apps.checks.injection.passages import find

__all__ = ["find"]
