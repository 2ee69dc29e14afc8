"""SQLite, with the writes of many tasks grouped into each commit.

Steps run on the event loop. They take microseconds, and a thread would wait for the
interpreter lock after each statement. But the loop's connection refuses large values and
waits for no lock: a step that meets either is rolled back, and run again on a thread.
"""

import asyncio
import logging
import sqlite3
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, NamedTuple

from uhpkit._store import migrations
from uhpkit._store.database import (
    FREQUENT_READS,
    Essential,
    P,
    Sql,
    StorageFailed,
    StoreError,
    T,
)
from uhpkit._store.sqlite import connections
from uhpkit._store.sqlite.checkpoints import Checkpoints
from uhpkit._store.sqlite.readers import Readers
from uhpkit._store.sqlite.reserve import Reserve
from uhpkit._store.sqlite.writer import Writer
from uhpkit._util.requirements import require_sqlite

log = logging.getLogger("uhpkit")

# After a commit of several writes, more are likely: waiting makes the next one larger.
_SECONDS_PER_WRITE = 0.001
_MAX_PAUSE_SECONDS = 0.005
_MAX_BATCH_SECONDS = 0.02
_MAX_VALUE_BYTES_ON_LOOP = 2**20
_NEEDS_A_THREAD = (sqlite3.SQLITE_TOOBIG, sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL)


class _Write(NamedTuple):
    step: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    future: asyncio.Future[Any]

    def run(self, sql: Sql) -> Any:
        return self.step(sql, *self.args, **self.kwargs)

    def settle(self, outcome: object) -> None:
        if self.future.cancelled():
            return
        if isinstance(outcome, Exception):
            self.future.set_exception(outcome)
        else:
            self.future.set_result(outcome)


class Sqlite:
    """A `Database` in one file, for a server that is one process."""

    def __init__(self, file: Path) -> None:
        require_sqlite()
        self.failures = 0
        self._waiting: list[_Write] = []
        self._next_commit = 0.0
        self._is_reading = False
        self._answers: dict[object, Any] = {}
        self._readers = Readers(file)
        self._thread = ThreadPoolExecutor(1, "write")
        self._thread_turn = asyncio.Lock()
        self._thread_writes: set[asyncio.Task[None]] = set()
        self._are_commits_held = False
        """True while the thread has the database's write lock."""
        self._is_vacuum_due = False
        self._checkpoints = Checkpoints(self._run_checkpoint, self._is_log_long)
        try:
            if not file.exists():
                file.touch(mode=0o600)
            reserve = Reserve(file.with_name("reserve"))
            try:
                self._open(file, reserve)
            except sqlite3.Error as error:
                if not connections.may_lack_space(error):
                    raise
                reserve.give_up()
                self._open(file, reserve)
        except (sqlite3.Error, OSError, StoreError) as error:
            raise StoreError(f"{file}: {error}") from None

    def _open(self, file: Path, reserve: Reserve) -> None:
        with ExitStack() as on_failure:
            on_loop = on_failure.enter_context(closing(connections.connect(file)))
            found = migrations.refuse_newer(on_loop)
            on_loop.execute("PRAGMA journal_mode = WAL")
            if found < migrations.FORMAT:
                with connections.transaction(on_loop):
                    migrations.migrate(on_loop)
            on_thread = on_failure.enter_context(closing(connections.connect(file)))
            for connection in (on_loop, on_thread):
                connections.watch_deletions(connection, self._checkpoints.note_deletion)
            on_loop.execute("PRAGMA busy_timeout = 0")
            on_loop.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MAX_VALUE_BYTES_ON_LOOP)
            self._connection = on_loop
            self._writer = Writer(file, on_thread, reserve)
            on_failure.pop_all()

    # Reading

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
        except sqlite3.Error as error:
            if connections.error_code(error) not in _NEEDS_A_THREAD:
                raise self._for_caller(error) from None
        finally:
            if self._are_commits_held:  # The snapshot would be stale, and in the way.
                self._end_reading()
        return await self.read_large(step, *args, **kwargs)

    async def read_large(
        self, step: Callable[Concatenate[Sql, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        try:
            return await self._readers.read(lambda sql: step(sql, *args, **kwargs))
        except sqlite3.OperationalError as error:
            raise self._for_caller(error) from error

    def _end_reading(self) -> None:
        if self._is_reading:
            self._is_reading = False
            self._answers.clear()
            self._connection.rollback()

    # Writing on the loop

    def write(
        self, step: Callable[Concatenate[Sql, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> asyncio.Future[T]:
        if type(step) is Essential:
            return self.write_large(step, *args, **kwargs)
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_later(max(self._next_commit - time.monotonic(), 0), self._flush)
        write = _Write(step, args, kwargs, loop.create_future())
        self._waiting.append(write)
        return write.future

    def _flush(self) -> None:
        if self._are_commits_held or not self._waiting:
            return
        batch, self._waiting = self._waiting, []
        self._end_reading()
        done = self._commit(batch)
        now = time.monotonic()
        self._next_commit = now + min(done * _SECONDS_PER_WRITE, _MAX_PAUSE_SECONDS)
        if done < len(batch):
            self._waiting[:0] = batch[done:]
            asyncio.get_running_loop().call_soon(self._flush)
        self._checkpoints.note_commit(now)

    def _commit(self, batch: Sequence[_Write]) -> int:
        """Commit as many of the writes as there is time for, and return their number."""
        outcomes = []
        deadline = time.monotonic() + _MAX_BATCH_SECONDS
        try:
            with connections.transaction(self._connection):
                for write in batch:
                    outcomes.append(self._attempt(write))
                    if time.monotonic() > deadline:
                        break
        except Exception as error:  # noqa: BLE001  # It is handed to the caller.
            tried = batch[: len(outcomes) + 1]
            if len(tried) > 1:
                # One step spoiled the batch; alone, each gets its own outcome.
                for write in tried:
                    self._commit([write])
            elif connections.error_code(error) in _NEEDS_A_THREAD:
                self._send_to_thread(tried[0])
            else:
                tried[0].settle(self._for_caller(error))
            return len(tried)
        for write, outcome in zip(batch, outcomes, strict=False):
            write.settle(outcome)
        return len(outcomes)

    def _attempt(self, write: _Write) -> object:
        """Run a step within a batch, and return its result or its refusal."""
        connection = self._connection
        changes = connection.total_changes
        try:
            return write.step(connection, *write.args, **write.kwargs)
        except (sqlite3.Error, MemoryError):
            raise  # SQLite may have rolled the whole transaction back.
        except Exception as error:
            # A refusal made before any change leaves the rest of the batch sound.
            if connection.total_changes == changes:
                return error
            raise

    # Writing on the thread

    def write_large(
        self, step: Callable[Concatenate[Sql, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> asyncio.Future[T]:
        write = _Write(step, args, kwargs, asyncio.Future())
        self._send_to_thread(write)
        return write.future

    def _send_to_thread(self, write: _Write) -> None:
        writing = asyncio.create_task(self._write_on_thread(write))
        self._thread_writes.add(writing)
        writing.add_done_callback(self._thread_writes.discard)

    async def _write_on_thread(self, write: _Write) -> None:
        is_essential = type(write.step) is Essential
        work = partial(self._writer.write, write.run, is_essential=is_essential)
        async with self._thread_turn:
            try:
                write.settle(await self._with_commits_held(work))
                if is_essential:
                    self._checkpoints.note_deletion()
            except Exception as error:  # noqa: BLE001  # It is handed to the caller.
                write.settle(self._for_caller(error))
        self._checkpoints.note_commit(time.monotonic())

    async def _with_commits_held(self, work: Callable[[], T]) -> T:
        """Run work that takes the write lock, then commit the writes that waited for it."""
        self._end_reading()
        self._are_commits_held = True
        try:
            return await self._on_thread(work)
        finally:
            self._are_commits_held = False
            self._flush()

    def _on_thread(self, work: Callable[[], T]) -> asyncio.Future[T]:
        return asyncio.get_running_loop().run_in_executor(self._thread, work)

    async def checkpoint(self, *, vacuums: bool = False) -> None:
        self._is_vacuum_due |= vacuums
        await self._checkpoints.erase()

    def _is_log_long(self) -> bool:
        try:
            [(size,)] = self._connection.execute(
                "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            )
            return self._writer.is_log_long(size)
        except (sqlite3.OperationalError, OSError):
            return False

    async def _run_checkpoint(self, must_erase: bool) -> bool:
        is_done = await self._empty_log(must_erase)
        # A vacuum goes through the log, so none is added to one that cannot be emptied.
        if is_done and self._is_vacuum_due:
            self._is_vacuum_due = False
            async with self._thread_turn:
                await self._with_commits_held(self._writer.vacuum_if_small)
            return await self._empty_log(must_erase=True)
        return is_done

    async def _empty_log(self, must_erase: bool) -> bool:
        if await self._reset_log(must_erase):
            return True
        # If it fails even now, the reader is not one of ours.
        async with self._readers.paused():
            return await self._reset_log(must_erase)

    async def _reset_log(self, must_erase: bool) -> bool:
        """Copy most of the log while commits go on, and hold them only for the rest."""
        writer = self._writer
        async with self._thread_turn:
            try:
                if not await self._on_thread(writer.copy_log):
                    return False
                reset = partial(writer.reset_log, must_erase=must_erase)
                return await self._with_commits_held(reset)
            except sqlite3.OperationalError as error:
                if connections.error_code(error) != sqlite3.SQLITE_FULL:
                    raise
                return await self._with_commits_held(writer.reset_log_with_reserve)

    async def close(self) -> None:
        while self._waiting or self._thread_writes:
            self._flush()
            await asyncio.sleep(0.001 if self._thread_writes else 0)
        await self._checkpoints.close()
        self._readers.close()
        self._thread.shutdown()
        self._end_reading()
        self._writer.close()
        self._connection.close()

    def _for_caller(self, error: Exception) -> Exception:
        """Return a step's error as it is, unless the storage is at fault."""
        if not isinstance(error, sqlite3.OperationalError):
            return error
        log.error("The database failed: %s", error)
        self.failures += 1
        return StorageFailed()
