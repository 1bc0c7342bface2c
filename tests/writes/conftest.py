import pytest

from tests.actions.shop import Shop
from tests.writes.desk import Desk


@pytest.fixture(params=["sqlite", "postgresql"])
def new_desk(request, people, tmp_path):
    """A test that uses this runs on each engine."""
    place = request.getfixturevalue("postgres") if request.param == "postgresql" else tmp_path
    return lambda more="", **action: Desk(people, Shop(place, more), **action)


@pytest.fixture
def desk(people, tmp_path):
    """For what no engine bears on."""
    return Desk(people, Shop(tmp_path))
