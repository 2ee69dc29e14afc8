"""Reading and deleting responses."""

from collections.abc import Sequence
from typing import NamedTuple

from uhpkit._store import leftovers, parts, principals, sessions, shared_output
from uhpkit._store.database import Essential, Sql, frequent, placeholders
from uhpkit._store.statuses import Status
from uhpkit_api import errors

MAX_IMPORTED_TURNS = 200
"""The most earlier turns that one input can make turns of."""
_BATCHES_PER_PAGE = 64
PAGE_BYTES = 256 * 1024
"""A page of events ends with the batch that takes it past this size."""


class ResponseRow(NamedTuple):
    """A response's status, and its session."""

    id: str
    status: Status
    session: sessions.SessionRow


@frequent
def get(
    sql: Sql,
    principal: str,
    response_id: str,
    cutoff: float,
    *,
    param: str | None = None,
    by_key: bool = False,
) -> ResponseRow:
    """Return a response that a principal may read.

    `by_key` says that a repeated idempotency key led to it, which `store: false` allows.
    """
    row = sql.execute(
        "SELECT session_id, status, visibility FROM responses WHERE id = ?",
        (response_id,),
    ).fetchone()
    session = None
    if row:
        session_id, status, visibility = row
        is_visible = visibility == "kept" or by_key or status == "in_progress"
        if is_visible and visibility != "deleted":
            session = sessions.find(sql, principal, session_id)
    if not session:
        raise errors.ResponseNotFoundError("There is no such response.", param=param)
    session.check_not_expired(cutoff, param)
    return ResponseRow(response_id, status, session)


class TurnState(NamedTuple):
    """What a later task needs to know of how a turn ended."""

    id: str
    number: int
    question: bytes | None
    checkpoint: str | None


_TURN_STATE = "SELECT id, turn, question, checkpoint FROM responses"


@frequent
def state_of(sql: Sql, response_id: str) -> TurnState | None:
    """Return how a response ended, if it is there."""
    row = sql.execute(f"{_TURN_STATE} WHERE id = ?", (response_id,)).fetchone()
    return TurnState(*row) if row else None


@frequent
def state_of_turn(sql: Sql, session_id: str, number: int) -> TurnState | None:
    """Return how a session's turn ended, if its response is there."""
    row = sql.execute(
        f"{_TURN_STATE} WHERE session_id = ? AND turn = ?", (session_id, number)
    ).fetchone()
    return TurnState(*row) if row else None


def _column(sql: Sql, name: str, response_id: str) -> bytes:
    row = sql.execute(
        f"SELECT {name} FROM responses WHERE id = ?", (response_id,)
    ).fetchone()
    if not (row and row[0]):
        raise errors.ResponseNotFoundError("There is no such response.")
    content: bytes = row[0]
    return content


def body(sql: Sql, response_id: str) -> bytes:
    """Return the JSON of a response whose task has ended, in one piece."""
    return shared_output.whole(sql, response_id, skeleton(sql, response_id))


def skeleton(sql: Sql, response_id: str) -> bytes:
    """Return the body of a response whose task has ended, as it is stored."""
    return _column(sql, "body", response_id)


def request_input(sql: Sql, response_id: str) -> bytes:
    """Return the JSON of a response's `input`."""
    return parts.load(sql, response_id, "input", _column(sql, "input", response_id))


def events_from(sql: Sql, response_id: str, number: int) -> list[bytes]:
    """Return a page of events from a sequence number on, which is empty past the end."""
    sizes = sql.execute(
        "SELECT first_number, length(payloads) FROM events WHERE response_id = ?"
        " AND first_number >= (SELECT max(first_number) FROM events"
        "   WHERE response_id = ? AND first_number BETWEEN 0 AND ?)"
        " ORDER BY first_number LIMIT ?",
        (response_id, response_id, number, _BATCHES_PER_PAGE),
    ).fetchall()
    if not sizes:
        return []
    last, room = sizes[0][0], PAGE_BYTES - sizes[0][1]
    for first_number, size in sizes[1:]:
        if room <= 0:
            break
        last, room = first_number, room - size
    rows = sql.execute(
        "SELECT first_number, payloads FROM events WHERE response_id = ?"
        " AND first_number BETWEEN ? AND ? ORDER BY first_number",
        (response_id, sizes[0][0], last),
    ).fetchall()
    payloads = [each for _, batch in rows for each in batch.split(b"\n")]
    return payloads[number - rows[0][0] :] if rows else []


@Essential
def delete(sql: Sql, principal: str, response_id: str, cutoff: float) -> None:
    """Delete a principal's response, and the turns that its input held.

    Its task, if it is running, goes on.
    """
    session_id = get(sql, principal, response_id, cutoff).session.id
    sql.lock(session_id)
    is_running = get(sql, principal, response_id, cutoff).status == "in_progress"
    imported = sql.execute(
        "SELECT id FROM responses WHERE session_id = ? AND turn <= ? AND imported_by = ?",
        (session_id, MAX_IMPORTED_TURNS, response_id),
    )
    doomed = [row[0] for row in imported.fetchall()]
    if is_running:
        # TASK-14: the task goes on, and its ending removes the rest.
        sql.execute(
            "UPDATE responses SET visibility = 'deleted' WHERE id = ?", (response_id,)
        )
    else:
        doomed.append(response_id)
    if doomed:
        purge(sql, doomed)


def purge(sql: Sql, response_ids: Sequence[str]) -> None:
    """Remove the rows of responses that have ended, and refund their bytes."""
    these = f"responses.id IN ({placeholders(len(response_ids))})"
    rows = sql.execute(
        "SELECT principal, sessions.id, responses.id, responses.bytes FROM responses"
        f" JOIN sessions ON sessions.id = session_id WHERE {these} ORDER BY principal",
        response_ids,
    ).fetchall()
    sessions.lock_each(sql, [row[1] for row in rows])
    sql.require(
        f"SELECT coalesce(sum(bytes), 0) = ? FROM responses WHERE {these}",
        (sum(row[-1] for row in rows), *response_ids),
    )
    for principal, session_id, response_id, size in rows:
        leftovers.discard(sql, response_id, is_large=size > leftovers.STEP_BYTES)
        sql.execute(
            "UPDATE sessions SET bytes = bytes - ? WHERE id = ?", (size, session_id)
        )
        principals.charge(sql, principal, -size)
    sql.execute(f"DELETE FROM responses WHERE {these}", response_ids)
