"""The idempotency keys of writes to memories (MEM-72). A result names ids, and no content."""

import hashlib
import time
from typing import Any

from uhpkit._store.database import Sql
from uhpkit._util.json import dumps, loads

_LIFETIME_SECONDS = 24 * 3600
_BATCH = 1000


def digest(key: str | None, *scope: str) -> str | None:
    """Return the stored name of a key, which differs for each caller, memory and operation."""
    return hashlib.sha256(dumps([key, *scope])).hexdigest() if key else None


def result(sql: Sql, key: str | None) -> Any:
    """Return what a key's first request did, or None."""
    if not key:
        return None
    row = sql.execute("SELECT result FROM memory_keys WHERE digest = ?", (key,))
    found = row.fetchone()
    return loads(found[0]) if found else None


def record(sql: Sql, key: str | None, memory_id: str, outcome: object) -> None:
    """Remember what a key's request did."""
    if key:
        sql.execute(
            "INSERT INTO memory_keys VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
            (key, memory_id, int(time.time()), dumps(outcome)),
        )


def expire(sql: Sql) -> bool:
    """Remove a batch of old keys, and say whether there may be more."""
    removed = sql.execute(
        "DELETE FROM memory_keys WHERE digest IN"
        " (SELECT digest FROM memory_keys WHERE created_at < ? LIMIT ?)",
        (int(time.time()) - _LIFETIME_SECONDS, _BATCH),
    )
    return removed.rowcount == _BATCH
