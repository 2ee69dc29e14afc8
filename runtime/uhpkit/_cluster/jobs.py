"""Takes a worker's jobs from the queue, several at a time and in a fair order."""

import asyncio
import logging
import time
from collections import deque
from contextlib import suppress
from typing import NamedTuple

import psycopg

from uhpkit._store.database import StorageFailed
from uhpkit._store.postgres.database import Postgres
from uhpkit._store.postgres.statements import Statement

log = logging.getLogger("uhpkit")

POLL_SECONDS = 1
# More at once would give one worker a burst that several could share.
_MAX_JOBS_PER_FETCH = 32
_MAX_INLINE_BYTES = 32 * 1024
_REMEMBERED_PRINCIPALS = 100


class TakenJob(NamedTuple):
    """A job as its worker finds it."""

    id: int
    kind: str
    key: str
    principal: str
    harness_id: str | None
    harness_revision: int | None
    """None if the payload holds the configuration itself."""
    seconds_left: float
    payload: bytes | None
    """None if it is large, as are the opening events."""
    opening: bytes | None
    asked_at: float
    """When the fetch began, by the monotonic clock."""


class FairJobs:
    """The `JobSource` of a worker. It never holds more jobs than the worker may run."""

    def __init__(self, database: Postgres, concurrency: int) -> None:
        self.is_taking = True
        """Procrastinate's own shutdown stops heartbeats and aborts, so we drain first."""
        self.is_registered = asyncio.Event()
        self._database = database
        self._connection = database.new_connection()
        self._concurrency = concurrency
        self._unstarted: dict[str, TakenJob] = {}
        self._offered: deque[TakenJob] = deque()
        self._held: set[int] = set()
        self._removed: set[str] = set()
        self._recent: dict[str, None] = {}
        """The principals that last had a turn here, the latest last."""
        self._is_fetching = False
        self._next_fetch = 0.0

    @property
    def is_busy(self) -> bool:
        return self._is_fetching or bool(self._held)

    def wake(self) -> None:
        self._next_fetch = 0

    def start(self, key: str) -> TakenJob:
        """Return the job that `take` has just named."""
        return self._unstarted.pop(key)

    def note_removed(self, key: str) -> None:
        """Record that a job left the queue with its task's ending."""
        self._removed.add(key)

    async def take(self, worker_id: int) -> tuple[int, str, str] | None:
        self.is_registered.set()
        # Procrastinate forgets a job that it aborts just before its start.
        for job in list(self._unstarted.values()):
            await self.remove(job.id, job.key)
        self._is_fetching = True
        try:
            # A notification may come during a fetch that finds nothing.
            while self.is_taking and not self._offered and self._is_fetch_due():
                await self._fetch(worker_id)
        except (psycopg.Error, StorageFailed) as error:
            # Procrastinate would stop its heartbeats while our jobs still run.
            log.warning("Taking jobs failed: %s", error)
        finally:
            self._is_fetching = False
        if not self._offered:
            return None
        job = self._offered.popleft()
        self._unstarted[job.key] = job
        return job.id, job.kind, job.key

    def _is_fetch_due(self) -> bool:
        has_room = len(self._held) < self._concurrency
        return has_room and time.monotonic() >= self._next_fetch

    async def _fetch(self, worker_id: int) -> None:
        asked_at = time.monotonic()
        self._next_fetch = float("inf")
        wanted = min(self._concurrency - len(self._held), _MAX_JOBS_PER_FETCH)
        known = ",".join(map(str, self._held))
        try:
            *_, found, more = await self._connection.run(
                Statement(
                    "SELECT uhpkit_take(?, ?, ?)", (worker_id, wanted, [*self._recent])
                ),
                # No lock is held while a worker, which may freeze, is sent the payloads.
                Statement("COMMIT AND CHAIN"),
                Statement(
                    "SELECT * FROM uhpkit_new_jobs(?, ?, ?)",
                    (worker_id, f"{{{known}}}", _MAX_INLINE_BYTES),
                ),
                Statement("SELECT min(principal) FROM uhpkit_waiting"),
            )
        finally:
            polled_at = time.monotonic() + POLL_SECONDS / 2
            self._next_fetch = min(self._next_fetch, polled_at)
        if more.rows != [(None,)]:
            self.wake()
        for row in found.rows:
            self._hold(TakenJob._make([*row, asked_at]))

    def _hold(self, job: TakenJob) -> None:
        self._held.add(job.id)
        self._offered.append(job)
        self._recent.pop(job.principal, None)
        self._recent[job.principal] = None
        if len(self._recent) > _REMEMBERED_PRINCIPALS:
            del self._recent[next(iter(self._recent))]

    async def remove(self, job_id: int, key: str) -> None:
        self._unstarted.pop(key, None)
        if key in self._removed:
            self._removed.remove(key)
        else:
            with suppress(StorageFailed):
                await self._database.execute(
                    "SELECT uhpkit_remove_jobs(ARRAY[?::bigint])", job_id
                )
        self._held.discard(job_id)
