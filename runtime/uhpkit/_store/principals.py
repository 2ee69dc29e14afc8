"""Principals, and what they are using."""

from collections.abc import Callable
from typing import NamedTuple

from uhpkit._store.database import Sql, frequent
from uhpkit_api import errors

_MIN_MARGIN_BYTES = 64 * 1024

AllowanceOf = Callable[[str], int]
"""Gives a principal's storage allowance, to a step that first finds out who pays."""


class PrincipalUsage(NamedTuple):
    """What a principal is using now."""

    stored_bytes: int
    running_tasks: int


def enrol(sql: Sql, principal: str) -> None:
    """Add a principal, unless it is there already."""
    sql.execute(
        "INSERT INTO principals (name) VALUES (?) ON CONFLICT DO NOTHING", (principal,)
    )


@frequent
def usage(sql: Sql, principal: str) -> PrincipalUsage:
    """Return what counts against a principal's limits."""
    row = sql.execute(
        "SELECT bytes, running FROM principals WHERE name = ?", (principal,)
    ).fetchone()
    return PrincipalUsage(*row)


def charge(sql: Sql, principal: str, size: int, running: int = 0) -> None:
    """Add to a principal's stored bytes and running tasks. Either may be negative."""
    sql.last.execute(
        "UPDATE principals SET bytes = bytes + ?, running = running + ? WHERE name = ?",
        (size, running, principal),
    )


def confirm_usage(
    sql: Sql, principal: str, max_bytes: int, max_running: int = 2**31
) -> None:
    """Have a step run again if others have taken the room that it saw."""
    sql.last.require(
        "SELECT bytes <= ? AND running <= ? FROM principals WHERE name = ? FOR UPDATE",
        (max_bytes, max_running, principal),
    )


def check_room(stored: int, size: int, allowance: int) -> None:
    """Refuse `size` more bytes if they would pass the allowance."""
    if size > 0 and stored + size > allowance:
        raise errors.QuotaExhaustedError(
            "The storage allowance is used up; delete sessions, uploads or environments.",
            detail={"max_bytes": allowance, "used_bytes": stored},
        )


def admit_over_allowance(
    sql: Sql, principal: str, session_id: str, size: int, allowance: int
) -> bool:
    """Charge for a task that may free a session's files, though its principal has no room.

    Such tasks run one at a time, and only while they leave the principal's storage within
    a margin of where it was before the first. An ordinary admission forgets that ceiling.
    """
    row = sql.execute(
        "SELECT principals.bytes, storage_ceiling FROM principals"
        " JOIN sessions ON principal = name"
        " WHERE name = ? AND running = 0 AND id = ? AND workspace_bytes > 0",
        (principal, session_id),
    ).fetchone()
    if not row:
        return False
    stored, ceiling = row
    highest = stored + max(allowance // 100, _MIN_MARGIN_BYTES)
    ceiling = min(ceiling or highest, highest)
    if stored + size > ceiling:
        return False
    confirm_usage(sql, principal, ceiling - size, max_running=0)
    sql.last.execute(
        "UPDATE principals SET storage_ceiling = ? WHERE name = ?", (ceiling, principal)
    )
    charge(sql, principal, size, running=1)
    return True


def require_room(sql: Sql, principal: str, size: int, allowance: int) -> None:
    """Refuse `size` more bytes if a principal has no room for them."""
    if size > 0:
        check_room(usage(sql, principal).stored_bytes, size, allowance)
        confirm_usage(sql, principal, allowance - size)


def reserve(sql: Sql, principal: str, size: int, allowance: int) -> None:
    """Charge a principal for `size` more bytes, or refuse them."""
    require_room(sql, principal, size, allowance)
    charge(sql, principal, size)
