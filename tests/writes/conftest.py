import pytest

from tests.actions.shop import Shop
from tests.writes.desk import Desk


@pytest.fixture(params=["sqlite", "postgresql"])
def place(request, tmp_path):
    """Where a shop is made. A test that uses this runs on each engine."""
    return request.getfixturevalue("postgres") if request.param == "postgresql" else tmp_path


@pytest.fixture
def new_desk(people, place):
    return lambda more="", **action: Desk(people, Shop(place, more), **action)


@pytest.fixture
def desk(people, tmp_path):
    """For what no engine bears on."""
    return Desk(people, Shop(tmp_path))
