"""Agents: their profiles, their keys, and what has been granted to them."""
