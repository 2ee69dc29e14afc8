import pytest

from tests.support.pages import visitor


@pytest.fixture
def anyone(wire):
    with visitor(wire.base_url) as client:
        yield client
