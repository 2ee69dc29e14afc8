import asyncio
import threading
from contextlib import ExitStack, contextmanager

import pytest

from tests.runtime.conftest import data_dir, starter, token
from tests.support.cluster import Cluster
from tests.support.postgres import PostgresServer
from tests.support.serving import wait_for
from uhpkit import _settings
from uhpkit._cluster.worker import Worker
from uhpkit._server import bases
from uhpkit._server.preparation import preparer
from uhpkit._store import opening
from uhpkit._store.folder import DataFolder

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


@contextmanager
def working(harnesses, given):
    """A worker on a thread, which can run a test's own functions."""
    settings, started, stop = _settings.load(None, given), [], threading.Event()

    async def work():
        async with opening.postgres(settings.database, is_patient=True) as database:
            prepare = preparer(bases.gather(harnesses, settings), settings)
            worker = Worker(database, DataFolder(settings.data_dir), settings, prepare)
            started.append(await worker.start())
            await asyncio.to_thread(stop.wait)
            await worker.close()

    thread = threading.Thread(
        target=lambda: asyncio.new_event_loop().run_until_complete(work())
    )
    thread.start()
    try:
        wait_for(lambda: started)
        yield
    finally:
        stop.set()
        thread.join()


@pytest.fixture
def start(data_dir, database_url, monkeypatch):
    """As in the single server's tests, but a replica and a worker."""
    monkeypatch.setenv("UHPKIT_DATABASE", database_url)
    with ExitStack() as stack:
        yield starter(stack, data_dir, beside=working)


@pytest.fixture
def wire(start):
    return start()
