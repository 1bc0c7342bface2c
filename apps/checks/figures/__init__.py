"""Trace each number in an answer to the cells that it rests on. See docs/figures.md."""

from apps.checks.figures.figure import Figure, FigureClass, Operation, Origin
from apps.checks.figures.tracing import trace

__all__ = ["Figure", "FigureClass", "Operation", "Origin", "trace"]
