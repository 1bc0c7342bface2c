"""The one way that Assay says no."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

Path = tuple[str | int, ...]


class Refusal(Exception):
    """Says what went wrong, why, and the fix. `path` leads to the offending value in the input."""

    def __init__(
        self, code: str, message: str, *, status: int = 400, suggestions: Iterable[str] = (), path: Path = ()
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.status = status
        self.suggestions = list(suggestions)
        self.path = path


@contextmanager
def at(*path: str | int) -> Iterator[None]:
    """Places any refusal raised inside under `path`."""
    try:
        yield
    except Refusal as refusal:
        refusal.path = (*path, *refusal.path)
        raise


def shown(value: object) -> str:
    """A value from outside, made short and printable enough to quote in a message."""
    text = repr(value)
    return text if len(text) <= 80 else f"{text[:77]}..."


def nearest(name: str, known: Iterable[str]) -> list[str]:
    """The known names that `name` was most likely meant to be, or a sample of them if none is close."""
    names = sorted(known)
    wanted = name[:200].casefold()
    folded = {each.casefold(): each for each in names}
    qualified = [each for each in names if each.casefold().endswith(f".{wanted}")]
    return (qualified or [folded[match] for match in get_close_matches(wanted, folded)] or names)[:10]


def unknown(what: str, name: str, known: Iterable[str], *, code: str = "unknown_name", status: int = 400) -> Refusal:
    suggestions = nearest(name, known)
    fix = f"Did you mean {' or '.join(suggestions)}?" if suggestions else "There are none yet."
    return Refusal(code, f"There is no {what} named {shown(name)}. {fix}", status=status, suggestions=suggestions)
