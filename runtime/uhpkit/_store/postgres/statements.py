"""Puts many statements into one message, and takes the results apart again.

A message is a simple query, whose values the driver has quoted. PostgreSQL runs none of it
until it has all of it, and then needs nothing more from us. A pipeline is not like that: a
process that froze halfway through one would hold its locks, and no timeout would end it.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import psycopg

BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED"
"""A statement that follows a lock must see what the lock's last holder wrote."""


class Statement(NamedTuple):
    """SQL whose parameters are written `?`, and their values."""

    text: str
    values: Sequence[Any] = ()

    def for_driver(self) -> tuple[str, list[Any]]:
        """Return it as the driver takes it."""
        # Text cannot hold NUL here, so an id with one is just unknown.
        values = [
            each.replace("\0", "\ufffd") if type(each) is str else each
            for each in self.values
        ]
        return _translated(self.text), values

    def quoted(
        self, cursor: psycopg.ClientCursor[Any] | psycopg.AsyncClientCursor[Any]
    ) -> str:
        """Return it with its values in place."""
        return cursor.mogrify(*self.for_driver()) if self.values else self.text


class Result(NamedTuple):
    """The `Cursor` of a statement that has run."""

    rows: list[Any]
    rowcount: int

    def fetchone(self) -> Any:
        return self.rows[0] if self.rows else None

    def fetchall(self) -> list[Any]:
        return self.rows


@lru_cache(maxsize=512)
def _translated(text: str) -> str:
    return text.replace("?", "%s")
