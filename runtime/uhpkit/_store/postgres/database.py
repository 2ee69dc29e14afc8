"""PostgreSQL. Steps block, so each runs on a thread.

Writes run side by side, and wait only for the locks that their steps name. What nearly every
task needs is no step of its own: it goes in batches, on connections of the event loop.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Any, Concatenate

import psycopg

from uhpkit._store.database import FREQUENT_READS, P, Sql, StorageFailed, StoreError, T
from uhpkit._store.postgres import connections, notifications, schema
from uhpkit._store.postgres.async_connection import AsyncConnection
from uhpkit._store.postgres.outages import MAX_CONFLICTS, Outages
from uhpkit._store.postgres.pool import ConnectionPool
from uhpkit._store.postgres.shared_reads import SharedReads
from uhpkit._store.postgres.transactions import READING, WRITING, Transaction
from uhpkit._util import threads
from uhpkit._util.threads import FairExecutor


class Postgres:
    """A `Database` that many processes share.

    With `retry_on_outage` it waits an outage out, so its steps must be safe to repeat.
    `direct_url` is for notifications, if `url` leads to a pooler.
    """

    def __init__(
        self, url: str, direct_url: str | None = None, *, retry_on_outage: bool = False
    ) -> None:
        self.outages = Outages(are_waited_out=retry_on_outage)
        self._is_closing = False
        self._conninfo = connections.conninfo_of(url)
        self._direct_conninfo = connections.conninfo_of(direct_url or url)
        try:
            with psycopg.connect(self._conninfo, **connections.OPTIONS) as connection:
                self.id, self.queue_schema = schema.migrate(connection)
        except psycopg.Error as error:
            raise StoreError(f"PostgreSQL: {connections.summary(error)}") from None
        self._pool = ConnectionPool(self._conninfo)
        self._async_connections: list[AsyncConnection] = []
        self._shared_reads = SharedReads(self.new_connection())
        # No principal can take every thread of a kind, even if it waits for a lock.
        self._readers = FairExecutor("read", share=2, total=3)
        self._large_readers = FairExecutor("read-large", share=1, total=2)
        self._writers = FairExecutor("write", share=3, total=5)
        self._large_writers = FairExecutor("write-large", share=1, total=2)

    @property
    def failures(self) -> int:
        return self.outages.failures

    def new_connection(self) -> AsyncConnection:
        """Return a connection for the event loop, which is closed with the others."""
        self._async_connections.append(AsyncConnection(self._conninfo, self.outages))
        return self._async_connections[-1]

    async def check_notifications(self) -> None:
        """Refuse to go on unless `listen` works."""
        await threads.run_step(
            notifications.check_delivery, self._conninfo, self._direct_conninfo
        )

    def listen(self, channel: str) -> AsyncIterator[str]:
        """Yield the payloads of a channel's notifications."""
        return notifications.listen(self._direct_conninfo, channel)

    def read(
        self, step: Callable[Concatenate[Sql, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> Awaitable[T]:
        if step in FREQUENT_READS:
            return self._shared_reads.run(lambda sql: step(sql, *args, **kwargs))
        return self._run(self._readers, READING, lambda sql: step(sql, *args, **kwargs))

    def read_large(
        self, step: Callable[Concatenate[Sql, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> Awaitable[T]:
        return self._run(
            self._large_readers, READING, lambda sql: step(sql, *args, **kwargs)
        )

    def write(
        self, step: Callable[Concatenate[Sql, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> Awaitable[T]:
        return self._run(self._writers, WRITING, lambda sql: step(sql, *args, **kwargs))

    def write_large(
        self, step: Callable[Concatenate[Sql, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> Awaitable[T]:
        return self._run(
            self._large_writers, WRITING, lambda sql: step(sql, *args, **kwargs)
        )

    async def execute(self, statement: str, *values: object) -> list[Any]:
        """Run and commit one statement in one round trip, and return its rows."""
        cursor = await self.write(lambda sql: sql.execute(statement, values))
        return cursor.fetchall()

    async def _run(
        self, executor: FairExecutor, opening: Sequence[str], step: Callable[[Sql], T]
    ) -> T:
        async def attempt() -> T:
            start = asyncio.get_running_loop().run_in_executor
            try:
                async with asyncio.timeout(self.outages.answer_seconds):
                    return await start(executor, self._run_on_thread, opening, step)
            except TimeoutError:
                cause = "it does not answer"
                raise self.outages.failure(cause, may_be_stored=True) from None

        return await self.outages.run(attempt)

    def _run_on_thread(self, opening: Sequence[str], step: Callable[[Sql], T]) -> T:
        """Run a step in a transaction, and again whenever it loses to another."""
        for _ in range(MAX_CONFLICTS):
            if self._is_closing:
                raise StorageFailed
            is_committing = False
            try:
                with self._pool.connection() as connection:
                    transaction = Transaction(connection, opening)
                    result = step(transaction)
                    is_committing = opening is WRITING
                    transaction.commit()
                    return result
            except psycopg.Error as error:
                if not connections.is_outage(error):
                    raise
                if not connections.is_conflict(error):
                    raise self.outages.failure(
                        connections.summary(error), may_be_stored=is_committing
                    ) from None
        raise self.outages.failure("it is too busy", may_be_stored=False)

    async def checkpoint(self, *, vacuums: bool = False) -> None:
        """Leave it to autovacuum."""

    async def close(self) -> None:
        self.outages.are_waited_out = False
        self._is_closing = True
        executors = (
            self._readers,
            self._large_readers,
            self._writers,
            self._large_writers,
        )
        closing = asyncio.gather(
            *(threads.run_step(each.shutdown) for each in executors)
        )
        await asyncio.wait([closing], timeout=1)
        while not closing.done():
            # A database that has frozen would hold the threads for ever.
            self._pool.sever()
            await asyncio.wait([closing], timeout=1)
        for each in self._async_connections:
            await each.close()
        self._pool.close()
