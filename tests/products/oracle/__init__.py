"""Answers a request row by row, in plain Python, from the documented rules. It shares no code with the compiler."""
