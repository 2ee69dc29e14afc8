"""Finds the work that no worker will end, and takes it away from its worker."""

from typing import Literal, NamedTuple

from uhpkit._store.database import Sql
from uhpkit._store.postgres.database import Postgres

ALIVE_SECONDS = 10
"""With no heartbeat this recent, new work is refused."""
RECONNECT_SECONDS = 10
"""How long workers get to report after an outage."""
_DEAD_SECONDS = 20
_CANCEL_SECONDS = 5

FenceReason = Literal["cancelled", "timeout", "interrupted"]

# A worker that wakes may take a job before it sends a heartbeat.
_ABANDONED = f"""
    SELECT dispatches.key, CASE
        WHEN cancelled_at IS NOT NULL THEN 'cancelled'
        WHEN status = 'todo' THEN 'timeout'
        ELSE 'interrupted'
    END AS verdict
    FROM dispatches
    LEFT JOIN uhpkit_jobs AS jobs ON jobs.id = job_id
    LEFT JOIN uhpkit_workers AS workers ON workers.id = worker_id
    WHERE coalesce(reaping_until < now(), true) AND CASE
        WHEN verdict IS NOT NULL THEN true
        WHEN status = 'todo' THEN deadline < now()
        WHEN status = 'doing' THEN last_heartbeat IS NULL OR (
            ? AND pg_postmaster_start_time() < now() - interval '{RECONNECT_SECONDS} s' AND (
                greatest(last_heartbeat, taken_at) < now() - interval '{_DEAD_SECONDS} s'
                OR cancelled_at < now() - interval '{_CANCEL_SECONDS} s'
            )
        )
        ELSE true
    END
"""


class FencedJob(NamedTuple):
    """Work that a replica must end, because no worker will."""

    key: str
    reason: FenceReason


class WorkerStats(NamedTuple):
    """How many workers are alive, jobs are waiting, and jobs have no one to end them."""

    alive: int
    waiting: int
    abandoned: int


def worker_stats(sql: Sql, trusts_silence: bool) -> WorkerStats:
    """Count workers and jobs. Without `trusts_silence`, an old heartbeat proves nothing."""
    row = sql.execute(
        "SELECT (SELECT count(*) FROM uhpkit_workers"
        f"  WHERE last_heartbeat > now() - interval '{ALIVE_SECONDS} s'),"
        " (SELECT count(*) FROM uhpkit_waiting),"
        f" (SELECT count(*) FROM ({_ABANDONED}) AS found)",
        (trusts_silence,),
    ).fetchone()
    return WorkerStats(*row)


async def fence(database: Postgres, trusts_silence: bool, most: int) -> list[FencedJob]:
    """Fence abandoned work. For some seconds, no other replica will try to end it."""
    rows = await database.execute(
        "UPDATE dispatches SET verdict = coalesce(dispatches.verdict, found.verdict),"
        f" reaping_until = now() + interval '{_CANCEL_SECONDS} s'"
        f" FROM ({_ABANDONED} LIMIT ? FOR UPDATE OF dispatches SKIP LOCKED) AS found"
        " WHERE dispatches.key = found.key RETURNING dispatches.key, dispatches.verdict",
        trusts_silence,
        most,
    )
    return [FencedJob(*row) for row in rows]


def payload_of(sql: Sql, key: str) -> bytes | None:
    """Return a job's payload, which is empty for a build, or None if the job has ended."""
    row = sql.execute("SELECT brief FROM dispatches WHERE key = ?", (key,)).fetchone()
    return row[0] if row else None
