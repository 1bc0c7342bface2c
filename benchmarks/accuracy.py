"""Scores the personal-data screen and Presidio on labelled text."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click

from apps.checks.personal import find
from benchmarks.failure import Failure
from benchmarks.peers.environments import VERSIONS
from benchmarks.peers.remote import running
from benchmarks.report import aligned

# A finding that is wider than the value by more than this has not located it.
SLACK = 40
# Presidio's default keeps every result. The others trade recall for precision.
THRESHOLDS = (0, 0.4, 0.5)

Case = dict[str, Any]


class Span(NamedTuple):
    category: str
    start: int
    end: int

    def touches(self, start: int, end: int) -> bool:
        return self.start < end and start < self.end

    def locates(self, value: "Span") -> bool:
        is_tight = self.end - self.start <= value.end - value.start + SLACK
        return self.category == value.category and self.touches(value.start, value.end) and is_tight


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    """Print precision and recall for each outbound*.jsonl under FOLDER. A line is a case: `text`, `spans` (each with
    `type`, `start` and `end`), and optionally `ignore`, the spans in which a finding counts neither way."""
    if not (files := sorted(folder.rglob("outbound*.jsonl"))):
        raise click.ClickException(f"There is no outbound*.jsonl under {folder}.")
    lines = [("Set", "Cases", "Screen", "Precision", "Recall", "Recall without keys")]
    try:
        with tempfile.TemporaryDirectory() as home, running("Presidio", Path(home), READ_CONTEXT="1") as presidio:
            for file in files:
                cases = [json.loads(line) for line in file.read_bytes().splitlines()]
                for screen, found in _findings(cases, presidio.time(cases).results).items():
                    lines.append((file.stem, str(len(cases)), screen, *_scores(cases, found)))
    except Failure as failure:
        raise failure.for_the_terminal() from None
    click.echo(aligned(lines))


def _findings(cases: Sequence[Case], theirs: Sequence[Any]) -> dict[str, list[list[Span]]]:
    found = {"Assay": [[Span(each.category, each.start, each.end) for each in find(case["text"])] for case in cases]}
    for least in THRESHOLDS:
        name = f"Presidio {VERSIONS['Presidio']}, scores from {least}"
        found[name] = [[Span(*span) for *span, score in results if score >= least] for results in theirs]
    return found


def _scores(cases: Sequence[Case], findings: Sequence[Sequence[Span]]) -> list[str]:
    right: list[bool] = []
    caught: list[tuple[str, bool]] = []
    for case, found in zip(cases, findings, strict=True):
        values = [Span(each["type"], each["start"], each["end"]) for each in case["spans"]]
        caught += [(value.category, any(span.locates(value) for span in found)) for value in values]
        for span in found:
            is_right = any(map(span.locates, values))
            if is_right or not any(span.touches(each["start"], each["end"]) for each in case.get("ignore", ())):
                right.append(is_right)
    shares = (right, [hit for _, hit in caught], [hit for category, hit in caught if category != "key"])
    return [f"{sum(each) / len(each):.3f}" if each else "" for each in shares]


if __name__ == "__main__":
    main(prog_name="python -m benchmarks.accuracy")
