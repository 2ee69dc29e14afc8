"""Reads the ledger of a store, whether or not its server runs."""

import asyncio
from contextlib import AbstractAsyncContextManager

from uhpkit._settings import Settings
from uhpkit._store import ledger, opening
from uhpkit._store.database import Database, StoreError
from uhpkit._store.folder import DataFolder

COLUMNS = ledger.DailyUsage._fields


def report(
    settings: Settings, principal: str | None, since: str | None, until: str | None
) -> list[ledger.DailyUsage]:
    """Return what a principal, or everyone, used on each day from `since` to `until`."""

    async def read() -> list[ledger.DailyUsage]:
        async with _store(settings) as database:
            return await database.read_large(ledger.report, principal, since, until)

    return asyncio.run(read())


def _store(settings: Settings) -> AbstractAsyncContextManager[Database]:
    if settings.database:
        return opening.postgres(settings.database)
    folder = DataFolder(settings.data_dir)
    if folder.cluster_id():  # Its own ledger ended on the day of the move.
        raise StoreError(
            f"{folder.root} belongs to a PostgreSQL store; pass --database"
        )
    folder.require_store()
    return folder.database_beside_server()
