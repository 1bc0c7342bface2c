"""Measures Assay against its speed goals, beside its peers: `python -m benchmarks --help`."""
