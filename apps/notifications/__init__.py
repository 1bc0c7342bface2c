"""Tells people and hosts that something has happened, by email and webhook."""
