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

from uhpkit._store import postgres_schema
from uhpkit._store.database import REPEATED, P, Rows, Sql, StorageFailed, StoreError, T

log = logging.getLogger("uhpkit")

RETRY_SECONDS = 0.25
_READERS = 3
_WRITING = f"BEGIN; SELECT pg_advisory_xact_lock({int.from_bytes(b'uhpkit')})"
_READING = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
_SESSION = (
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
    """Text cannot hold NUL here. An id with one must still be merely unknown."""
    return [v.replace("\0", "\ufffd") if type(v) is str else v for v in values]


class Session:
    """The `Sql` that steps get."""

    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self.connection = connection

    def execute(self, statement: str, parameters: Sequence[Any] = (), /) -> Rows:
        return self.connection.execute(_translated(statement), _storable(parameters))

    def executemany(self, statement: str, rows: Iterable[Sequence[Any]], /) -> Rows:
        cursor = self.connection.cursor()
        if values := list(map(_storable, rows)):
            cursor.executemany(_translated(statement), values)
        return cursor


def connection_of(sql: Sql) -> psycopg.Connection[Any]:
    assert isinstance(sql, Session)
    return sql.connection


class Postgres:
    def __init__(self, url: str, *, is_patient: bool = False) -> None:
        """A patient one waits out an outage, so its steps must be safe to repeat."""
        self.is_patient = is_patient
        self.wait_seconds: float | None = None if is_patient else 30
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
                self.id = postgres_schema.migrate(connection)
        except psycopg.Error as error:
            raise StoreError(f"PostgreSQL: {_summary(error)}") from None
        self._connections: dict[int, psycopg.Connection[Any]] = {}
        self._express: psycopg.AsyncConnection[Any] | None = None
        self._connecting = asyncio.Lock()
        self._readers = ThreadPoolExecutor(_READERS, "read")
        self._writer = ThreadPoolExecutor(1, "write")

    def _connect(self) -> psycopg.Connection[Any]:
        connection = psycopg.connect(self.conninfo, autocommit=True)
        connection.execute(_SESSION)
        return connection

    async def read(
        self, step: Callable[Concatenate[Sql, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        opening = None if step in REPEATED else _READING
        return await self._run(
            self._readers, opening, lambda sql: step(sql, *args, **kwargs)
        )

    async def write(
        self, step: Callable[Concatenate[Sql, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return await self._run(
            self._writer, _WRITING, lambda sql: step(sql, *args, **kwargs)
        )

    async def alone(
        self, step: Callable[Concatenate[Sql, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run a step of one statement that needs no lock, and is safe to repeat."""
        return await self._run(
            self._readers, None, lambda sql: step(sql, *args, **kwargs)
        )

    async def express(self, statement: str, *values: object) -> list[Any]:
        """As `alone`, for the statements that carry events: a thread would delay them."""
        return await self._persist(partial(self._send, _translated(statement), values))

    async def _send(self, statement: str, values: Sequence[object]) -> list[Any]:
        is_reused = self._express is not None
        try:
            async with self._connecting:
                if not self._express or self._express.closed:
                    is_reused, connect = False, psycopg.AsyncConnection.connect
                    self._express = await connect(self.conninfo, autocommit=True)
                    await self._express.execute(_SESSION)
            return await (await self._express.execute(statement, values)).fetchall()
        except psycopg.Error as error:
            if not is_outage(error):
                raise
            if self._express:
                await self._express.close()
            if is_reused:
                return await self._send(statement, values)
            raise self._failure(_summary(error), may_be_stored=True) from None

    def _run(
        self, threads: ThreadPoolExecutor, opening: str | None, step: Callable[[Sql], T]
    ) -> Awaitable[T]:
        start = asyncio.get_running_loop().run_in_executor
        return self._persist(lambda: start(threads, self._attempt, opening, step))

    async def _persist(self, attempt: Callable[[], Awaitable[T]]) -> T:
        while True:
            try:
                async with asyncio.timeout(self.wait_seconds):
                    result = await attempt()
            except TimeoutError:
                raise self._failure("it does not answer", may_be_stored=True) from None
            except StorageFailed:
                if not self.is_patient:
                    raise
                await asyncio.sleep(RETRY_SECONDS)
                continue
            if self._is_down:
                self._is_down = False
                log.warning("The database is back")
            return result

    def _attempt(self, opening: str | None, step: Callable[[Sql], T]) -> T:
        if self._is_closing:
            raise StorageFailed
        connection = self._connections.pop(thread := threading.get_ident(), None)
        is_reused, is_committing = connection is not None, False
        try:
            connection = self._connections[thread] = connection or self._connect()
            if opening:
                connection.execute(opening, prepare=False)
            try:
                result = step(Session(connection))
            except Exception as error:
                if opening and not is_outage(error):
                    connection.rollback()
                raise
            is_committing = opening is _WRITING
            connection.commit()
        except Exception as error:
            if not is_outage(error):
                raise
            if broken := self._connections.pop(thread, None):
                broken.close()
            # It may have died in an earlier outage.
            if is_reused and not is_committing:
                return self._attempt(opening, step)
            cause = _summary(error.__cause__ or error)
            raise self._failure(cause, may_be_stored=is_committing) from None
        return result

    def _failure(self, cause: str, *, may_be_stored: bool) -> StorageFailed:
        self.failures += 1
        if not self._is_down:
            self._is_down = True
            log.error("The database failed: %s", cause)
        return StorageFailed(may_be_stored=may_be_stored)

    async def scrub(self) -> None:
        """Autovacuum does this."""

    async def close(self) -> None:
        self.is_patient, self._is_closing = False, True
        pools = (self._readers, self._writer)
        closing = asyncio.gather(*(asyncio.to_thread(each.shutdown) for each in pools))
        while (await asyncio.wait([closing], timeout=1))[1]:
            # A database that has frozen would hold the threads for ever.
            for connection in list(self._connections.values()):
                with (
                    suppress(OSError, psycopg.Error),
                    socket.socket(fileno=os.dup(connection.fileno())) as wire,
                ):
                    wire.shutdown(socket.SHUT_RDWR)
        if self._express:
            await self._express.close()
        for connection in self._connections.values():
            connection.close()


def _summary(error: BaseException) -> str:
    return str(error).partition("\n")[0]
