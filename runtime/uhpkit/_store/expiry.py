"""The sweeper's step for idempotency keys."""

from uhpkit._store import leftovers, responses
from uhpkit._store.database import Sql, placeholders
from uhpkit._store.idempotency_keys import LIFETIME_SECONDS


def expire_some_keys(sql: Sql, now: float) -> bool:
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
