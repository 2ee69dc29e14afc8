"""Removes the events and parts of large responses, a bounded amount in each step.

A response's own row goes first, so no one can read it half removed. The table `leftovers`
remembers what is still to do, and from when.
"""

from collections.abc import Sequence
from typing import Any

from uhpkit._store import parts
from uhpkit._store.database import Essential, Sql

STEP_BYTES = 2 * 2**20
"""About how much one step removes. It is overwritten with zeros, and so is no cheaper to
remove than it was to write."""
STEP_ROWS = 200


def within_a_step(rows: Sequence[Sequence[Any]]) -> Sequence[Sequence[Any]]:
    """Return as many rows as one step may remove, and at least one. Each ends in its size."""
    total = 0
    for count, row in enumerate(rows):
        total += row[-1]
        if count and total > STEP_BYTES:
            return rows[:count]
    return rows


def discard(sql: Sql, response_id: str, *, is_large: bool) -> None:
    """Remove a response's events now or, if it is large, leave them to later steps."""
    if is_large:
        sql.execute(
            "INSERT INTO leftovers VALUES (?, 0) ON CONFLICT DO NOTHING", (response_id,)
        )
    else:
        sql.execute("DELETE FROM events WHERE response_id = ?", (response_id,))


def due(sql: Sql, now: float) -> list[str]:
    """Return the ids of the responses whose leftovers may be removed."""
    rows = sql.execute(
        "SELECT response_id FROM leftovers WHERE due_at <= ?", (int(now),)
    )
    return [row[0] for row in rows.fetchall()]


@Essential
def remove_some(sql: Sql, response_id: str) -> bool:
    """Remove some of a response's leftovers. Return True if there may be more."""
    key = (response_id,)
    sql.lock(response_id)
    if not sql.execute("SELECT 1 FROM leftovers WHERE response_id = ?", key).fetchone():
        return False
    parts.abandon(sql, response_id)
    batches = sql.execute(
        "SELECT first_number, length(payloads) FROM events WHERE response_id = ?"
        " ORDER BY first_number LIMIT ?",
        (response_id, STEP_ROWS),
    ).fetchall()
    if batches:
        sql.execute(
            "DELETE FROM events WHERE response_id = ? AND first_number <= ?",
            (response_id, within_a_step(batches)[-1][0]),
        )
        return True
    part = sql.execute(
        "SELECT name, number FROM parts WHERE response_id = ? LIMIT 1", key
    ).fetchone()
    if part:
        sql.execute(
            "DELETE FROM parts WHERE response_id = ? AND name = ? AND number = ?",
            (response_id, *part),
        )
        return True
    sql.execute("DELETE FROM leftovers WHERE response_id = ?", key)
    return False
