"""Runs large reads of a SQLite store on threads."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from uhpkit._store.database import Sql, T
from uhpkit._store.sqlite.connections import Connection, connect
from uhpkit._util.threads import FairExecutor


class Readers:
    """A few threads, each with a connection that holds a snapshot only during a step."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._threads = FairExecutor("read", share=2, total=6)
        self._connections: dict[int, Connection] = {}
        self._reading = 0
        self._is_paused = False
        self._changed = threading.Condition()

    def read(self, step: Callable[[Sql], T]) -> asyncio.Future[T]:
        """Run a step that changes nothing."""
        loop = asyncio.get_running_loop()
        return loop.run_in_executor(self._threads, self._read, step)

    def _read(self, step: Callable[[Sql], T]) -> T:
        thread = threading.get_ident()
        if thread not in self._connections:
            self._connections[thread] = connect(self._file)
        connection = self._connections[thread]
        with self._changed:
            self._changed.wait_for(lambda: not self._is_paused)
            self._reading += 1
        try:
            connection.execute("BEGIN")
            return step(connection)
        finally:
            connection.rollback()
            with self._changed:
                self._reading -= 1

    @asynccontextmanager
    async def paused(self) -> AsyncIterator[None]:
        """Wait for the reads in hand, and start no other until the block ends."""
        with self._changed:
            self._is_paused = True
        try:
            while self._reading:
                await asyncio.sleep(0.005)
            yield
        finally:
            with self._changed:
                self._is_paused = False
                self._changed.notify_all()

    def close(self) -> None:
        self._threads.shutdown()
        for connection in self._connections.values():
            connection.close()
