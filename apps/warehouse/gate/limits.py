"""Bounds on the work of checking a statement."""

MAX_CHARACTERS = 100_000
# Of brackets. Each level takes the parser some twenty of Python's thousand frames.
MAX_DEPTH = 32
# How many times over the parser may go back and read a statement's tokens again.
MAX_REREADS = 10
# In one FROM. Each column is looked for in all of them.
MAX_SOURCES = 64
