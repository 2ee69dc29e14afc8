"""The SQL with which a replica learns what workers have done."""

from collections.abc import Mapping
from typing import NamedTuple

from uhpkit._store.database import Sql
from uhpkit._store.postgres.shared_reads import SharedReads
from uhpkit._store.postgres.statements import Statement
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
    reads: SharedReads, positions: Mapping[str, int]
) -> list[EventRow]:
    """Return the next events of many responses, each from the end of one of its batches."""
    values = (dumps(positions).decode(), BATCHES_PER_PAGE, PAGE_BYTES)
    query = Statement("SELECT * FROM uhpkit_next_events(?, ?, ?)", values)
    return list(map(EventRow._make, (await reads.fetch(query)).rows))


def recent_tasks(
    sql: Sql, principal: str, harness_id: str, since: float, *, with_running: bool
) -> list[RecentTask] | None:
    """Return a principal's new tasks on a harness, oldest first, or None if it is gone."""
    if not sql.execute(
        "SELECT 1 FROM harnesses WHERE id = ?"
        " UNION ALL SELECT 1 FROM published_harnesses WHERE id = ?",
        (harness_id, harness_id),
    ).fetchone():
        return None
    select = (
        "SELECT responses.id, sessions.id, responses.status = 'in_progress'"
        " FROM sessions JOIN responses ON session_id = sessions.id WHERE harness_id = ?"
        " AND sessions.principal = ? AND imported_by IS NULL"
    )
    rows = sql.execute(
        f"{select} AND updated_at >= ? AND responses.created_at >= ?",
        (harness_id, principal, int(since), int(since)),
    ).fetchall()
    if with_running:
        running = f"{select} AND responses.id IN (SELECT key FROM dispatches)"
        rows += sql.execute(running, (harness_id, principal)).fetchall()
    return sorted({RecentTask(*row) for row in rows})


def has_been_used(sql: Sql) -> bool:
    """Say whether any replica has served a request, or any worker has started."""
    found = sql.execute(
        "SELECT EXISTS (SELECT FROM seeded_bases)"
        " OR EXISTS (SELECT FROM uhpkit_workers)"
    )
    return bool(found.fetchone()[0])
