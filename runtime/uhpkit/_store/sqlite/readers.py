"""Runs large reads of a SQLite store on threads."""

import asyncio
import sqlite3
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from uhpkit._store.database import Sql, T
from uhpkit._store.sqlite.connections import connect
from uhpkit._util.threads import FairExecutor

_THREADS = 3


class Readers:
    """A few threads, each with a connection that holds a snapshot only during a step."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._threads = FairExecutor("read", share=_THREADS - 1, total=_THREADS)
        self._connections: dict[int, sqlite3.Connection] = {}
        self._reading: set[asyncio.Future[Any]] = set()
        self._entrance = asyncio.Lock()

    async def read(self, step: Callable[[Sql], T]) -> T:
        """Run a step that changes nothing."""
        async with self._entrance:
            loop = asyncio.get_running_loop()
            reading = loop.run_in_executor(self._threads, self._read, step)
            self._reading.add(reading)
            reading.add_done_callback(self._reading.discard)
        # The snapshot outlasts a caller that is cancelled.
        return await asyncio.shield(reading)

    def _read(self, step: Callable[[Sql], T]) -> T:
        thread = threading.get_ident()
        if thread not in self._connections:
            self._connections[thread] = connect(self._file)
        connection = self._connections[thread]
        connection.execute("BEGIN")
        try:
            return step(connection)
        finally:
            connection.rollback()

    @asynccontextmanager
    async def paused(self) -> AsyncIterator[None]:
        """Wait for the reads in hand, and start no other until the block ends."""
        async with self._entrance:
            if self._reading:
                await asyncio.wait(self._reading)
            yield

    async def close(self) -> None:
        async with self.paused():
            self._threads.shutdown()
            for connection in self._connections.values():
                connection.close()
