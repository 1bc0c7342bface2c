"""Finds personal data and secrets in text. See docs/personal-data.md."""

from apps.checks.personal.partial import cut_short, lead_in, unfinished
from apps.checks.personal.screen import find

__all__ = ["cut_short", "find", "lead_in", "unfinished"]
