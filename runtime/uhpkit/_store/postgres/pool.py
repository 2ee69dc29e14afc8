"""Lends connections to the threads that run steps."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import psycopg

from uhpkit._store.postgres import connections

_IDLE_SECONDS = 5


class _Idle(NamedTuple):
    connection: psycopg.Connection[Any]
    since: float


class ConnectionPool:
    """Holds as many connections as steps have lately needed at once.

    The driver's own pool would make a caller wait out an outage, which we report at once.
    """

    def __init__(self, conninfo: str) -> None:
        self._conninfo = conninfo
        self._idle: deque[_Idle] = deque()
        self._lent: set[psycopg.Connection[Any]] = set()
        self._lock = threading.Lock()

    @contextmanager
    def connection(self) -> Iterator[psycopg.Connection[Any]]:
        """Lend a connection, and roll back whatever is left uncommitted on it."""
        connection = self._take_idle() or psycopg.connect(
            self._conninfo, **connections.OPTIONS
        )
        self._lent.add(connection)
        try:
            yield connection
        except psycopg.errors.ReadOnlySqlTransaction:
            connection.close()  # Its server is no longer the primary.
            raise
        finally:
            with suppress(psycopg.Error):
                connection.rollback()
            self._lent.remove(connection)
            with self._lock:
                self._idle.append(_Idle(connection, time.monotonic()))

    def _take_idle(self) -> psycopg.Connection[Any] | None:
        with self._lock:
            stale = time.monotonic() - _IDLE_SECONDS
            while len(self._idle) > 1 and self._idle[0].since < stale:
                self._idle.popleft().connection.close()
            while self._idle:
                connection = self._idle.pop().connection
                if connections.is_usable(connection):
                    return connection
                connection.close()
        return None

    def sever(self) -> None:
        """Make the steps that are waiting for the database fail."""
        for connection in list(self._lent):
            connections.sever(connection)

    def close(self) -> None:
        """Close the connections, all of which must have come back."""
        while self._idle:
            self._idle.pop().connection.close()
