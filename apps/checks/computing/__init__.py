"""Exact arithmetic on results. See docs/compute.md."""

from apps.checks.computing.frame import Field, Frame
from apps.checks.computing.operations import work_out
from apps.checks.computing.request import Computation

__all__ = ["Computation", "Field", "Frame", "work_out"]
