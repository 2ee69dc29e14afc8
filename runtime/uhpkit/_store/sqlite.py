"""SQLite, with the writes of many tasks grouped into each commit.

It runs on the event loop. Steps take microseconds, and a thread would wait for the
interpreter lock after each statement.
"""

import asyncio
import logging
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, NamedTuple

from uhpkit._store import migrations
from uhpkit._store.database import FREQUENT_READS, P, Sql, StorageFailed, StoreError, T
from uhpkit._util.requirements import require_sqlite

log = logging.getLogger("uhpkit")

# After a commit of several writes, more are likely: waiting makes the next one larger.
_SECONDS_PER_WRITE = 0.001
_MAX_PAUSE_SECONDS = 0.005
_PRAGMAS = (
    "journal_mode = WAL",
    # A commit survives the death of the process. A power cut may lose the last ones.
    "synchronous = NORMAL",
    "secure_delete = ON",
    "cache_size = -8192",
    "wal_autocheckpoint = 4000",
)


class _Write(NamedTuple):
    run: Callable[[], Any]
    future: asyncio.Future[Any]


class Sqlite:
    """A `Database` in one file, for a server that is one process."""

    def __init__(self, file: Path) -> None:
        require_sqlite()
        self.failures = 0
        self._file = file
        self._readers = ThreadPoolExecutor(2, "read")
        self._waiting: list[_Write] = []
        self._next_commit = 0.0
        self._is_reading = False
        self._answers: dict[object, Any] = {}
        if not file.exists():
            file.touch(mode=0o600)
        self._connection = sqlite3.connect(file, isolation_level=None, timeout=10)
        try:
            migrations.refuse_newer(self._connection)
            for pragma in _PRAGMAS:
                self._connection.execute(f"PRAGMA {pragma}")
            with self._transaction():
                migrations.migrate(self._connection)
        except (sqlite3.Error, StoreError) as error:
            self._connection.close()
            raise StoreError(f"{file}: {error}") from None

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self._end_reading()
        self._connection.execute("BEGIN IMMEDIATE")
        try:
            yield
            self._connection.execute("COMMIT")
        finally:
            self._connection.rollback()

    def _end_reading(self) -> None:
        if self._is_reading:
            self._is_reading = False
            self._answers.clear()
            self._connection.rollback()

    async def read(
        self, step: Callable[Concatenate[Sql, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        try:
            if not self._is_reading:
                # The reads of one turn of the loop share a snapshot, and so its locks.
                self._connection.execute("BEGIN")
                self._is_reading = True
                asyncio.get_running_loop().call_soon(self._end_reading)
            if kwargs or step not in FREQUENT_READS:
                return step(self._connection, *args, **kwargs)
            key = (step, args)
            if key not in self._answers:
                self._answers[key] = step(self._connection, *args, **kwargs)
            answer: T = self._answers[key]
            return answer
        except sqlite3.OperationalError as error:
            raise self._failure(error) from error

    async def read_large(
        self, step: Callable[Concatenate[Sql, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        def run() -> T:
            with closing(sqlite3.connect(self._file, isolation_level=None)) as sql:
                sql.execute("BEGIN")
                return step(sql, *args, **kwargs)

        try:
            return await asyncio.get_running_loop().run_in_executor(self._readers, run)
        except sqlite3.OperationalError as error:
            raise self._failure(error) from error

    def write(
        self, step: Callable[Concatenate[Sql, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> asyncio.Future[T]:
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_later(max(self._next_commit - time.monotonic(), 0), self._flush)
        write = _Write(
            partial(step, self._connection, *args, **kwargs), loop.create_future()
        )
        self._waiting.append(write)
        return write.future

    def _flush(self) -> None:
        batch, self._waiting = self._waiting, []
        if batch:
            self._commit(batch)
            pause = min(len(batch) * _SECONDS_PER_WRITE, _MAX_PAUSE_SECONDS)
            self._next_commit = time.monotonic() + pause

    def _commit(self, batch: Sequence[_Write]) -> None:
        try:
            with self._transaction():
                outcomes = [self._attempt(write) for write in batch]
        except Exception as error:  # noqa: BLE001  # It is handed to the caller.
            if len(batch) > 1:
                # One step spoiled the batch; alone, each gets its own outcome.
                for write in batch:
                    self._commit([write])
                return
            is_storage = isinstance(error, sqlite3.OperationalError)
            outcomes = [self._failure(error) if is_storage else error]
        for (_, future), outcome in zip(batch, outcomes, strict=True):
            if future.cancelled():
                continue
            if isinstance(outcome, Exception):
                future.set_exception(outcome)
            else:
                future.set_result(outcome)

    def _attempt(self, write: _Write) -> object:
        """Run a step within a batch, and return its result or its refusal."""
        changes = self._connection.total_changes
        try:
            return write.run()
        except Exception as error:
            # A refusal made before any change leaves the rest of the batch sound.
            is_refusal = not isinstance(error, sqlite3.Error)
            if is_refusal and self._connection.total_changes == changes:
                return error
            raise

    async def checkpoint(self) -> None:
        self._end_reading()
        try:
            self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        except sqlite3.OperationalError as error:
            log.warning("The write-ahead log could not be emptied: %s", error)

    async def close(self) -> None:
        self._flush()
        self._end_reading()
        self._connection.close()

    def _failure(self, error: Exception) -> StorageFailed:
        log.error("The database failed: %s", error)
        self.failures += 1
        return StorageFailed()
