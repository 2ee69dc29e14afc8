"""Records who holds which stored content, so that a principal pays for each once.

The bytes are in a `ContentFolder`. A step takes at most `BATCH` contents, to stay short.
A principal's rows in `contents` change only while its counters are locked.
"""

from collections.abc import Sequence
from typing import NamedTuple

from uhpkit._store import principals
from uhpkit._store.content_folder import Content
from uhpkit._store.database import Essential, Sql, placeholders

BATCH = 500
PROVISIONED = "provisioned"
"""The purpose of a session's skills and plugins."""

_OF_HOLDER = "owner_id = ? AND purpose = ?"


class Holder(NamedTuple):
    """A set of contents that is released as a whole."""

    principal: str
    owner_id: str
    """The session or the upload with which it goes."""
    purpose: str
    """`PROVISIONED`, or the id of the first file that was stored with this set."""


def hold(
    sql: Sql, holder: Holder, contents: Sequence[Content], allowance: int | None = None
) -> None:
    """Add contents to a holder, and charge for those that are new to its principal."""
    principal, *key = holder
    sizes = dict(contents)
    for name in _held_among(sql, holder, list(sizes)):
        del sizes[name]
    if not sizes:
        return
    total = sum(sizes.values())
    known, values = _bytes_among(len(sizes)), (principal, *sizes)
    if allowance is not None:
        growth = total - sql.execute(known, values).fetchone()[0]
        principals.require_room(sql, principal, int(growth), allowance)
    sql.executemany(
        "INSERT INTO content_holders VALUES (?, ?, ?, ?)",
        [(*key, name, principal) for name in sizes],
    )
    principals.charge(sql, principal, total)
    _refund(sql, known, values)
    sql.last.execute(
        f"INSERT INTO contents VALUES {', '.join(['(?, ?, ?, 1)'] * len(sizes))}"
        " ON CONFLICT (principal, name) DO UPDATE SET holders = contents.holders + 1",
        [value for each in sizes.items() for value in (principal, *each)],
    )


def hold_for_task(
    sql: Sql, response_id: str, holder: Holder, contents: Sequence[Content]
) -> None:
    """Hold contents unless their task has ended, as its session may be gone by then."""
    sql.lock(holder.owner_id)
    running = sql.execute(
        "SELECT 1 FROM responses WHERE id = ? AND status = 'in_progress'",
        (response_id,),
    )
    if running.fetchone():
        hold(sql, holder, contents)


@Essential
def release(sql: Sql, holder: Holder, names: Sequence[str]) -> None:
    """Take contents from a holder, and refund those that have no other."""
    principal, *key = holder
    sql.lock(holder.owner_id)
    names = _held_among(sql, holder, names)
    if not names:
        return
    among = _among(len(names))
    sql.execute(
        f"DELETE FROM content_holders WHERE {_OF_HOLDER} AND {among}", (*key, *names)
    )
    these, values = f"principal = ? AND {among}", (principal, *names)
    principals.charge(sql, principal, 0)  # This locks its counters.
    _refund(sql, f"{_bytes_among(len(names))} AND holders = 1", values)
    sql.last.execute(f"DELETE FROM contents WHERE {these} AND holders = 1", values)
    sql.last.execute(f"UPDATE contents SET holders = holders - 1 WHERE {these}", values)


def _bytes_among(count: int) -> str:
    """Return a query for the size of some of a principal's contents."""
    return (
        "SELECT coalesce(sum(bytes), 0) FROM contents"
        f" WHERE principal = ? AND {_among(count)}"
    )


def _refund(sql: Sql, query: str, values: Sequence[str]) -> None:
    """Refund what a query gives to the principal that is its first value."""
    sql.last.execute(
        f"UPDATE principals SET bytes = bytes - ({query}) WHERE name = ?",
        (*values, values[0]),
    )


def held(sql: Sql, holder: Holder, after: str = "") -> list[str]:
    """Return a batch of the names of a holder's contents, in order."""
    rows = sql.execute(
        f"SELECT name FROM content_holders WHERE {_OF_HOLDER} AND name > ?"
        " ORDER BY name LIMIT ?",
        (holder.owner_id, holder.purpose, after, BATCH),
    )
    return [row[0] for row in rows.fetchall()]


def next_holder(sql: Sql, owner_id: str, after: str = "") -> Holder | None:
    """Return the holder of a session or an upload that follows the purpose `after`."""
    row = sql.execute(
        "SELECT principal, owner_id, purpose FROM content_holders"
        " WHERE owner_id = ? AND purpose > ? ORDER BY purpose LIMIT 1",
        (owner_id, after),
    ).fetchone()
    return Holder(*row) if row else None


def _held_among(sql: Sql, holder: Holder, names: Sequence[str]) -> list[str]:
    rows = sql.execute(
        f"SELECT name FROM content_holders WHERE {_OF_HOLDER} AND {_among(len(names))}",
        (holder.owner_id, holder.purpose, *names),
    )
    return [row[0] for row in rows.fetchall()]


def _among(count: int) -> str:
    return f"name IN ({placeholders(count)})"
