"""What needs a person: items, and what was done about each."""
