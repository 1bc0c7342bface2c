"""The sample company and the walk-through."""
