"""PostgreSQL only: what ties an unfinished task or build to its Procrastinate job.

A dispatch is made with the work and removed with its ending. A worker may write only while
the dispatch has no verdict, which a replica passes before it ends the work itself.
"""

import time
from collections.abc import Sequence
from typing import NamedTuple

import procrastinate
from procrastinate.jobs import Job
from procrastinate.manager import JobManager

from uhpkit._store import builds, responses, tasks
from uhpkit._store.database import Sql
from uhpkit._store.postgres import Postgres, connection_of
from uhpkit._util.json import dumps
from uhpkit_api import errors

CHANNEL = "uhpkit_events"
"""Each notification has the ids of responses or harnesses, with spaces between."""
MAX_BATCHES = 200
"""So many ids fit in one."""
TASK, BUILD = "uhpkit.task", "uhpkit.build"
HEARTBEAT_SECONDS = 2
# With no heartbeat this recent, work is refused. Past the second, a worker is dead.
ALIVE_SECONDS, _DEAD_SECONDS = 10, 20
# How long workers get to report after an outage, and to heed a cancellation.
RECONNECT_SECONDS, _CANCEL_SECONDS = 10, 5

_JOBS = JobManager(procrastinate.SyncPsycopgConnector())
_ALIVE = (
    "SELECT count(*) FROM procrastinate_workers"
    " WHERE last_heartbeat > now() - make_interval(secs => ?)"
)
_OURS = "key = ANY(?) AND verdict IS NULL"


class Condemned(NamedTuple):
    key: str
    verdict: str
    """`cancelled`, `timeout` or `interrupted`."""
    brief: bytes
    """Empty for a build."""


def key_of(build: builds.BuildKey) -> str:
    return f"{build.environment_id}/{build.version}"


def build_of(key: str) -> builds.BuildKey:
    environment_id, _, version = key.partition("/")
    return builds.BuildKey(environment_id, int(version))


def _dispatch(
    sql: Sql, kind: str, key: str, brief: bytes, seconds: float, heard_since: float
) -> None:
    """`heard_since` is an instant, as this step may itself have waited out an outage."""
    if not sql.execute(_ALIVE, (time.monotonic() - heard_since,)).fetchone()[0]:
        refusal = (
            errors.HarnessUnavailableError
            if brief
            else errors.EnvironmentUnavailableError
        )
        raise refusal("No worker is running.", retry_after=HEARTBEAT_SECONDS)
    job = Job(
        queue="uhpkit",
        lock=None,
        queueing_lock=None,
        task_name=kind,
        task_kwargs={"key": key},
    )
    sql.execute(
        "INSERT INTO dispatches (key, job_id, deadline, brief)"
        " VALUES (?, ?, now() + make_interval(secs => ?), ?)",
        (key, _JOBS.defer_job(job, connection_of(sql)).id, min(seconds, 1e9), brief),
    )


def _notify(sql: Sql, subject: str) -> None:
    sql.execute(f"SELECT pg_notify('{CHANNEL}', ?)", (subject,))


def admit(
    sql: Sql,
    task: tasks.Admission,
    opening: tasks.EventBatch,
    terms: tasks.AdmissionLimits,
    brief: bytes,
    seconds: float,
    heard_since: float,
) -> str:
    if (answering := tasks.admit(sql, task, opening, terms)) == task.owner.response_id:
        _dispatch(sql, TASK, answering, brief, seconds, heard_since)
        _notify(sql, task.harness_id)
    return answering


def start_build(
    sql: Sql,
    principal: str,
    environment_id: str,
    terms: tuple[int, int],
    seconds: float,
    heard_since: float,
) -> builds.BuildKey:
    key = builds.start(sql, principal, environment_id, *terms)
    _dispatch(sql, BUILD, key_of(key), b"", seconds, heard_since)
    return key


def take(sql: Sql, key: str) -> tuple[bytes, list[bytes], float] | None:
    """A task's brief, its opening events, and the seconds that it has left."""
    row = sql.execute(
        "SELECT brief, payloads, extract(epoch FROM deadline - now()) FROM dispatches"
        f" JOIN events ON response_id = key AND first_number = 0 WHERE {_OURS}",
        ([key],),
    ).fetchone()
    return (row[0], row[1].split(b"\n"), float(row[2])) if row else None


def still_ours(sql: Sql, keys: Sequence[str]) -> set[str]:
    rows = sql.execute(f"SELECT key FROM dispatches WHERE {_OURS}", (list(keys),))
    return {row[0] for row in rows.fetchall()}


async def append(
    database: Postgres, batches: Sequence[tuple[tasks.TaskRef, tasks.EventBatch]]
) -> set[str]:
    """The events of many tasks in one statement. It gives those that were still ours."""
    # One JSON value, as the driver takes far longer to encode arrays.
    given = [
        {
            "task": owner.response_id,
            "session": owner.session_id,
            "number": batch.first_number,
            "payloads": b"\n".join(batch.payloads).hex(),
            "state": batch.state and batch.state.hex(),
            "totals": batch.totals and batch.totals.hex(),
        }
        for owner, batch in batches
    ]
    [(saved, _)] = await database.express(
        f"""
        WITH ours AS (
            SELECT given.* FROM json_to_recordset(?::json)
                AS given (
                    task text, session text, number int,
                    payloads text, state text, totals text
                )
            JOIN dispatches ON key = task AND verdict IS NULL FOR SHARE OF dispatches
        ),
        inserted AS (
            INSERT INTO events SELECT task, number, decode(payloads, 'hex') FROM ours
            WHERE payloads != '' ON CONFLICT DO NOTHING
        ),
        counted AS (
            INSERT INTO events SELECT task, {tasks.TOTALS_ROW}, decode(totals, 'hex')
            FROM ours WHERE totals IS NOT NULL
            ON CONFLICT (response_id, first_number) DO UPDATE SET payloads = excluded.payloads
        ),
        remembered AS (
            UPDATE sessions SET state = decode(ours.state, 'hex') FROM ours
            WHERE id = session AND ours.state IS NOT NULL
        )
        SELECT string_agg(task, ' '), pg_notify('{CHANNEL}', string_agg(task, ' '))
        FROM ours
        """,
        dumps(given).decode(),
    )
    return set((saved or "").split())


def release(sql: Sql, key: str, *, is_condemned: bool) -> bool:
    """False if the dispatch is gone, or is for the other side to end."""
    # The job goes too: a worker that died before it could remove it would leave it for ever.
    released = sql.execute(
        """
        WITH released AS (
            DELETE FROM dispatches WHERE key = ? AND (verdict IS NOT NULL) = ?
            RETURNING job_id
        ),
        removed AS (
            DELETE FROM procrastinate_jobs WHERE id = (SELECT job_id FROM released)
        )
        SELECT job_id FROM released
        """,
        (key, is_condemned),
    )
    return bool(released.fetchone())


def finish(
    sql: Sql, owner: tasks.TaskRef, ending: tasks.Ending, *, is_condemned: bool
) -> bool:
    if not release(sql, owner.response_id, is_condemned=is_condemned):
        return False
    _notify(sql, owner.response_id)
    # Readers on other machines need the last events, so `purge_lingering` comes later.
    return tasks.finish(sql, owner, ending, purges=False)


def purge_lingering(sql: Sql, before: float) -> None:
    rows = sql.execute(
        "SELECT id FROM responses"
        " WHERE visibility IN ('passing', 'deleted') AND completed_at < ?",
        (int(before),),
    )
    for (response_id,) in rows.fetchall():
        responses.purge(sql, response_id)


def cancel(sql: Sql, key: str) -> bool:
    """Abort a task's job. True if no worker has it, so that none will end it."""
    row = sql.execute(
        "UPDATE dispatches SET cancelled_at = coalesce(cancelled_at, now())"
        " WHERE key = ? RETURNING job_id",
        (key,),
    ).fetchone()
    if not row:
        return False
    _JOBS.cancel_job_by_id(row[0], abort=True, connection=connection_of(sql))
    status = sql.execute("SELECT status FROM procrastinate_jobs WHERE id = ?", row)
    return bool(status.fetchone() != ("doing",))


# A worker that wakes may take a job before it sends a heartbeat.
_TAKEN_AT = "SELECT max(at) FROM procrastinate_events WHERE job_id = jobs.id AND type = 'started'"
_ABANDONED = f"""
    SELECT key, CASE
        WHEN cancelled_at IS NOT NULL THEN 'cancelled'
        WHEN status = 'todo' THEN 'timeout'
        ELSE 'interrupted'
    END AS verdict
    FROM dispatches
    LEFT JOIN procrastinate_jobs AS jobs ON jobs.id = job_id
    LEFT JOIN procrastinate_workers AS workers ON workers.id = worker_id
    WHERE coalesce(reaping_until < now(), true) AND CASE
        WHEN verdict IS NOT NULL THEN true
        WHEN status = 'todo' THEN deadline < now()
        WHEN status = 'doing' THEN last_heartbeat IS NULL OR (
            ? AND pg_postmaster_start_time() < now() - interval '{RECONNECT_SECONDS} s' AND (
                greatest(last_heartbeat, ({_TAKEN_AT})) < now() - interval '{_DEAD_SECONDS} s'
                OR cancelled_at < now() - interval '{_CANCEL_SECONDS} s'
            )
        )
        ELSE true
    END
"""


def census(sql: Sql, trusts_silence: bool) -> tuple[int, int, int]:
    """Live workers, waiting jobs, and dispatches that no worker will end."""
    alive, waiting, abandoned = sql.execute(
        f"SELECT ({_ALIVE}),"
        " (SELECT count(*) FROM procrastinate_jobs WHERE status = 'todo'),"
        f" (SELECT count(*) FROM ({_ABANDONED}) AS found)",
        (ALIVE_SECONDS, trusts_silence),
    ).fetchone()
    return alive, waiting, abandoned


def condemn(sql: Sql, trusts_silence: bool, most: int) -> list[Condemned]:
    """Pass verdicts. For some seconds, no other replica will try to carry them out."""
    rows = sql.execute(
        "UPDATE dispatches SET verdict = coalesce(dispatches.verdict, found.verdict),"
        f" reaping_until = now() + interval '{_CANCEL_SECONDS} s'"
        f" FROM ({_ABANDONED} LIMIT ?) AS found WHERE dispatches.key = found.key"
        " RETURNING dispatches.key, dispatches.verdict, brief",
        (trusts_silence, most),
    )
    return [Condemned(*row) for row in rows.fetchall()]
