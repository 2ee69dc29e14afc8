"""What recovery reads of a task without trusting its events."""

from typing import NamedTuple

from uhpkit._store.database import Sql
from uhpkit._store.tasks import TaskRef


class UnfinishedTask(NamedTuple):
    """A task that has no ending, and the extent of its stored events."""

    ref: TaskRef
    harness_id: str
    created_at: int
    is_stored: bool
    event_bytes: int
    last_batch: int | None
    """The number of the first event in the last batch, if there is a batch."""


def find(sql: Sql, response_id: str) -> UnfinishedTask | None:
    """Return a task, unless it has ended or is gone."""
    row = sql.execute(
        "SELECT session_id, principal, harness_id, responses.created_at, visibility"
        " FROM responses JOIN sessions ON sessions.id = session_id"
        " WHERE responses.id = ? AND responses.status = 'in_progress'",
        (response_id,),
    ).fetchone()
    if not row:
        return None
    session_id, principal, harness_id, created_at, visibility = row
    size, last_batch = sql.execute(
        "SELECT sum(length(payloads)), max(first_number) FROM events"
        " WHERE response_id = ? AND first_number >= 0",
        (response_id,),
    ).fetchone()
    ref = TaskRef(response_id, session_id, principal)
    is_stored = visibility == "kept"
    return UnfinishedTask(ref, harness_id, created_at, is_stored, size or 0, last_batch)


def first_event(sql: Sql, response_id: str, max_bytes: int) -> bytes:
    """Return a task's first event, which is empty if it is missing or too large."""
    row = sql.execute(
        "SELECT payloads FROM events"
        " WHERE response_id = ? AND first_number = 0 AND length(payloads) <= ?",
        (response_id, max_bytes),
    ).fetchone()
    return bytes(row[0]).partition(b"\n")[0] if row else b""
