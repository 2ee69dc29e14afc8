"""Idempotency keys, each of which leads to the response that it started."""

from uhpkit._store import leftovers, responses
from uhpkit._store.database import Sql, frequent, placeholders

LIFETIME_SECONDS = 24 * 3600


def lock_name(principal: str, key: str) -> str:
    """Return the name under which a key is locked."""
    return f"key {principal} {key}"


@frequent
def find(sql: Sql, principal: str, key: str, now: float) -> str | None:
    """Return the id of the response that a key started, if it did."""
    row = sql.execute(
        "SELECT response_id FROM idempotency_keys"
        " WHERE principal = ? AND key = ? AND created_at >= ?",
        (principal, key, int(now) - LIFETIME_SECONDS),
    ).fetchone()
    return row[0] if row else None


def add(
    sql: Sql, principal: str, key: str, response_id: str, session_id: str, now: float
) -> None:
    """Record a key that `find` does not know."""
    # An expired one is left to the sweeper, under a name that no header can carry.
    sql.execute(
        "UPDATE idempotency_keys SET key = ? || response_id"
        " WHERE principal = ? AND key = ?",
        ("\n", principal, key),
    )
    sql.execute(
        "INSERT INTO idempotency_keys VALUES (?, ?, ?, ?, ?)",
        (principal, key, response_id, int(now), session_id),
    )


def expire_some(sql: Sql, now: float) -> bool:
    """Forget old keys, and the responses that only they reach. True if there were any."""
    found = sql.execute(
        "SELECT response_id, keys.created_at, visibility, status,"
        " CASE WHEN visibility = 'unstored' THEN bytes ELSE 0 END"
        " FROM idempotency_keys AS keys LEFT JOIN responses ON id = response_id"
        " WHERE keys.created_at < ? ORDER BY keys.created_at LIMIT ?",
        (int(now) - LIFETIME_SECONDS, leftovers.STEP_ROWS),
    )
    rows = leftovers.within_a_step(found.fetchall())
    if not rows:
        return False
    unstored = {row[0]: row[3] for row in rows if row[2] == "unstored"}
    ended = [each for each, status in unstored.items() if status != "in_progress"]
    if ended:
        responses.purge(sql, ended)
    sql.executemany(
        "UPDATE responses SET visibility = 'passing' WHERE id = ?",
        [(each,) for each in unstored.keys() - ended],
    )
    sql.execute(
        "DELETE FROM idempotency_keys"
        f" WHERE created_at <= ? AND response_id IN ({placeholders(len(rows))})",
        (rows[-1][1], *(row[0] for row in rows)),
    )
    return True
