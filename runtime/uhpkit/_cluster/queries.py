"""PostgreSQL only: the steps that a replica needs because tasks run elsewhere."""

from collections.abc import Mapping
from typing import NamedTuple

from uhpkit._store.database import Sql
from uhpkit._store.postgres import Postgres
from uhpkit._util.json import dumps

BATCHES_PER_PAGE = 256


class News(NamedTuple):
    response_id: str
    is_running: bool
    first_number: int | None
    """None if there are no more events."""
    payloads: bytes


async def news(database: Postgres, positions: Mapping[str, int]) -> list[News]:
    """The next events of many responses, each from the end of one of its batches."""
    rows = await database.express(
        """
        SELECT wanted.id, coalesce(status = 'in_progress', false), first_number, payloads
        FROM json_each_text(?::json) AS wanted (id, number)
        LEFT JOIN responses ON responses.id = wanted.id
        LEFT JOIN LATERAL (
            SELECT first_number, payloads FROM events
            WHERE response_id = wanted.id AND first_number >= number::int
            ORDER BY first_number LIMIT ?
        ) AS batches ON true
        ORDER BY first_number
        """,
        dumps(positions).decode(),
        BATCHES_PER_PAGE,
    )
    return list(map(News._make, rows))


def recent_tasks(
    sql: Sql, harness_id: str, since: float, *, with_running: bool
) -> dict[str, tuple[str, bool]] | None:
    """A harness's new tasks, each with its session and whether it runs, if it exists."""
    if not sql.execute(
        "SELECT 1 FROM harnesses WHERE id = ?", (harness_id,)
    ).fetchone():
        return None
    select = (
        "SELECT responses.id, sessions.id, responses.status = 'in_progress'"
        " FROM sessions JOIN responses ON session_id = sessions.id WHERE harness_id = ?"
    )
    rows = sql.execute(
        f"{select} AND updated_at >= ? AND responses.created_at >= ?",
        (harness_id, int(since), int(since)),
    ).fetchall()
    if with_running:
        running = f"{select} AND responses.id IN (SELECT key FROM dispatches)"
        rows += sql.execute(running, (harness_id,)).fetchall()
    return {row[0]: row[1:] for row in sorted(rows)}


def spend_request(sql: Sql, principal: str, per_minute: int) -> bool:
    credit = (
        "least(held.credit + extract(epoch FROM now() - held.spent_at) / 60"
        " * (excluded.credit + 1), excluded.credit + 1)"
    )
    spent = sql.execute(
        "INSERT INTO request_credit AS held VALUES (?, ?, now()) ON CONFLICT (principal)"
        f" DO UPDATE SET credit = {credit} - 1, spent_at = now() WHERE {credit} >= 1",
        (principal, per_minute - 1),
    )
    return bool(spent.rowcount)


def has_been_used(sql: Sql) -> bool:
    found = sql.execute(
        "SELECT EXISTS (SELECT FROM seeded_bases)"
        " OR EXISTS (SELECT FROM procrastinate_workers)"
    )
    return bool(found.fetchone()[0])
