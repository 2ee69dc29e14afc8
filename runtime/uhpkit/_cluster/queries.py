"""The SQL with which a replica learns what workers have done."""

from collections.abc import Mapping
from typing import NamedTuple

from uhpkit._store.database import Sql
from uhpkit._store.postgres.database import Postgres
from uhpkit._store.responses import PAGE_BYTES
from uhpkit._util.json import dumps

BATCHES_PER_PAGE = 256


class RecentTask(NamedTuple):
    """A task that a harness's feed may have to follow."""

    response_id: str
    session_id: str
    is_running: bool


class EventRow(NamedTuple):
    """One stored batch of a response's events."""

    response_id: str
    is_running: bool
    first_number: int | None
    """None if there are no more events."""
    payloads: bytes


async def next_events(
    database: Postgres, positions: Mapping[str, int]
) -> list[EventRow]:
    """Return the next events of many responses, each from the end of one of its batches."""
    rows = await database.execute_async(
        """
        SELECT wanted.id, coalesce(status = 'in_progress', false), first_number, payloads
        FROM json_each_text(?::json) AS wanted (id, number)
        LEFT JOIN responses ON responses.id = wanted.id
        LEFT JOIN LATERAL (
            SELECT first_number, payloads,
                sum(length(payloads)) OVER (ORDER BY first_number ROWS UNBOUNDED PRECEDING)
                    - length(payloads) AS bytes_before
            FROM events
            WHERE response_id = wanted.id AND first_number >= number::int
            ORDER BY first_number LIMIT ?
        ) AS batches ON bytes_before < ?
        ORDER BY first_number
        """,
        dumps(positions).decode(),
        BATCHES_PER_PAGE,
        PAGE_BYTES,
    )
    return list(map(EventRow._make, rows))


def recent_tasks(
    sql: Sql, harness_id: str, since: float, *, with_running: bool
) -> list[RecentTask] | None:
    """Return a harness's new tasks, oldest first, or None if the harness is gone."""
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
    return sorted({RecentTask(*row) for row in rows})


def has_been_used(sql: Sql) -> bool:
    """Say whether any replica has served a request, or any worker has started."""
    found = sql.execute(
        "SELECT EXISTS (SELECT FROM seeded_bases)"
        " OR EXISTS (SELECT FROM procrastinate_workers)"
    )
    return bool(found.fetchone()[0])
