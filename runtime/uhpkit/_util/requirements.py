"""What a server needs of its machine. Each check names the remedy.

The sandbox's needs are in `_sandbox/diagnosis.py`.
"""

import sqlite3

from uhpkit_api.errors import UHPError

# The first with RETURNING. The store uses no optional module, such as JSON or FTS.
_OLDEST_SQLITE = (3, 35)


def require_posix() -> None:
    """Refuse to serve on a system with no POSIX file locks."""
    try:
        import fcntl  # noqa: F401
    except ImportError:
        raise UHPError(
            "a server needs Linux or macOS; on Windows, run it in WSL or a container"
        ) from None


def require_sqlite() -> None:
    """Refuse a SQLite that is too old for the store."""
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        oldest = ".".join(map(str, _OLDEST_SQLITE))
        raise UHPError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and the store needs "
            f"{oldest} or later. Use a Python that brings its own, such as uv's or "
            "conda-forge's, or use PostgreSQL with --database"
        )
