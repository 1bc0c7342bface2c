"""Counts the personal data in texts with datafog-core."""

from datafog_core import scan

from benchmarks.peers.script import answer

answer(lambda request: request["text"], lambda text: len(scan(text)))
