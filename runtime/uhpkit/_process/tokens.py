"""Makes, lists and revokes the tokens in a store, whether or not its server runs."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from typing import TypeVar

from uhpkit._http.authentication import names
from uhpkit._settings import Settings
from uhpkit._store import opening, tokens
from uhpkit._store.database import Database, Sql, StoreError
from uhpkit._store.folder import DataFolder
from uhpkit._store.tokens import Token, TokenOptions
from uhpkit_api.errors import ArgumentError

__all__ = ["Token", "TokenOptions", "create", "every", "revoke"]

T = TypeVar("T")


def create(settings: Settings, principal: str, options: TokenOptions) -> str:
    """Return a new token for a principal. The store is made if there is none."""
    if principal.startswith(names.AGENT_PREFIX):
        raise ArgumentError(f"names that start with {names.AGENT_PREFIX} are agents'")
    return _write(
        settings, lambda sql: tokens.create(sql, principal, options), may_create=True
    )


def every(settings: Settings) -> list[Token]:
    """Return what is kept of each token, oldest first."""
    return _write(settings, tokens.every, is_read_only=True)


def revoke(settings: Settings, which: str) -> int:
    """Revoke a token, given itself or its id, or all of a principal's; and count them."""
    return _write(settings, lambda sql: tokens.revoke(sql, which))


def _write(
    settings: Settings,
    step: Callable[[Sql], T],
    *,
    may_create: bool = False,
    is_read_only: bool = False,
) -> T:
    async def run(store: AbstractAsyncContextManager[Database]) -> T:
        async with store as database:
            return await database.write(step)

    if settings.database:
        return asyncio.run(run(opening.postgres(settings.database)))
    folder = DataFolder(settings.data_dir)
    if folder.cluster_id() and not is_read_only:
        raise StoreError(
            f"{folder.root} belongs to a PostgreSQL store; pass --database"
        )
    if not may_create:
        folder.require_store()
    return asyncio.run(run(folder.database_beside_server()))
