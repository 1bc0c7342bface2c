"""Finds links and images that could carry data out. See docs/links.md."""

from apps.checks.links.screen import find, unfinished

__all__ = ["find", "unfinished"]
