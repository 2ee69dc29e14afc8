"""The store's format, as numbered `.sql` files. A released file never changes: add the next.

Those here are in SQLite's dialect and run on both databases. Those in `cluster` run on
PostgreSQL alone. Those in `sqlite` run on SQLite alone, each after the shared file that has
its number.
"""

import sqlite3
from pathlib import Path

from uhpkit._store.database import StoreError


def scripts_in(folder: Path, pattern: str = "*.sql") -> list[str]:
    """Return the text of a folder's `.sql` files, in the order of their names."""
    return [file.read_text(encoding="utf-8") for file in sorted(folder.glob(pattern))]


SHARED = scripts_in(Path(__file__).parent)
CLUSTER = scripts_in(Path(__file__).parent / "cluster")
FORMAT = len(SHARED)
SQLITE_ONLY_TABLES = ("sqlite_", "record_words_index", "record_words_removals")
"""How the names begin of the tables that PostgreSQL lacks. It builds its own indexes."""


def check_known(found: int, newest: int) -> None:
    """Refuse a store that a newer release has written."""
    if found > newest:
        raise StoreError(
            f"the store has format {found}, newer than this release's {newest}; "
            "upgrade uhpkit"
        )


def refuse_newer(connection: sqlite3.Connection) -> int:
    """Return a SQLite store's format, if this release knows it."""
    found: int = connection.execute("PRAGMA user_version").fetchone()[0]
    check_known(found, FORMAT)
    return found


def migrate(connection: sqlite3.Connection) -> None:
    """Bring a SQLite store to the newest format."""
    found = refuse_newer(connection)
    for number, script in enumerate(SHARED[found:], found + 1):
        own = scripts_in(Path(__file__).parent / "sqlite", f"{number:04}_*.sql")
        # Not executescript, which would commit the caller's transaction.
        for statement in ";".join([script, *own]).split(";"):
            connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {number}")
