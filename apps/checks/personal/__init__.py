"""Finds and masks personal data and secrets in text. See docs/personal-data.md."""

from apps.checks.personal.findings import Category, Finding, mask, placeholder
from apps.checks.personal.screen import find

__all__ = ["Category", "Finding", "find", "mask", "placeholder"]
