"""The rows that tie each unfinished task or build to its Procrastinate job.

A dispatch is made with the work and removed with its ending. A replica fences a dispatch
before it ends the work itself, and a worker may write only while there is no fence. The
column `verdict` holds the reason for the fence, and `brief` the job's payload.
"""

import time
from collections.abc import Sequence
from typing import Literal, NamedTuple

import procrastinate
from procrastinate.jobs import Job
from procrastinate.manager import JobManager

from uhpkit._environments.store import builds
from uhpkit._settings import Settings
from uhpkit._store import responses, shared_output, tasks
from uhpkit._store.database import Sql
from uhpkit._store.postgres.database import Postgres, connection_of
from uhpkit._tasks.spec import PendingTask
from uhpkit._util.json import dumps
from uhpkit_api import errors

CHANNEL = "uhpkit_events"
"""Each notification has the ids of responses or harnesses, with spaces between."""
MAX_BATCHES = 200
"""So many ids fit in one."""
TASK = "uhpkit.task"
BUILD = "uhpkit.build"
HEARTBEAT_SECONDS = 2
ALIVE_SECONDS = 10
"""With no heartbeat this recent, new work is refused."""
RECONNECT_SECONDS = 10
"""How long workers get to report after an outage."""
_DEAD_SECONDS = 20
_CANCEL_SECONDS = 5
# How long other replicas' readers get to fetch the events of a response that is not kept.
_LINGER_SECONDS = 60

FenceReason = Literal["cancelled", "timeout", "interrupted"]

_JOBS = JobManager(procrastinate.SyncPsycopgConnector())
_ALIVE = (
    "SELECT count(*) FROM procrastinate_workers"
    " WHERE last_heartbeat > now() - make_interval(secs => ?)"
)
_UNFENCED = "key = ANY(?) AND verdict IS NULL"


class FencedJob(NamedTuple):
    """Work that a replica must end, because no worker will."""

    key: str
    reason: FenceReason
    payload: bytes
    """Empty for a build."""


class TakenJob(NamedTuple):
    """A task as its worker finds it."""

    payload: bytes
    opening_events: list[bytes]
    seconds_left: float


class WorkerStats(NamedTuple):
    """How many workers are alive, jobs are waiting, and jobs have no one to end them."""

    alive: int
    waiting: int
    abandoned: int


def key_of(build: builds.BuildKey) -> str:
    """Return the key of a build's dispatch. That of a task is its response's id."""
    return f"{build.environment_id}/{build.version}"


def build_of(key: str) -> builds.BuildKey:
    """Return the build that a dispatch's key names."""
    environment_id, _, version = key.partition("/")
    return builds.BuildKey(environment_id, int(version))


def _dispatch(
    sql: Sql, kind: str, key: str, payload: bytes, seconds: float, heard_since: float
) -> None:
    """Queue a job, if some worker has sent a heartbeat since `heard_since`.

    That is an instant, as this step may itself have waited out an outage.
    """
    if not sql.execute(_ALIVE, (time.monotonic() - heard_since,)).fetchone()[0]:
        refusal = (
            errors.HarnessUnavailableError
            if kind == TASK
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
        (key, _JOBS.defer_job(job, connection_of(sql)).id, min(seconds, 1e9), payload),
    )


def _notify(sql: Sql, subject: str) -> None:
    sql.execute(f"SELECT pg_notify('{CHANNEL}', ?)", (subject,))


def admit(
    sql: Sql,
    task: PendingTask,
    limits: tasks.AdmissionLimits,
    payload: bytes,
    heard_since: float,
) -> str:
    """Admit a task as `tasks.admit` does, and queue its job if it is new."""
    response_id = tasks.admit(sql, task.admission, task.builder.events, limits)
    if response_id == task.spec.ref.response_id:
        _dispatch(sql, TASK, response_id, payload, task.spec.seconds, heard_since)
        _notify(sql, task.spec.harness_id)
    return response_id


def start_build(
    sql: Sql,
    principal: str,
    environment_id: str,
    settings: Settings,
    heard_since: float,
) -> builds.BuildKey:
    """Record a new build, and queue its job."""
    limits = settings.max_storage_bytes, settings.max_running_builds
    key = builds.start(sql, principal, environment_id, *limits)
    _dispatch(sql, BUILD, key_of(key), b"", settings.max_build_seconds, heard_since)
    return key


def take(sql: Sql, key: str) -> TakenJob | None:
    """Return what a worker needs to run a task, unless it has been ended or fenced."""
    row = sql.execute(
        "SELECT brief, payloads, extract(epoch FROM deadline - now()) FROM dispatches"
        f" JOIN events ON response_id = key AND first_number = 0 WHERE {_UNFENCED}",
        ([key],),
    ).fetchone()
    if not row:
        return None
    payload, events, seconds_left = row
    return TakenJob(payload, events.split(b"\n"), float(seconds_left))


def unfenced(sql: Sql, keys: Sequence[str]) -> set[str]:
    """Return those of these keys whose work is still a worker's to do."""
    rows = sql.execute(f"SELECT key FROM dispatches WHERE {_UNFENCED}", (list(keys),))
    return {row[0] for row in rows.fetchall()}


async def append(
    database: Postgres, batches: Sequence[tuple[tasks.TaskRef, tasks.EventBatch]]
) -> set[str]:
    """Commit many tasks' events in one statement, and return the ids of the unfenced."""
    # One JSON value, as the driver takes far longer to encode arrays.
    given = [
        {
            "task": ref.response_id,
            "session": ref.session_id,
            "number": batch.first_number,
            "payloads": b"\n".join(batch.events).hex(),
            "state": batch.state.hex() if batch.state else None,
            "totals": batch.totals.hex() if batch.totals else None,
            "piece_number": shared_output.row_number(batch.output_start or 0),
            "piece": batch.output.hex(),
        }
        for ref, batch in batches
    ]
    [(saved, _)] = await database.execute_async(
        f"""
        WITH ours AS (
            SELECT given.* FROM json_to_recordset(?::json)
                AS given (
                    task text, session text, number int,
                    payloads text, state text, totals text, piece_number int, piece text
                )
            JOIN dispatches ON key = task AND verdict IS NULL FOR SHARE OF dispatches
        ),
        inserted AS (
            INSERT INTO events SELECT task, number, decode(payloads, 'hex') FROM ours
            WHERE payloads != '' ON CONFLICT DO NOTHING
        ),
        shared AS (
            INSERT INTO events SELECT task, piece_number, decode(piece, 'hex') FROM ours
            WHERE piece != '' ON CONFLICT DO NOTHING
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


def release(sql: Sql, key: str, *, is_fenced: bool) -> bool:
    """Remove a dispatch. Return False if it is gone, or is for the other side to end."""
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
        (key, is_fenced),
    )
    return bool(released.fetchone())


def finish(
    sql: Sql, ref: tasks.TaskRef, ending: tasks.Ending, *, is_fenced: bool
) -> bool:
    """Store a task's ending: a replica's if `is_fenced`, or else a worker's."""
    if not release(sql, ref.response_id, is_fenced=is_fenced):
        return False
    _notify(sql, ref.response_id)
    # Readers on other machines need the last events, so `purge_lingering` comes later.
    return tasks.finish(sql, ref, ending, purges=False)


def purge_lingering(sql: Sql, now: float) -> None:
    """Remove the responses that no one may read, some time after their ending."""
    rows = sql.execute(
        "SELECT id FROM responses"
        " WHERE visibility IN ('passing', 'deleted') AND completed_at < ?",
        (int(now - _LINGER_SECONDS),),
    )
    for (response_id,) in rows.fetchall():
        responses.purge(sql, response_id)


def cancel(sql: Sql, key: str) -> bool:
    """Abort a task's job. Return True if no worker has it, so that none will end it."""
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


def worker_stats(sql: Sql, trusts_silence: bool) -> WorkerStats:
    """Count workers and jobs. Without `trusts_silence`, an old heartbeat proves nothing."""
    row = sql.execute(
        f"SELECT ({_ALIVE}),"
        " (SELECT count(*) FROM procrastinate_jobs WHERE status = 'todo'),"
        f" (SELECT count(*) FROM ({_ABANDONED}) AS found)",
        (ALIVE_SECONDS, trusts_silence),
    ).fetchone()
    return WorkerStats(*row)


def fence(sql: Sql, trusts_silence: bool, most: int) -> list[FencedJob]:
    """Fence abandoned work. For some seconds, no other replica will try to end it."""
    rows = sql.execute(
        "UPDATE dispatches SET verdict = coalesce(dispatches.verdict, found.verdict),"
        f" reaping_until = now() + interval '{_CANCEL_SECONDS} s'"
        f" FROM ({_ABANDONED} LIMIT ?) AS found WHERE dispatches.key = found.key"
        " RETURNING dispatches.key, dispatches.verdict, brief",
        (trusts_silence, most),
    )
    return [FencedJob(*row) for row in rows.fetchall()]
