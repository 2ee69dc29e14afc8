"""Large inputs, which are stored in parts so that no one write holds up the others.

The parts are written before their task is admitted, and its row holds only `IN_PARTS`.
Until then they are leftovers, which a sweep removes if the admission never comes.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from uhpkit._store.database import Sql, StorageFailed

PART_BYTES = 2 * 2**20
IN_PARTS = b"\0"
"""Stands for a value that is in parts. No JSON looks like it."""

_ADMISSION_SECONDS = 600
_PROBE_BYTES = 256 * 1024

Column = Literal["input", "exchanges"]


class Part(NamedTuple):
    """A piece of one column of a response."""

    column: Column
    number: int
    content: bytes


def split(column: Column, value: bytes) -> Iterator[Part]:
    """Yield a value's parts."""
    for number, start in enumerate(range(0, len(value), PART_BYTES)):
        yield Part(column, number, value[start : start + PART_BYTES])


def add(sql: Sql, response_id: str, part: Part, now: float) -> None:
    """Store a part for a task that is about to be admitted."""
    sql.execute(
        "INSERT INTO leftovers VALUES (?, ?) ON CONFLICT DO NOTHING",
        (response_id, int(now) + _ADMISSION_SECONDS),
    )
    sql.execute("INSERT INTO parts VALUES (?, ?, ?, ?)", (response_id, *part))


def keep(sql: Sql, response_id: str) -> None:
    """Keep a task's parts for as long as its response, unless their removal has begun."""
    sql.lock(response_id)
    kept = sql.execute(
        "DELETE FROM leftovers WHERE response_id = ? AND due_at > 0", (response_id,)
    )
    if not kept.rowcount:
        raise StorageFailed


def abandon(sql: Sql, response_id: str) -> None:
    """Let the parts of a task that was not admitted be removed now."""
    sql.execute("UPDATE leftovers SET due_at = 0 WHERE response_id = ?", (response_id,))


def load(sql: Sql, response_id: str, column: Column, stored: bytes) -> bytes:
    """Return the whole value, given what a response's row holds in that column."""
    if stored != IN_PARTS:
        return stored
    rows = sql.execute(
        "SELECT content FROM parts WHERE response_id = ? AND name = ? ORDER BY number",
        (response_id, column),
    )
    return b"".join(content for (content,) in rows.fetchall())


def try_writing(sql: Sql) -> None:
    """Write a part and remove it, to show that the database has room for a task."""
    sql.execute("INSERT INTO parts VALUES ('', '', 0, ?)", (bytes(_PROBE_BYTES),))
    sql.execute("DELETE FROM parts WHERE response_id = ''")
