"""What stops a run. Work that failed is fast, so it must never become a figure."""


class Failure(Exception):
    pass


def require(condition: object, message: str) -> None:
    if not condition:
        raise Failure(message)
