"""The store on SQLite."""

from uhpkit._store.sqlite.database import Sqlite

__all__ = ["Sqlite"]
