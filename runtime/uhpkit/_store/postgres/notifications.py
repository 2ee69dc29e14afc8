"""Listens for notifications, on a connection that no pooler shares out."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import suppress

import psycopg
from psycopg.sql import SQL, Identifier

from uhpkit._store.database import StoreError
from uhpkit._store.postgres import connections
from uhpkit._store.postgres.outages import RETRY_SECONDS

_CHECK_SECONDS = 3


async def listen(conninfo: str, channel: str) -> AsyncIterator[str]:
    """Yield each notification's payload for ever. Any that come during an outage are lost."""
    while True:
        with suppress(psycopg.Error):
            async with await psycopg.AsyncConnection.connect(
                conninfo, **connections.OPTIONS
            ) as connection:
                await connection.execute(SQL("LISTEN {}").format(Identifier(channel)))
                async for notification in connection.notifies():
                    yield notification.payload
        await asyncio.sleep(RETRY_SECONDS)


def check_delivery(sender: str, listener: str) -> None:
    """Refuse a pair of connection strings unless the second hears what the first sends."""
    channel = f"uhpkit_check_{secrets.token_hex(8)}"
    try:
        with (
            psycopg.connect(listener, **connections.OPTIONS) as listening,
            psycopg.connect(sender, **connections.OPTIONS) as sending,
        ):
            listening.execute(f"LISTEN {channel}")
            sending.execute(f"NOTIFY {channel}")
            heard = list(listening.notifies(timeout=_CHECK_SECONDS, stop_after=1))
            listening.execute(f"UNLISTEN {channel}")
    except psycopg.Error as error:
        raise StoreError(f"PostgreSQL: {connections.summary(error)}") from None
    if not heard:
        raise StoreError(
            "LISTEN gets no notifications, as happens behind a pooler in transaction "
            "mode; set direct_database, or UHPKIT_DIRECT_DATABASE, to a URL that reaches "
            "the same database directly"
        )
