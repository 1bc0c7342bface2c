from tests.writes.conftest import desk

__all__ = ["desk"]
