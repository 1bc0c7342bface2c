"""Lays tables and joins out, in pixels, with no I/O. A line runs from the many rows to the one."""
