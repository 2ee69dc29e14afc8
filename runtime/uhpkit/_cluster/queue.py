"""Takes jobs from Procrastinate, in a way that outlasts an outage of the database."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import procrastinate
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Job, Status
from procrastinate.manager import JobManager
from psycopg_pool import AsyncConnectionPool

from uhpkit._cluster.fairness import FairOrder
from uhpkit._store.postgres.database import RETRY_SECONDS, is_outage

T = TypeVar("T")

_AUDIT_SECONDS = 3
# A worker that was long silent has been forgotten, and its heartbeats would go nowhere.
_REGISTER_AGAIN = (
    "INSERT INTO procrastinate_workers (id) OVERRIDING SYSTEM VALUE VALUES (%(id)s)"
    " ON CONFLICT DO NOTHING"
)
_REMOVE = "DELETE FROM procrastinate_jobs WHERE id = %(id)s"


def connector(conninfo: str) -> procrastinate.PsycopgConnector:
    """Return Procrastinate's connections, with no transaction and no check before use.

    Each query is one statement, and is tried again, so it needs one round trip only.
    """

    def pool(**options: Any) -> AsyncConnectionPool[Any]:
        del options["check"]
        return AsyncConnectionPool(**options)

    return procrastinate.PsycopgConnector(
        pool_factory=pool,
        conninfo=conninfo,
        configure=lambda connection: connection.set_autocommit(True),
        min_size=3,
        # The pool's own backoff would go on until this worker was taken for dead.
        timeout=2,
        reconnect_timeout=1,
    )


class JobQueue(JobManager):
    """Retries its queries, since Procrastinate's worker stops at the first that fails."""

    def __init__(
        self, connector: procrastinate.PsycopgConnector, concurrency: int
    ) -> None:
        super().__init__(connector)
        self.is_taking = True
        """Procrastinate's own shutdown stops heartbeats and aborts, so we drain first."""
        self.retry_on_outage = True
        self.is_registered = asyncio.Event()
        self.order = FairOrder(connector)
        self._concurrency = concurrency
        self._may_have_backlog = True
        """Jobs wait only once a worker is full, so until then order costs nothing."""
        self._held: set[int | None] = set()
        self._is_fetching = False
        self._notifications = 0
        self._next_audit = 0.0

    @property
    def is_busy(self) -> bool:
        return self._is_fetching or bool(self._held)

    async def _with_retries(self, query: Callable[[], Awaitable[T]]) -> T:
        while True:
            try:
                return await query()
            except ConnectorException as error:
                if not (self.retry_on_outage and is_outage(error)):
                    raise
            await asyncio.sleep(RETRY_SECONDS)

    async def register_worker(self) -> int:
        worker_id = await super().register_worker()
        self.is_registered.set()
        return worker_id

    async def update_heartbeat(self, worker_id: int) -> None:
        await self._with_retries(partial(super().update_heartbeat, worker_id))

    async def list_jobs_to_abort_async(self, queue: str | None = None) -> Iterable[int]:
        return await self._with_retries(
            partial(super().list_jobs_to_abort_async, queue)
        )

    async def listen_for_jobs(
        self, *, on_notification: Any, queues: Iterable[str] | None = None
    ) -> None:
        async def count(**notification: Any) -> None:
            self._notifications += 1
            await on_notification(**notification)

        listen = super().listen_for_jobs
        await self._with_retries(partial(listen, on_notification=count, queues=queues))

    async def fetch_job(
        self, queues: Iterable[str] | None, worker_id: int
    ) -> Job | None:
        self._is_fetching = True
        try:
            job = await self._with_retries(partial(self._fetch, queues, worker_id))
            if job:
                self._held.add(job.id)
                self._may_have_backlog |= len(self._held) >= self._concurrency
        finally:
            self._is_fetching = False
        return job

    async def _fetch(self, queues: Iterable[str] | None, worker_id: int) -> Job | None:
        if self.is_taking and time.monotonic() > self._next_audit:
            await self.connector.execute_query_async(_REGISTER_AGAIN, id=worker_id)
            # A job is ours, and unknown to us, if the answer to its fetch was lost.
            held = set(self._held)
            for job in await self.list_jobs_async(status="doing", worker_id=worker_id):
                if job.id not in held:
                    return job
            self._next_audit = time.monotonic() + _AUDIT_SECONDS
        # The worker forgets a notification that comes during a fetch which finds nothing.
        notifications = None
        while self.is_taking and notifications != self._notifications:
            notifications = self._notifications
            if self._may_have_backlog:
                self._may_have_backlog = await self.order.promote_next()
            fetched = await super().fetch_job(queues, worker_id)
            if fetched:
                return fetched
        return None

    async def finish_job(self, job: Job, status: Status, delete_job: bool) -> None:
        # It has usually gone with its dispatch, which Procrastinate's query takes for an error.
        remove = partial(self.connector.execute_query_async, _REMOVE, id=job.id)
        with suppress(ConnectorException):
            await self._with_retries(remove)
        self._held.discard(job.id)
