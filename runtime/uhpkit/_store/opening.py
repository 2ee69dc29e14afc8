"""Opens PostgreSQL, whose libraries are an extra."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING

from uhpkit._store.database import StoreError
from uhpkit._util import threads

if TYPE_CHECKING:
    from uhpkit._store.postgres.database import Postgres


@asynccontextmanager
async def postgres(
    url: str, direct_url: str | None = None, *, retry_on_outage: bool = False
) -> AsyncIterator["Postgres"]:
    """Connect to a database and migrate it, or say that the extra is missing."""
    if not all(map(find_spec, ("psycopg", "procrastinate"))):
        raise StoreError(
            'PostgreSQL needs an extra: in uhpkit, pip install ".[postgres]"'
        )
    from uhpkit._store.postgres.database import Postgres

    database = await threads.run_step(
        partial(Postgres, url, direct_url, retry_on_outage=retry_on_outage)
    )
    try:
        yield database
    finally:
        await database.close()
