"""Idempotency keys, each of which leads to the response that it started.

No header holds a line break, so the stored names that begin with one are ours.
"""

import hashlib

from uhpkit._store.database import Sql, frequent

LIFETIME_SECONDS = 24 * 3600


def lock_name(principal: str, key: str) -> str:
    """Return the name under which a key is locked."""
    return f"key {principal} {key}"


def digest(key: str) -> str:
    """Return what is stored of a key once its session has been deleted."""
    return f"\n{hashlib.sha256(key.encode(errors='replace')).hexdigest()}"


@frequent
def find(sql: Sql, principal: str, key: str, now: float) -> str | None:
    """Return the id of the response that a key started, if it did."""
    row = sql.execute(
        "SELECT response_id FROM idempotency_keys"
        " WHERE principal = ? AND key IN (?, ?) AND created_at >= ?",
        (principal, key, digest(key), int(now) - LIFETIME_SECONDS),
    ).fetchone()
    return row[0] if row else None


def add(
    sql: Sql, principal: str, key: str, response_id: str, session_id: str, now: float
) -> None:
    """Record a key that `find` does not know."""
    # An expired one is left to the sweeper, under another name.
    sql.execute(
        "UPDATE idempotency_keys SET key = ? || response_id"
        " WHERE principal = ? AND key IN (?, ?)",
        ("\n", principal, key, digest(key)),
    )
    sql.execute(
        "INSERT INTO idempotency_keys VALUES (?, ?, ?, ?, ?)",
        (principal, key, response_id, int(now), session_id),
    )


def erase(sql: Sql, principal: str, session_id: str) -> None:
    """Keep only the digests of a deleted session's keys, so that a repeat still runs nothing."""
    found = sql.execute(
        "SELECT key FROM idempotency_keys WHERE session_id = ?", (session_id,)
    )
    sql.executemany(
        "UPDATE idempotency_keys SET key = ?, session_id = NULL"
        " WHERE principal = ? AND key = ? AND session_id = ?",
        [(digest(key), principal, key, session_id) for (key,) in found.fetchall()],
    )
