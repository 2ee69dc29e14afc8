"""Principals: their tokens, and what they are using."""

import hashlib
import secrets
import time
from collections.abc import Callable
from typing import NamedTuple

from uhpkit._store.database import Sql, frequent
from uhpkit_api import errors

_MIN_MARGIN_BYTES = 64 * 1024

AllowanceOf = Callable[[str], int]
"""Gives a principal's storage allowance, to a step that first finds out who pays."""


class Token(NamedTuple):
    """What is kept of a token, apart from its hash."""

    id: str
    principal: str
    created_at: int
    revoked_at: int | None


class PrincipalUsage(NamedTuple):
    """What a principal is using now."""

    stored_bytes: int
    running_tasks: int


def digest(token: str) -> str:
    """Return the hash under which a token is stored."""
    # Tokens are 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def enrol(sql: Sql, principal: str) -> None:
    """Add a principal, unless it is there already."""
    sql.execute(
        "INSERT INTO principals (name) VALUES (?) ON CONFLICT DO NOTHING", (principal,)
    )


def create_token(sql: Sql, principal: str) -> str:
    """Make a token and return it. Only its hash is kept."""
    enrol(sql, principal)
    token = f"uhp_{secrets.token_urlsafe(32)}"
    sql.execute(
        "INSERT INTO tokens (hash, id, principal, created_at) VALUES (?, ?, ?, ?)",
        (digest(token), f"tok_{secrets.token_hex(6)}", principal, int(time.time())),
    )
    return token


def create_first_token(sql: Sql, principal: str) -> str | None:
    """Make a token and return it, if the store has never had one."""
    sql.lock("first token")
    has_any = sql.execute("SELECT 1 FROM tokens LIMIT 1").fetchone()
    return None if has_any else create_token(sql, principal)


@frequent
def of_token(sql: Sql, token_digest: str) -> str | None:
    """Return the principal of a token that has not been revoked."""
    row = sql.execute(
        "SELECT principal FROM tokens WHERE hash = ? AND revoked_at IS NULL",
        (token_digest,),
    ).fetchone()
    return row[0] if row else None


def tokens(sql: Sql) -> list[Token]:
    """Return every token, oldest first."""
    rows = sql.execute(
        "SELECT id, principal, created_at, revoked_at FROM tokens ORDER BY created_at, id"
    )
    return [Token(*row) for row in rows.fetchall()]


def revoke(sql: Sql, which: str) -> int:
    """Revoke a token, given itself or its id, or else all of a principal's."""
    return sql.execute(
        "UPDATE tokens SET revoked_at = COALESCE(revoked_at, ?)"
        " WHERE id = ? OR hash = ? OR principal = ?",
        (int(time.time()), which, digest(which), which),
    ).rowcount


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
