"""What stops a run. Work that failed is fast, so it must never become a figure."""

import click


class Failure(Exception):
    def for_the_terminal(self) -> click.ClickException:
        return click.ClickException("\n".join([str(self), *getattr(self, "__notes__", [])]))


def require(condition: object, message: str) -> None:
    if not condition:
        raise Failure(message)
