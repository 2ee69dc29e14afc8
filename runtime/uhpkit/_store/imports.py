"""Stores turns that no task of their session ran: those of an input, and those of a branch."""

from collections.abc import Sequence
from typing import NamedTuple

from uhpkit._store import contents, files, principals, sessions, tasks
from uhpkit._store.content_folder import Content
from uhpkit._store.database import Sql
from uhpkit._store.tasks import EventBatch, TaskRef

FROM_A_BRANCH = ""
"""The `imported_by` of a branch's turns. That of an input's is the id of its response."""


class ImportedTurn(NamedTuple):
    """A completed response, with its events."""

    response_id: str
    number: int
    title: bytes
    exchanges: bytes
    input: bytes
    body: bytes
    answer: bytes | None
    batch: EventBatch

    @property
    def size(self) -> int:
        """What it counts against an allowance."""
        columns = (self.exchanges, self.input, self.body, self.answer or b"")
        stored = (*columns, *self.batch.events, self.batch.output)
        return tasks.OVERHEAD_BYTES + sum(map(len, stored))


def add_turns(
    sql: Sql, ref: TaskRef, turns: Sequence[ImportedTurn], imported_by: str, now: float
) -> None:
    """Add turns to a task's session. Its principal must be known to have room."""
    for turn in turns:
        sql.execute(
            "INSERT INTO responses (id, session_id, turn, status, visibility, created_at,"
            " completed_at, bytes, imported_by, title, exchanges, input, body, answer)"
            " VALUES (?, ?, ?, 'completed', 'kept', ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                turn.response_id,
                ref.session_id,
                turn.number,
                int(now),
                int(now),
                turn.size,
            )
            + (
                imported_by,
                turn.title,
                turn.exchanges,
                turn.input,
                turn.body,
                turn.answer,
            ),
        )
        tasks.insert_batch(sql, ref._replace(response_id=turn.response_id), turn.batch)
    size = sum(turn.size for turn in turns)
    sql.execute(
        "UPDATE sessions SET bytes = bytes + ? WHERE id = ?", (size, ref.session_id)
    )
    principals.charge(sql, ref.principal, size)


def add_branch_turns(
    sql: Sql, ref: TaskRef, turns: Sequence[ImportedTurn], allowance: int, now: float
) -> None:
    """Add turns to a branch that is being prepared, if its principal has room."""
    sessions.renew_preparation(sql, ref.session_id, now)
    principals.require_room(sql, ref.principal, sum(e.size for e in turns), allowance)
    add_turns(sql, ref, turns, FROM_A_BRANCH, now)


def reserve_workspace(
    sql: Sql, ref: TaskRef, size: int, allowance: int, now: float
) -> None:
    """Count a branch's workspace before it is written, if its principal has room."""
    sessions.renew_preparation(sql, ref.session_id, now)
    principals.reserve(sql, ref.principal, size, allowance)
    sql.execute(
        "UPDATE sessions SET workspace_bytes = ? WHERE id = ?", (size, ref.session_id)
    )


def add_branch_files(
    sql: Sql,
    ref: TaskRef,
    purpose: str,
    artifacts: Sequence[tuple[files.FileRow, Content]],
    now: float,
) -> None:
    """Record a batch of the artifacts that a branch starts with."""
    sessions.renew_preparation(sql, ref.session_id, now)
    holder = contents.Holder(ref.principal, ref.session_id, purpose)
    contents.hold(sql, holder, [content for _, content in artifacts])
    files.insert(sql, ref.principal, [row for row, _ in artifacts])


def set_branch_point(sql: Sql, session_id: str, point: bytes) -> None:
    """Record the turn that a session is a branch of."""
    sql.execute(
        "UPDATE sessions SET branched_from = ? WHERE id = ?", (point, session_id)
    )
