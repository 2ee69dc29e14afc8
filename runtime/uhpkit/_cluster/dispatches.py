"""The rows that tie each unfinished task or build to its Procrastinate job.

A dispatch is made with the work and removed with its ending. A replica fences a dispatch
before it ends the work itself, and a worker may write only while there is no fence. The
column `verdict` holds the reason for the fence, and `brief` the job's payload.
"""

import hashlib
import time
from collections.abc import Sequence
from typing import NamedTuple

from uhpkit._cluster import revisions
from uhpkit._environments.store import builds
from uhpkit._settings import Limits
from uhpkit._store import leftovers, responses, tasks
from uhpkit._store.database import Sql
from uhpkit._store.encryption import Keyring
from uhpkit._store.postgres.database import Postgres
from uhpkit._store.postgres.queue import HEARTBEAT_SECONDS
from uhpkit._tasks.spec import PendingTask
from uhpkit_api import errors

CHANNEL = "uhpkit_events"
"""Each notification has the ids of responses, or feeds' subjects, with spaces between."""
TASK = "uhpkit.task"
BUILD = "uhpkit.build"
MAX_SECONDS = 1e9
"""A later deadline would be out of PostgreSQL's range."""
# How long other replicas' readers get to fetch the events of a response that is not kept.
_LINGER_SECONDS = 60


class AdmissionTerms(NamedTuple):
    """What can refuse a new task in a cluster."""

    limits: tasks.AdmissionLimits
    heard_since: float
    """Some worker must have sent a heartbeat since this instant of the monotonic clock."""
    keyring: Keyring
    """Encrypts a configuration that has to be stored for the job."""

    @property
    def allowed_silence(self) -> float:
        return time.monotonic() - self.heard_since


def key_of(build: builds.BuildKey) -> str:
    """Return the key of a build's dispatch. That of a task is its response's id."""
    return f"{build.environment_id}/{build.version}"


def build_of(key: str) -> builds.BuildKey:
    """Return the build that a dispatch's key names."""
    environment_id, _, version = key.partition("/")
    return builds.BuildKey(environment_id, int(version))


def _require_worker(
    sql: Sql, refusal: type[errors.APIError], heard_since: float
) -> None:
    """Refuse new work unless some worker has sent a heartbeat since `heard_since`.

    That is an instant, as this step may itself have waited out an outage.
    """
    alive = sql.execute(
        "SELECT 1 FROM uhpkit_workers"
        " WHERE last_heartbeat > now() - make_interval(secs => ?) LIMIT 1",
        (time.monotonic() - heard_since,),
    )
    if not alive.fetchone():
        raise refusal("No worker is running.", retry_after=HEARTBEAT_SECONDS)


def _dispatch(
    sql: Sql,
    kind: str,
    key: str,
    principal: str,
    seconds: float,
    encoded: bytes = b"",
    harness: tuple[str | None, int | None] = (None, None),
) -> None:
    sql.execute(
        "INSERT INTO dispatches"
        " (key, job_id, deadline, principal, brief, harness_id, harness_revision)"
        " SELECT key, job_id, now() + make_interval(secs => ?), ?, ?, ?, ?"
        " FROM uhpkit_defer_jobs(?, ARRAY[?])",
        (min(seconds, MAX_SECONDS), principal, encoded, *harness, kind, key),
    )


def feed_subject(principal: str, harness_id: str, *, is_published: bool) -> str:
    """Return the subject of the notification of a new task, as `uhpkit_admit` does too.

    That of a published harness differs by principal, so that it wakes no other's feed.
    """
    if not is_published:
        return harness_id
    return hashlib.sha256((harness_id + principal).encode()).hexdigest()[:32]


def _notify(sql: Sql, subject: str) -> None:
    sql.execute(f"SELECT pg_notify('{CHANNEL}', ?)", (subject,))


def admit(sql: Sql, task: PendingTask, encoded: bytes, terms: AdmissionTerms) -> str:
    """Admit a task as `tasks.admit` does, and queue its job if it is new."""
    admission, spec = task.admission, task.spec
    response_id = tasks.admit(sql, admission, task.builder.events, terms.limits)
    if response_id != spec.ref.response_id:
        return response_id
    _require_worker(sql, errors.HarnessUnavailableError, terms.heard_since)
    revision = admission.harness_revision
    revisions.keep(sql, spec.harness_id, revision, spec.config, terms.keyring)
    harness = spec.harness_id, revision
    _dispatch(
        sql, TASK, response_id, spec.ref.principal, spec.seconds, encoded, harness
    )
    principal, is_published = spec.ref.principal, revision < 0
    _notify(sql, feed_subject(principal, spec.harness_id, is_published=is_published))
    return response_id


def start_build(
    sql: Sql,
    principal: str,
    environment_id: str,
    limits: Limits,
    heard_since: float,
) -> builds.BuildKey:
    """Record a new build, and queue its job."""
    bounds = limits.max_storage_bytes, limits.max_running_builds
    key = builds.start(sql, principal, environment_id, *bounds)
    _require_worker(sql, errors.EnvironmentUnavailableError, heard_since)
    _dispatch(sql, BUILD, key_of(key), principal, limits.max_build_seconds)
    return key


def contents(sql: Sql, key: str) -> tuple[bytes, bytes] | None:
    """Return a task's payload and opening events, unless it has been ended or fenced."""
    row: tuple[bytes, bytes] | None = sql.execute(
        "SELECT brief, payloads FROM dispatches"
        " JOIN events ON response_id = key AND first_number = 0"
        " WHERE key = ? AND verdict IS NULL",
        (key,),
    ).fetchone()
    return row


def unfenced(sql: Sql, keys: Sequence[str]) -> set[str]:
    """Return those of these keys whose work is still a worker's to do."""
    rows = sql.execute(
        "SELECT key FROM dispatches WHERE key = ANY(?) AND verdict IS NULL",
        (list(keys),),
    )
    return {row[0] for row in rows.fetchall()}


def release(sql: Sql, key: str, *, is_fenced: bool) -> bool:
    """Remove a dispatch. Return False if it is gone, or is for the other side to end."""
    # The job goes too: a worker that died before it could remove it would leave it for ever.
    released = sql.execute(
        "DELETE FROM dispatches WHERE key = ? AND (verdict IS NOT NULL) = ?"
        " RETURNING uhpkit_remove_jobs(ARRAY[job_id])",
        (key, is_fenced),
    )
    return bool(released.fetchone())


def finish(
    sql: Sql, ref: tasks.TaskRef, ending: tasks.Ending, *, is_fenced: bool
) -> bool:
    """Store a task's ending: a replica's if `is_fenced`, or else a worker's."""
    sql.lock(ref.session_id)
    if not release(sql, ref.response_id, is_fenced=is_fenced):
        return False
    _notify(sql, ref.response_id)
    # Readers on other machines need the last events, so `purge_lingering` comes later.
    return tasks.finish(sql, ref, ending, purges=False)


def purge_lingering(sql: Sql, now: float) -> bool:
    """Remove some responses that no one may read, a while after their ending."""
    found = sql.execute(
        "SELECT id, bytes FROM responses"
        " WHERE visibility IN ('passing', 'deleted') AND completed_at < ? LIMIT ?",
        (int(now - _LINGER_SECONDS), leftovers.STEP_ROWS),
    )
    rows = leftovers.within_a_step(found.fetchall())
    if rows:
        responses.purge(sql, [row[0] for row in rows])
    return bool(rows)


async def cancel(database: Postgres, key: str) -> bool:
    """Abort a task's job. Return True if no worker has it, so that none will end it."""
    rows = await database.execute(
        "UPDATE dispatches SET cancelled_at = coalesce(cancelled_at, now())"
        " WHERE key = ? RETURNING uhpkit_abort_job(job_id)",
        key,
    )
    return rows == [(False,)]
