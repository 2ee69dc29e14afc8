"""A store on each database, for the tests of their common contract."""

import pytest

from tests.support.store_steps import BatchedPostgres
from uhpkit._store import principals
from uhpkit._store.postgres.database import Postgres
from uhpkit._store.sqlite import Sqlite


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(
    params=[
        "sqlite",
        pytest.param("postgres", marks=pytest.mark.cluster),
        pytest.param("batched", marks=pytest.mark.cluster),
    ]
)
def connect(request, tmp_path):
    """Opens the same database each time."""
    if request.param == "sqlite":
        return lambda: Sqlite(tmp_path / "store.sqlite3")
    url = request.getfixturevalue("postgres").new_database()
    return lambda: (Postgres if request.param == "postgres" else BatchedPostgres)(url)


@pytest.fixture
async def store(connect):
    database = connect()
    if isinstance(database, BatchedPostgres):
        await database.prepare()
    for principal in ("ann", "bob"):
        await database.write(principals.enrol, principal)
    yield database
    await database.close()
