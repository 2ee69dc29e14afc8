"""Limits each principal's requests over all the replicas of a cluster."""

from uhpkit._store.database import Cursor, Sql
from uhpkit._store.postgres.database import Postgres


class SharedRateLimiter:
    """The `RateLimiter` whose token buckets are rows in the database."""

    def __init__(self, database: Postgres) -> None:
        self._database = database

    async def spend(self, principal: str, per_minute: int) -> float:
        spent = await self._database.write(_spend, principal, per_minute)
        return 0 if spent.rowcount else 60 / per_minute


def _spend(sql: Sql, principal: str, per_minute: int) -> Cursor:
    """Its result is read after the commit, so the bucket is locked for no round trip."""
    credit = (
        "least(held.credit + extract(epoch FROM now() - held.spent_at) / 60"
        " * (excluded.credit + 1), excluded.credit + 1)"
    )
    sql.execute("SET LOCAL synchronous_commit = off")  # Nor does it wait for the disk.
    return sql.execute(
        "INSERT INTO request_credit AS held VALUES (?, ?, now()) ON CONFLICT (principal)"
        f" DO UPDATE SET credit = {credit} - 1, spent_at = now() WHERE {credit} >= 1",
        (principal, per_minute - 1),
    )
