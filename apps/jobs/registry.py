"""The registry of jobs. An app imports the module that declares its own when it is ready."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, get_type_hints

from apps.core.inputs import Input
from apps.core.principal import Principal

# How much is done, of how much, and what is being done now. It does no I/O, so any loop or thread may call it.
Progress = Callable[[int, int, str], None]
Work = Callable[[Principal, Any, Progress], object]
Function = TypeVar("Function", bound=Work)


@dataclass(frozen=True)
class Declared:
    work: Work
    input: type[Input]


JOBS: dict[str, Declared] = {}


def job(function: Function) -> Function:
    """Declares a job under its function's name. It must be safe to run again, since its worker may die half-way."""
    if function.__name__ in JOBS:
        raise ValueError(f"Two jobs are named {function.__name__}.")
    _, given, *_ = get_type_hints(function).values()
    JOBS[function.__name__] = Declared(function, given)
    return function
