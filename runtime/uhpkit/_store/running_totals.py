"""A running task's usage, model and time, which lie beside its events.

No event has them until the last, and a crash must not lose them.
"""

from contextlib import suppress
from typing import Any

from uhpkit._store.database import Sql
from uhpkit._util.json import loads

ROW = -1
"""Their `first_number` in `events`. Readers start at 0."""


def save(sql: Sql, response_id: str, totals: bytes) -> None:
    """Store a task's totals, in place of any earlier ones."""
    sql.execute(
        "INSERT INTO events VALUES (?, ?, ?) ON CONFLICT (response_id, first_number)"
        " DO UPDATE SET payloads = excluded.payloads",
        (response_id, ROW, totals),
    )


def find(sql: Sql, response_id: str) -> bytes | None:
    """Return the JSON that a task last committed, if it did."""
    row = sql.execute(
        "SELECT payloads FROM events WHERE response_id = ? AND first_number = ?",
        (response_id, ROW),
    ).fetchone()
    return row[0] if row else None


def parsed(sql: Sql, response_id: str) -> dict[str, Any]:
    """Return a task's totals, which are empty if there are none that can be read."""
    with suppress(ValueError, TypeError):
        return dict(loads(find(sql, response_id) or b"{}"))
    return {}
