"""Opens PostgreSQL, whose libraries are an extra."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from uhpkit._store.database import StoreError

if TYPE_CHECKING:
    from uhpkit._store.postgres.database import Postgres


@asynccontextmanager
async def postgres(
    url: str, *, retry_on_outage: bool = False
) -> AsyncIterator["Postgres"]:
    """Connect to a database and migrate it, or say that the extra is missing."""
    if not all(map(find_spec, ("psycopg", "procrastinate"))):
        raise StoreError(
            'PostgreSQL needs an extra: in uhpkit, pip install ".[postgres]"'
        )
    from uhpkit._store.postgres.database import Postgres

    database = await asyncio.to_thread(Postgres, url, retry_on_outage=retry_on_outage)
    try:
        yield database
    finally:
        await database.close()
