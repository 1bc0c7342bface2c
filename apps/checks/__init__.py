"""Pure functions over text and rows: no Django, no I/O, no clock."""
