"""Readings and their pages."""
