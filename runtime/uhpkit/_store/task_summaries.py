"""Every principal's tasks as an operator sees them, with no content."""

from typing import NamedTuple

from uhpkit._store.database import Sql
from uhpkit._store.statuses import Status
from uhpkit_api import errors

# A task whose response is deleted or unstored is still shown while it runs.
_SELECT = (
    "SELECT responses.id, principal, session_id, harness_id, responses.status,"
    " responses.created_at, completed_at"
    " FROM responses JOIN sessions ON sessions.id = session_id"
    " WHERE imported_by IS NULL"
    " AND (responses.status = 'in_progress' OR (visibility = 'kept' AND phase = 'live'))"
)


class TaskSummary(NamedTuple):
    """Whose a task is, where it runs, and how far it has come."""

    id: str
    principal: str
    session_id: str
    harness_id: str
    status: Status
    created_at: int
    completed_at: int | None


def find(sql: Sql, response_id: str) -> TaskSummary | None:
    """Return anyone's task, if there is one."""
    row = sql.execute(f"{_SELECT} AND responses.id = ?", (response_id,)).fetchone()
    return TaskSummary(*row) if row else None


def get(sql: Sql, response_id: str) -> TaskSummary:
    """Return anyone's task, or raise that it is unknown."""
    if found := find(sql, response_id):
        return found
    raise errors.ResponseNotFoundError("There is no such response.")


def page(
    sql: Sql, principal: str | None, status: str | None, before: str | None, limit: int
) -> list[TaskSummary]:
    """Return the newest tasks that match, of those whose id is less than `before`."""
    conditions = {
        " AND principal = ?": principal,
        " AND responses.status = ?": status,
        " AND responses.id < ?": before,
    }
    given = {text: value for text, value in conditions.items() if value}
    rows = sql.execute(
        f"{_SELECT}{''.join(given)} ORDER BY responses.id DESC LIMIT ?",
        (*given.values(), limit),
    )
    return [TaskSummary(*row) for row in rows.fetchall()]
