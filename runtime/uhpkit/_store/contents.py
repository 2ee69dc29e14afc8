"""Records who holds which stored content, so that a principal pays for each once.

The bytes are in a `ContentFolder`. A step takes at most `BATCH` contents, to stay short.
"""

from collections.abc import Sequence
from typing import NamedTuple

from uhpkit._store import principals
from uhpkit._store.content_folder import Content
from uhpkit._store.database import Essential, Sql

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
    known = sql.execute(
        f"SELECT name FROM contents WHERE principal = ? AND {_among(len(sizes))}",
        (principal, *sizes),
    )
    growth = sum(sizes.values()) - sum(sizes[row[0]] for row in known.fetchall())
    if allowance is not None:
        principals.require_room(sql, principal, growth, allowance)
    sql.executemany(
        "INSERT INTO contents VALUES (?, ?, ?, 1) ON CONFLICT (principal, name)"
        " DO UPDATE SET holders = contents.holders + 1",
        [(principal, name, size) for name, size in sizes.items()],
    )
    sql.executemany(
        "INSERT INTO content_holders VALUES (?, ?, ?, ?)",
        [(*key, name, principal) for name in sizes],
    )
    principals.charge(sql, principal, growth)


def hold_for_task(
    sql: Sql, response_id: str, holder: Holder, contents: Sequence[Content]
) -> None:
    """Hold contents unless their task has ended, as its session may be gone by then."""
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
    names = _held_among(sql, holder, names)
    if not names:
        return
    among = _among(len(names))
    sql.execute(
        f"DELETE FROM content_holders WHERE {_OF_HOLDER} AND {among}", (*key, *names)
    )
    these, values = f"principal = ? AND {among}", (principal, *names)
    sql.execute(f"UPDATE contents SET holders = holders - 1 WHERE {these}", values)
    freed = sql.execute(
        f"DELETE FROM contents WHERE {these} AND holders = 0 RETURNING bytes", values
    )
    principals.charge(sql, principal, -sum(row[0] for row in freed.fetchall()))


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
    return f"name IN ({', '.join('?' * count)})"
