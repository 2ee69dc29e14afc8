"""A memory of the default principal's, a second caller, and a look into the store."""

import pytest

from tests.support.memories import Memory
from tests.support.stores import query_sqlite
from tests.support.wire import Wire


@pytest.fixture
def memory(wire):
    return Memory.create(wire)


@pytest.fixture
def guest(wire, token):
    with Wire(wire.base_url, token) as client:
        yield client


@pytest.fixture
def query(data_dir, database_url):
    if not database_url:
        return lambda statement: query_sqlite(data_dir, statement)
    from tests.support import postgres

    return lambda statement: postgres.query(database_url, statement)
