"""The writes and checkpoints that are too slow for the event loop. All of it blocks."""

import shutil
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from uhpkit._store.database import Sql, T
from uhpkit._store.sqlite.connections import (
    LOCK_SECONDS,
    LOG_BYTES,
    Connection,
    error_code,
    may_lack_space,
    transaction,
)
from uhpkit._store.sqlite.reserve import Reserve

# Commits are held while a checkpoint waits for readers, so it hardly waits.
_READER_MILLISECONDS = 20
_SMALLEST_LOG_BYTES = 2**20
_FEW_PAGES = 1000
_ZEROS_AT_ONCE = 2**19
# Commits are held during a vacuum, which rewrites everything.
_MAX_VACUUM_BYTES = 16 * 2**20


class Writer:
    """A connection for slow work, and the means to do that work on a full disk."""

    def __init__(self, file: Path, connection: Connection, reserve: Reserve) -> None:
        self._file = file
        self._log = file.with_name(f"{file.name}-wal")
        self._connection = connection
        self._reserve = reserve
        self._log_limit = LOG_BYTES
        self._fit_to_disk()

    def log_bytes(self) -> int:
        """Return the size of the write-ahead log's file."""
        try:
            return self._log.stat().st_size
        except FileNotFoundError:
            return 0

    def is_log_long(self, database_bytes: int) -> bool:
        """Say whether a checkpoint is due, given the database's size with what the log holds."""
        # The disk may fill at any time, and the reserve must then take the new pages.
        growth = database_bytes - self._file.stat().st_size
        return growth > self._reserve.size // 4 or self.log_bytes() > self._log_limit

    def write(self, step: Callable[[Sql], T], *, is_essential: bool) -> T:
        """Commit a step. If the disk is full, make what room there is, and try again."""
        try:
            return self._commit(step)
        except sqlite3.OperationalError as error:
            if is_essential and may_lack_space(error):
                return self._commit_with_reserve(step)
            is_full = error_code(error) == sqlite3.SQLITE_FULL
            if not (is_full and self._try_to_empty_log()):
                raise
        self._fit_to_disk()
        return self._commit(step)

    def _commit_with_reserve(self, step: Callable[[Sql], T]) -> T:
        self._reserve.give_up()
        try:
            self._try_to_empty_log()
            return self._commit_in_little_space(step)
        finally:
            self._try_to_empty_log()
            self._fit_to_disk()

    def _commit(self, step: Callable[[Sql], T]) -> T:
        with transaction(self._connection):
            return step(self._connection)

    def _commit_in_little_space(self, step: Callable[[Sql], T]) -> T:
        try:
            return self._commit(step)
        except sqlite3.OperationalError as error:
            # With a log that cannot be emptied, the zeros would find no room either.
            if not (may_lack_space(error) and self._try_to_empty_log()):
                raise
        # Overwriting a deleted row takes its whole size in the log. So the row is only
        # unlinked, and its pages are overwritten afterwards, a few at a time.
        self._connection.execute("PRAGMA secure_delete = FAST")
        try:
            result = self._commit(step)
            self._overwrite_unused_pages()
        finally:
            self._connection.execute("PRAGMA secure_delete = ON")
        return result

    def _overwrite_unused_pages(self) -> None:
        execute = self._connection.execute
        execute("CREATE TABLE IF NOT EXISTS zeros (content BLOB)")
        try:
            while unused := self._unused_bytes():
                self._try_to_empty_log()
                size = min(unused, _ZEROS_AT_ONCE)
                execute("INSERT INTO zeros VALUES (zeroblob(?))", (size,))
        finally:
            self._try_to_empty_log()
            execute("DROP TABLE zeros")

    def vacuum_if_small(self) -> None:
        """Drop the stale copies that rows leave when they move, which `secure_delete` misses.

        The log must have been emptied, so that the file has the database's size.
        """
        used = self._file.stat().st_size - self._unused_bytes()
        has_room = self._log_limit == LOG_BYTES
        if has_room and used <= _MAX_VACUUM_BYTES:
            self._connection.execute("VACUUM")

    def copy_log(self) -> bool:
        """Copy the log into the database while commits go on. Say if little is left."""
        done = self._connection.execute("PRAGMA wal_checkpoint(PASSIVE)")
        _, pages, copied = done.fetchone()
        return bool(pages - copied < _FEW_PAGES)

    def reset_log(self, *, must_erase: bool) -> bool:
        """Finish a checkpoint while commits are held. Return False if a reader forbids it."""
        # Writing over a file is cheaper than growing it again.
        keeps_file = self._log_limit == LOG_BYTES and self.log_bytes() < 2 * LOG_BYTES
        try:
            return self._checkpoint(
                "RESTART" if keeps_file and not must_erase else "TRUNCATE"
            )
        finally:
            self._fit_to_disk()

    def reset_log_with_reserve(self) -> bool:
        """Empty the log though the disk is full, which frees as much as it takes."""
        self._reserve.give_up()
        return self.reset_log(must_erase=True)

    def _try_to_empty_log(self) -> bool:
        with suppress(sqlite3.OperationalError):
            return self._checkpoint("TRUNCATE")
        return False

    def _checkpoint(self, mode: Literal["RESTART", "TRUNCATE"]) -> bool:
        execute = self._connection.execute
        execute(f"PRAGMA busy_timeout = {_READER_MILLISECONDS}")
        try:
            is_blocked, _, _ = execute(f"PRAGMA wal_checkpoint({mode})").fetchone()
        finally:
            execute(f"PRAGMA busy_timeout = {LOCK_SECONDS * 1000}")
        return not is_blocked

    def _fit_to_disk(self) -> None:
        """Hold the reserve, and keep the log short enough to be copied into what is free."""
        self._reserve.take_back(self._unused_bytes())
        with suppress(OSError):
            free = shutil.disk_usage(self._log.parent).free
            self._log_limit = min(max(free // 4, _SMALLEST_LOG_BYTES), LOG_BYTES)

    def _unused_bytes(self) -> int:
        found = self._connection.execute(
            "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size"
        )
        return int(found.fetchall()[0][0])

    def close(self) -> None:
        self._connection.close()
