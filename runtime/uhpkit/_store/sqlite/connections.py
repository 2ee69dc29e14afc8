"""Opens connections to a SQLite store, and tells its errors apart."""

import sqlite3
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

LOG_BYTES = 16 * 2**20
"""The size at which the write-ahead log is copied into the database and used again."""
LOCK_SECONDS = 10
"""How long a thread waits for a lock that another program holds."""

_PRAGMAS = (
    # A commit survives the death of the process. A power cut may lose the last ones.
    "synchronous = NORMAL",
    "secure_delete = ON",
    "cache_size = -8192",
    "temp_store = MEMORY",
    # It would run within a commit, and so on the event loop.
    "wal_autocheckpoint = 0",
    f"journal_size_limit = {LOG_BYTES}",
)


class Connection(sqlite3.Connection):
    """The `Sql` of SQLite, whose writes follow each other and so need no locks."""

    @property
    def last(self) -> Self:
        return self

    def lock(self, name: str, /, *, is_shared: bool = False) -> None:
        pass

    def require(self, query: str, parameters: Sequence[Any], /) -> None:
        pass


def connect(file: Path) -> Connection:
    """Open a connection, which one thread at a time may use."""
    connection = sqlite3.connect(
        file,
        isolation_level=None,
        timeout=LOCK_SECONDS,
        check_same_thread=False,
        factory=Connection,
    )
    try:
        if sys.version_info >= (3, 12):
            # Some systems turn it on, and erasing records must write FTS5's own tables.
            connection.setconfig(sqlite3.SQLITE_DBCONFIG_DEFENSIVE, False)
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def watch_deletions(connection: sqlite3.Connection, notify: Callable[[], None]) -> None:
    """Have `notify` called whenever a step on this connection deletes a response.

    Ordinary steps do so, such as the ending of a task that is not to be stored.
    """
    connection.create_function("note_deletion", 0, notify)
    connection.execute(
        "CREATE TEMP TRIGGER response_deleted AFTER DELETE ON responses"
        " BEGIN SELECT note_deletion(); END"
    )


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    """Commit what the block writes, or else roll it back."""
    connection.execute("BEGIN IMMEDIATE")
    try:
        yield
        connection.execute("COMMIT")
    finally:
        connection.rollback()


def error_code(error: BaseException) -> int:
    """Return SQLite's primary result code for an error, or 0 if it has none."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def may_lack_space(error: BaseException) -> bool:
    """Say whether free space might cure an error. A quota shows as an I/O error."""
    codes = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)
    return error_code(error) in codes
