"""Finds personal data and secrets in text. See docs/personal-data.md."""

from apps.checks.personal.screen import find

__all__ = ["find"]
