import pytest

from tests.actions.shop import Shop


@pytest.fixture(params=["sqlite", "postgresql"])
def new_shop(request, tmp_path, store):
    place = request.getfixturevalue("postgres") if request.param == "postgresql" else tmp_path
    return lambda more="": Shop(place, more)


@pytest.fixture
def shop(new_shop):
    return new_shop()
