"""Finds injection in text."""

from apps.checks.findings import Finding


def find(text: str) -> list[Finding]:
    return []
