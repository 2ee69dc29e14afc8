"""What a server needs of its machine. Each check names the remedy.

The sandbox's needs are in `_sandbox/diagnosis.py`.
"""

import sqlite3
from contextlib import closing

from uhpkit_api.errors import UHPError

# The first with RETURNING.
_OLDEST_SQLITE = (3, 35)
_OTHER_SQLITE = (
    "Use a Python that brings its own, such as uv's or conda-forge's, "
    "or use PostgreSQL with --database"
)


def require_posix() -> None:
    """Refuse to serve on a system with no POSIX file locks."""
    try:
        import fcntl  # noqa: F401
    except ImportError:
        raise UHPError(
            "a server needs Linux or macOS; on Windows, run it in WSL or a container"
        ) from None


def require_sqlite() -> None:
    """Refuse a SQLite that is too old for the store, or lacks what search by words needs."""
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        oldest = ".".join(map(str, _OLDEST_SQLITE))
        raise UHPError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and the store needs "
            f"{oldest} or later. {_OTHER_SQLITE}"
        )
    with closing(sqlite3.connect(":memory:")) as probe:
        try:
            probe.execute("CREATE VIRTUAL TABLE words USING fts5 (text)")
            probe.execute("SELECT * FROM json_each('[]')")
        except sqlite3.OperationalError as error:
            raise UHPError(
                "the store needs SQLite's FTS5 and JSON modules, and this Python's "
                f"says: {error}. {_OTHER_SQLITE}"
            ) from None
