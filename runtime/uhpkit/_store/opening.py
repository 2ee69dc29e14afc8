"""Opens PostgreSQL, whose libraries are an extra."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from uhpkit._store.database import StoreError

if TYPE_CHECKING:
    from uhpkit._store.postgres import Postgres


@asynccontextmanager
async def postgres(url: str, *, is_patient: bool = False) -> AsyncIterator["Postgres"]:
    if not all(map(find_spec, ("psycopg", "procrastinate"))):
        raise StoreError(
            'PostgreSQL needs an extra: in uhpkit, pip install ".[postgres]"'
        )
    from uhpkit._store.postgres import Postgres

    database = await asyncio.to_thread(Postgres, url, is_patient=is_patient)
    try:
        yield database
    finally:
        await database.close()
