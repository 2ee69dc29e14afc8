"""A connection on the event loop, for whole transactions that are one message each."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Any

import psycopg

from uhpkit._store.database import StorageFailed
from uhpkit._store.postgres import connections
from uhpkit._store.postgres.outages import MAX_CONFLICTS, Outages
from uhpkit._store.postgres.statements import BEGIN, Result, Statement


class AsyncConnection:
    """Runs one transaction at a time, and connects again when it must.

    Many callers may wait behind a transaction, so it must not wait for a step's locks.
    """

    def __init__(self, conninfo: str, outages: Outages) -> None:
        self._conninfo = conninfo
        self._outages = outages
        self._connection: psycopg.AsyncConnection[Any] | None = None
        self._turn = asyncio.Lock()
        self._is_closed = False

    async def run(self, *statements: Statement) -> list[Result]:
        """Run statements as one transaction, and return the result of each."""
        async with self._turn:
            return await self._outages.run(partial(self._attempt, statements))

    async def _attempt(self, statements: Sequence[Statement]) -> list[Result]:
        if self._is_closed:
            raise StorageFailed
        is_sent = False
        try:
            connection = await self._connected()
            is_sent = True
            for _ in range(MAX_CONFLICTS):
                try:
                    return await self._send(connection, statements)
                except psycopg.Error as error:
                    if not connections.is_conflict(error):
                        raise
            raise self._outages.failure("it is too busy", may_be_stored=False)
        except psycopg.Error as error:
            if not connections.is_outage(error):
                raise
            await self._disconnect()
            cause = connections.summary(error)
            raise self._outages.failure(cause, may_be_stored=is_sent) from None

    async def _connected(self) -> psycopg.AsyncConnection[Any]:
        if not (self._connection and connections.is_usable(self._connection)):
            await self._disconnect()
            self._connection = await psycopg.AsyncConnection.connect(
                self._conninfo, **connections.OPTIONS
            )
        return self._connection

    async def _send(
        self, connection: psycopg.AsyncConnection[Any], statements: Sequence[Statement]
    ) -> list[Result]:
        cursor = psycopg.AsyncClientCursor(connection)
        quoted = [each.quoted(cursor) for each in statements]
        # Not a timeout, on which the driver would wait for the database to cancel.
        seconds, loop = self._outages.answer_seconds, asyncio.get_running_loop()
        timer = seconds and loop.call_later(seconds, connections.sever, connection)
        try:
            await cursor.execute(";".join([BEGIN, *quoted, "COMMIT"]))
        except psycopg.Error:
            if not connection.closed:
                await connection.rollback()
            raise
        finally:
            if timer:
                timer.cancel()
        results = []
        for _ in statements:
            cursor.nextset()
            rows = await cursor.fetchall() if cursor.rownumber is not None else []
            results.append(Result(rows, cursor.rowcount))
        return results

    async def _disconnect(self) -> None:
        if self._connection:
            await self._connection.close()

    async def close(self) -> None:
        """Close it for good. A transaction that is on its way fails."""
        self._is_closed = True
        if self._connection and self._turn.locked():
            connections.sever(self._connection)  # Its sender then disconnects.
        else:
            await self._disconnect()
