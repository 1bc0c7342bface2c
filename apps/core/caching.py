"""A cache for what is too large to keep in more than one version."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)
Version = TypeVar("Version")
Result = TypeVar("Result")


def latest_only(function: Callable[[Key, Version], Result]) -> Callable[[Key, Version], Result]:
    """Keeps, for each key, the result for the version that was last asked for."""
    kept: dict[Key, tuple[Version, Result]] = {}

    @wraps(function)
    def cached(key: Key, version: Version) -> Result:
        if not (found := kept.get(key)) or found[0] != version:
            found = kept[key] = version, function(key, version)
        return found[1]

    return cached
