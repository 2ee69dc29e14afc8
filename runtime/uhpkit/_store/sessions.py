"""Sessions and their share links.

A session that has been idle since before the time `cutoff` has expired.
"""

import secrets
import time
from collections.abc import Iterable
from typing import NamedTuple

from uhpkit._store import (
    idempotency_keys,
    ledger,
    leftovers,
    principals,
    running_totals,
)
from uhpkit._store.database import Essential, Sql, StorageFailed, placeholders
from uhpkit._store.statuses import SessionPhase, Status
from uhpkit_api import errors

_COLUMNS = (
    "id, principal, harness_id, phase, status, turns, created_at, updated_at,"
    " environment_id, environment_version, memory_id, branched_from"
)
_TITLE = """(
    SELECT title FROM responses WHERE session_id = sessions.id AND visibility = 'kept'
    ORDER BY turn LIMIT 1
)"""
_NOT_EXPIRED = "phase = 'live' AND (updated_at >= ? OR status = 'in_progress')"
_BLANK_RESPONSES = (
    "UPDATE responses SET title = NULL, exchanges = NULL, input = NULL, body = NULL,"
    " answer = NULL, question = NULL, bytes = 0"
)
_FILES_PER_STEP = 2000
_PREPARATION_SECONDS = 3600
_CLOCK_MARGIN_SECONDS = 60


class SessionRow(NamedTuple):
    """A session. Its title is that of its first stored turn."""

    id: str
    principal: str
    harness_id: str
    phase: SessionPhase
    status: Status
    turns: int
    created_at: int
    updated_at: float
    environment_id: str | None
    environment_version: int | None
    memory_id: str | None
    """The memory that its first turn chose."""
    branched_from: bytes | None
    """The JSON of the turn that it is a branch of."""
    title: bytes | None = None

    def check_not_expired(self, cutoff: float, param: str | None = None) -> None:
        """Refuse a session that has expired, whether or not it has been swept yet."""
        is_stale = self.updated_at < cutoff and self.status != "in_progress"
        if is_stale or self.phase != "live":
            raise errors.SessionExpiredError("The session has expired.", param=param)


class Removed(NamedTuple):
    """How far one step of a session's removal got."""

    last_turn: int | None
    """None if no further step is needed."""
    with_leftovers: list[str]
    """The ids of the responses that were too large to go at once."""


def _not_found() -> errors.APIError:
    return errors.SessionNotFoundError("There is no such session.")


def lock_each(sql: Sql, session_ids: Iterable[str]) -> None:
    """Lock several sessions, in the order that all steps agree on."""
    for session_id in sorted(set(session_ids)):
        sql.lock(session_id)


def find(sql: Sql, principal: str, session_id: str) -> SessionRow | None:
    """Return a principal's session, even an expired one, or None."""
    row = sql.execute(
        f"SELECT {_COLUMNS}, {_TITLE} FROM sessions"
        " WHERE id = ? AND principal = ? AND phase != 'deleting'",
        (session_id, principal),
    ).fetchone()
    return SessionRow(*row) if row else None


def get(sql: Sql, principal: str, session_id: str, cutoff: float) -> SessionRow:
    """Return a principal's session, or raise that it is unknown or has expired."""
    row = find(sql, principal, session_id)
    if not row:
        raise _not_found()
    row.check_not_expired(cutoff)
    return row


def page(
    sql: Sql, principal: str, cutoff: float, before: str, harness_id: str, count: int
) -> list[SessionRow]:
    """Return sessions, newest first. The order is by id, so none moves between pages."""
    before = before or "i"  # It sorts after every session's id.
    rows = sql.execute(
        f"SELECT {_COLUMNS}, {_TITLE} FROM sessions WHERE principal = ? AND id < ?"
        f" AND {_NOT_EXPIRED} AND ? IN ('', harness_id) ORDER BY id DESC LIMIT ?",
        (principal, before, cutoff, harness_id, count),
    )
    return [SessionRow(*row) for row in rows.fetchall()]


def state(sql: Sql, session_id: str) -> bytes | None:
    """Return the JSON of the `State` that a session's harness last yielded."""
    row = sql.execute(
        "SELECT state FROM sessions WHERE id = ?", (session_id,)
    ).fetchone()
    return row[0] if row else None


def is_live(sql: Sql, session_id: str) -> bool:
    """Say whether a session exists, and is not being removed."""
    row = sql.execute("SELECT phase FROM sessions WHERE id = ?", (session_id,))
    return bool(row.fetchone() == ("live",))


def running_response(sql: Sql, session_id: str) -> str | None:
    """Return the id of a session's running task, if it has one."""
    row = sql.execute(
        "SELECT responses.id FROM sessions"
        " JOIN responses ON session_id = sessions.id AND turn = turns"
        " WHERE sessions.id = ? AND responses.status = 'in_progress'",
        (session_id,),
    ).fetchone()
    return row[0] if row else None


@Essential
def begin_deletion(sql: Sql, principal: str, session_id: str) -> None:
    """Put a session out of reach. If its removal is cut short, a sweep finishes it."""
    sql.lock(session_id)
    if not find(sql, principal, session_id):
        raise _not_found()
    sql.execute("UPDATE sessions SET phase = 'deleting' WHERE id = ?", (session_id,))


@Essential
def begin_expiry(sql: Sql, cutoff: float, after: str) -> str | None:
    """Mark some expired sessions for a sweep to remove, and return the last one's id."""
    expired = f"phase = 'live' AND NOT ({_NOT_EXPIRED})"
    rows = sql.execute(
        f"SELECT id FROM sessions WHERE {expired} AND id > ? ORDER BY id LIMIT ?",
        (cutoff, after, leftovers.STEP_ROWS),
    )
    ids: list[str] = [row[0] for row in rows.fetchall()]
    if not ids:
        return None
    lock_each(sql, ids)
    sql.execute(
        f"UPDATE sessions SET phase = 'expiring'"
        f" WHERE {expired} AND id IN ({placeholders(len(ids))})",
        (cutoff, *ids),
    )
    return ids[-1]


def begin_branch(
    sql: Sql, principal: str, session_id: str, harness_id: str, now: float
) -> None:
    """Add a session that no one sees until its first task is admitted.

    It is marked for removal, but at a time to come, so a sweep takes it if this process dies.
    """
    sql.execute(
        "INSERT INTO sessions (id, principal, harness_id, phase, status, turns,"
        " created_at, updated_at, bytes) VALUES (?, ?, ?, 'deleting', 'completed', 0, ?, ?, 0)",
        (session_id, principal, harness_id, int(now), now + _PREPARATION_SECONDS),
    )


def renew_preparation(sql: Sql, session_id: str, now: float) -> None:
    """Lock a branch that is being prepared and give it more time, unless that has run out."""
    sql.lock(session_id)
    renewed = sql.execute(
        "UPDATE sessions SET updated_at = ? WHERE id = ? AND updated_at > ?",
        (now + _PREPARATION_SECONDS, session_id, now + 2 * _CLOCK_MARGIN_SECONDS),
    )
    if not renewed.rowcount:
        raise StorageFailed


def being_removed(sql: Sql, now: float) -> list[str]:
    """Return the ids of the sessions that are marked for removal."""
    rows = sql.execute(
        "SELECT id FROM sessions WHERE phase IN ('deleting', 'expiring') AND updated_at < ?",
        (now + _CLOCK_MARGIN_SECONDS,),
    )
    return [row[0] for row in rows.fetchall()]


@Essential
def remove_some(sql: Sql, session_id: str, after_turn: int) -> Removed:
    """Remove some of a marked session's rows. An expired one keeps its ids, to say so."""
    sql.lock(session_id)
    found = sql.execute("SELECT phase FROM sessions WHERE id = ?", (session_id,))
    (phase,) = found.fetchone() or (None,)
    if phase not in ("deleting", "expiring"):
        return Removed(None, [])
    turns = sql.execute(
        "SELECT turn, id, status, bytes FROM responses WHERE session_id = ? AND turn > ?"
        " ORDER BY turn LIMIT ?",
        (session_id, after_turn, leftovers.STEP_ROWS),
    ).fetchall()
    taken = leftovers.within_a_step(turns)
    with_leftovers = []
    for _, response_id, status, size in taken:
        if status == "in_progress":
            _count_unfinished(sql, session_id, response_id)
        # Until a task has ended, its events are not counted.
        is_large = size > leftovers.STEP_BYTES or status == "in_progress"
        leftovers.discard(sql, response_id, is_large=is_large)
        if is_large:
            with_leftovers.append(response_id)
    last_turn = taken[-1][0] if taken else after_turn
    removal = "DELETE FROM responses" if phase == "deleting" else _BLANK_RESPONSES
    sql.execute(
        f"{removal} WHERE session_id = ? AND turn > ? AND turn <= ?",
        (session_id, after_turn, last_turn),
    )
    files = sql.execute(
        "DELETE FROM files WHERE id IN (SELECT id FROM files WHERE session_id = ? LIMIT ?)",
        (session_id, _FILES_PER_STEP),
    ).rowcount
    has_more_turns = len(taken) < len(turns) or len(turns) == leftovers.STEP_ROWS
    if has_more_turns or files == _FILES_PER_STEP:
        return Removed(last_turn, with_leftovers)
    _finish_removal(sql, session_id)
    return Removed(None, with_leftovers)


def _count_unfinished(sql: Sql, session_id: str, response_id: str) -> None:
    """Add a task to the ledger that goes before its ending could be stored."""
    principal, harness_id = sql.execute(
        "SELECT principal, harness_id FROM sessions WHERE id = ?", (session_id,)
    ).fetchone()
    totals = running_totals.parsed(sql, response_id)
    used = ledger.usage_of(harness_id, totals, totals.get("milliseconds", 0))
    principals.charge(sql, principal, 0)
    ledger.add(sql, principal, used, time.time())


def _finish_removal(sql: Sql, session_id: str) -> None:
    key = (session_id,)
    row = sql.execute(
        "SELECT principal, phase, status, bytes + workspace_bytes FROM sessions"
        " WHERE id = ?",
        key,
    ).fetchone()
    principal, phase, status, size = row
    principals.charge(
        sql, principal, -size, running=-1 if status == "in_progress" else 0
    )
    sql.execute("DELETE FROM shares WHERE session_id = ?", key)
    if phase == "deleting":
        idempotency_keys.erase(sql, principal, session_id)
        sql.execute("DELETE FROM sessions WHERE id = ?", key)
        return
    sql.execute(
        "UPDATE sessions SET phase = 'expired', bytes = 0, workspace_bytes = 0,"
        " state = NULL WHERE id = ?",
        key,
    )


def share_id(sql: Sql, principal: str, session_id: str, cutoff: float) -> str | None:
    """Return the id of a session's share link, if it has one."""
    get(sql, principal, session_id, cutoff)
    row = sql.execute(
        "SELECT id FROM shares WHERE session_id = ?", (session_id,)
    ).fetchone()
    return row[0] if row else None


def share(sql: Sql, principal: str, session_id: str, cutoff: float) -> str:
    """Return the id of a session's share link, making one if there is none."""
    sql.lock(session_id)
    existing = share_id(sql, principal, session_id, cutoff)
    if existing:
        return existing
    link = f"share_{secrets.token_hex(24)}"
    sql.execute("INSERT INTO shares VALUES (?, ?)", (link, session_id))
    return link


@Essential
def unshare(sql: Sql, principal: str, session_id: str, cutoff: float) -> str | None:
    """Revoke a session's share link and return its id, if it had one."""
    link = share_id(sql, principal, session_id, cutoff)
    sql.execute("DELETE FROM shares WHERE session_id = ?", (session_id,))
    return link


def shared(sql: Sql, link: str, cutoff: float) -> SessionRow:
    """Return the session that a share link shows."""
    row = sql.execute(
        f"SELECT {_COLUMNS}, {_TITLE} FROM sessions WHERE {_NOT_EXPIRED}"
        " AND id = (SELECT session_id FROM shares WHERE id = ?)",
        (cutoff, link),
    ).fetchone()
    if not row:
        raise _not_found()
    return SessionRow(*row)
