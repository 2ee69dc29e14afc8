from contextlib import ExitStack

import pytest

from tests.support.cluster import Cluster
from tests.support.postgres import PostgresServer
from tests.support.servers import data_dir, starter, token
from tests.support.workers import working

__all__ = ["data_dir", "token"]


@pytest.fixture(scope="session")
def postgres():
    with PostgresServer("fsync=off") as server:
        yield server


@pytest.fixture
def database_url(postgres):
    return postgres.new_database()


@pytest.fixture
def cluster(tmp_path, database_url):
    with Cluster(tmp_path, database_url) as cluster:
        yield cluster


@pytest.fixture
def start(data_dir, database_url, monkeypatch):
    """As in the single server's tests, but a replica and a worker."""
    monkeypatch.setenv("UHPKIT_DATABASE", database_url)
    with ExitStack() as stack:
        yield starter(stack, data_dir, beside=working)


@pytest.fixture
def wire(start):
    return start()
