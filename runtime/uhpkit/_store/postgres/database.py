"""PostgreSQL. Steps block, so each runs on a thread that has one connection.

All writes take one lock, and so follow each other as they do in SQLite: the same steps
are then right in both. The few that are too frequent for that are single statements.
"""

import asyncio
import logging
import os
import socket
import threading
from collections.abc import Awaitable, Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, Concatenate

import psycopg
from procrastinate.exceptions import ConnectorException
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from uhpkit._store.database import (
    FREQUENT_READS,
    Cursor,
    P,
    Sql,
    StorageFailed,
    StoreError,
    T,
)
from uhpkit._store.postgres import schema
from uhpkit._util import threads

log = logging.getLogger("uhpkit")

RETRY_SECONDS = 0.25
_READERS = 3
_WRITING = f"BEGIN; SELECT pg_advisory_xact_lock({int.from_bytes(b'uhpkit')})"
_READING = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
_CONNECTION_SETTINGS = (
    # A process that freezes while it holds the lock must not stop the others.
    "SET idle_in_transaction_session_timeout = '5s';"
    # Our statements go by keys, and a plan that was made for an empty table is kept.
    "SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;"
    "SET jit = off"
)
_DEFAULTS = {
    "application_name": "uhpkit",
    "connect_timeout": 3,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "tcp_user_timeout": 10_000,
}


def is_outage(error: BaseException) -> bool:
    """Say whether an error means that the database cannot be reached for now."""
    cause = error.__cause__ if isinstance(error, ConnectorException) else error
    # The last two come from a standby after a failover, and from the timeout above.
    return isinstance(
        cause,
        psycopg.OperationalError
        | psycopg.errors.ReadOnlySqlTransaction
        | psycopg.errors.IdleInTransactionSessionTimeout,
    )


@lru_cache(maxsize=512)
def _translated(statement: str) -> str:
    return statement.replace("?", "%s")


def _storable(values: Sequence[Any]) -> list[Any]:
    """Replace NUL, which text cannot hold here, so that an id with one is just unknown."""
    return [v.replace("\0", "\ufffd") if type(v) is str else v for v in values]


class _PostgresSql:
    """The `Sql` that steps get."""

    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self.connection = connection

    def execute(self, statement: str, parameters: Sequence[Any] = (), /) -> Cursor:
        return self.connection.execute(_translated(statement), _storable(parameters))

    def executemany(self, statement: str, rows: Iterable[Sequence[Any]], /) -> Cursor:
        cursor = self.connection.cursor()
        if values := list(map(_storable, rows)):
            cursor.executemany(_translated(statement), values)
        return cursor


def connection_of(sql: Sql) -> psycopg.Connection[Any]:
    """Return the driver's connection, for a step that runs only on PostgreSQL."""
    assert isinstance(sql, _PostgresSql)
    return sql.connection


class Postgres:
    """A `Database` that many processes share.

    With `retry_on_outage` it waits an outage out, so its steps must be safe to repeat.
    """

    def __init__(self, url: str, *, retry_on_outage: bool = False) -> None:
        self.retry_on_outage = retry_on_outage
        self.wait_seconds: float | None = None if retry_on_outage else 30
        self.failures = 0
        self._is_down = self._is_closing = False
        try:
            given = conninfo_to_dict(url) | {"client_encoding": "utf8"}
        except psycopg.Error:  # Its message would repeat the password.
            raise StoreError("the database's URL is not valid") from None
        self.conninfo = make_conninfo(**_DEFAULTS | given)  # type: ignore[arg-type]
        try:
            with self._connect() as connection:
                connection.execute(_WRITING)
                self.id = schema.migrate(connection)
        except psycopg.Error as error:
            raise StoreError(f"PostgreSQL: {_summary(error)}") from None
        self._connections: dict[int, psycopg.Connection[Any]] = {}
        self._async_connection: psycopg.AsyncConnection[Any] | None = None
        self._connecting = asyncio.Lock()
        self._readers = ThreadPoolExecutor(_READERS, "read")
        self._large_readers = threads.FairExecutor("read-large", share=1, total=2)
        self._writer = ThreadPoolExecutor(1, "write")

    def _connect(self) -> psycopg.Connection[Any]:
        connection = psycopg.connect(self.conninfo, autocommit=True)
        connection.execute(_CONNECTION_SETTINGS)
        return connection

    async def read(
        self, step: Callable[Concatenate[Sql, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        begin = None if step in FREQUENT_READS else _READING
        return await self._run(
            self._readers, begin, lambda sql: step(sql, *args, **kwargs)
        )

    async def read_large(
        self, step: Callable[Concatenate[Sql, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return await self._run(
            self._large_readers, _READING, lambda sql: step(sql, *args, **kwargs)
        )

    async def write(
        self, step: Callable[Concatenate[Sql, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return await self._run(
            self._writer, _WRITING, lambda sql: step(sql, *args, **kwargs)
        )

    write_large = write

    async def run_unlocked(
        self, step: Callable[Concatenate[Sql, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run a step of one statement that needs no lock, and is safe to repeat."""
        return await self._run(
            self._readers, None, lambda sql: step(sql, *args, **kwargs)
        )

    async def execute_async(self, statement: str, *values: object) -> list[Any]:
        """Run one statement without the lock or a thread, either of which would delay events."""
        return await self._with_retries(
            partial(self._send, _translated(statement), values)
        )

    async def _send(self, statement: str, values: Sequence[object]) -> list[Any]:
        is_reused = self._async_connection is not None
        try:
            async with self._connecting:
                if not self._async_connection or self._async_connection.closed:
                    is_reused = False
                    connect = psycopg.AsyncConnection.connect
                    self._async_connection = await connect(
                        self.conninfo, autocommit=True
                    )
                    await self._async_connection.execute(_CONNECTION_SETTINGS)
            return await (
                await self._async_connection.execute(statement, values)
            ).fetchall()
        except psycopg.Error as error:
            if not is_outage(error):
                raise
            if self._async_connection:
                await self._async_connection.close()
            if is_reused:
                return await self._send(statement, values)
            raise self._failure(_summary(error), may_be_stored=True) from None

    def _run(
        self, pool: ThreadPoolExecutor, begin: str | None, step: Callable[[Sql], T]
    ) -> Awaitable[T]:
        start = asyncio.get_running_loop().run_in_executor
        return self._with_retries(lambda: start(pool, self._attempt, begin, step))

    async def _with_retries(self, attempt: Callable[[], Awaitable[T]]) -> T:
        while True:
            try:
                async with asyncio.timeout(self.wait_seconds):
                    result = await attempt()
            except TimeoutError:
                raise self._failure("it does not answer", may_be_stored=True) from None
            except StorageFailed:
                if not self.retry_on_outage:
                    raise
                await asyncio.sleep(RETRY_SECONDS)
                continue
            if self._is_down:
                self._is_down = False
                log.warning("The database is back")
            return result

    def _attempt(self, begin: str | None, step: Callable[[Sql], T]) -> T:
        """Run a step on this thread's connection, in a transaction if `begin` opens one."""
        if self._is_closing:
            raise StorageFailed
        thread = threading.get_ident()
        connection = self._connections.pop(thread, None)
        is_reused = connection is not None
        is_committing = False
        try:
            connection = self._connections[thread] = connection or self._connect()
            if begin:
                connection.execute(begin, prepare=False)
            try:
                result = step(_PostgresSql(connection))
            except Exception as error:
                if begin and not is_outage(error):
                    connection.rollback()
                raise
            is_committing = begin is _WRITING
            connection.commit()
        except Exception as error:
            if not is_outage(error):
                raise
            if thread in self._connections:
                self._connections.pop(thread).close()
            # It may have died in an earlier outage.
            if is_reused and not is_committing:
                return self._attempt(begin, step)
            cause = _summary(error.__cause__ or error)
            raise self._failure(cause, may_be_stored=is_committing) from None
        return result

    def _failure(self, cause: str, *, may_be_stored: bool) -> StorageFailed:
        self.failures += 1
        if not self._is_down:
            self._is_down = True
            log.error("The database failed: %s", cause)
        return StorageFailed(may_be_stored=may_be_stored)

    async def checkpoint(self) -> None:
        """Leave it to autovacuum."""

    async def close(self) -> None:
        self.retry_on_outage = False
        self._is_closing = True
        pools = (self._readers, self._large_readers, self._writer)
        closing = asyncio.gather(*(threads.run_step(each.shutdown) for each in pools))
        await asyncio.wait([closing], timeout=1)
        while not closing.done():
            # A database that has frozen would hold the threads for ever.
            for connection in list(self._connections.values()):
                with (
                    suppress(OSError, psycopg.Error),
                    socket.socket(fileno=os.dup(connection.fileno())) as duplicate,
                ):
                    duplicate.shutdown(socket.SHUT_RDWR)
            await asyncio.wait([closing], timeout=1)
        if self._async_connection:
            await self._async_connection.close()
        for connection in self._connections.values():
            connection.close()


def _summary(error: BaseException) -> str:
    return str(error).partition("\n")[0]
