"""A process that runs the tasks and builds which replicas accept."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

import procrastinate
from procrastinate.exceptions import ConnectorException

from uhpkit._cluster import dispatches, fairness, payload, queue, volume
from uhpkit._cluster.appender import EventAppender
from uhpkit._environments.building.runner import BuildRunner
from uhpkit._harness_api.base import Base
from uhpkit._store.postgres.database import Postgres
from uhpkit._tasks import lifecycle
from uhpkit._tasks.execution.finalizer import Finalizer
from uhpkit._tasks.execution.runner import TaskRunner
from uhpkit._tasks.hooks import TaskHooks
from uhpkit._tasks.resources import GRACE_SECONDS, Resources
from uhpkit._tasks.response.builder import ResponseBuilder
from uhpkit._tasks.response.feeds import Feeds
from uhpkit._telemetry import logs
from uhpkit._util import threads

log = logging.getLogger("uhpkit")

# Long enough that a worker which wakes up late usually finds its own record.
_FORGET_WORKERS_SECONDS = 3600
# How long endings may take to be stored, when the process is stopping.
_LAST_WRITES_SECONDS = 10


class Worker:
    """Takes jobs from the queue, and runs their tasks and builds in this process."""

    def __init__(
        self,
        resources: Resources,
        database: Postgres,
        bases: Mapping[str, Base],
        hooks: Sequence[TaskHooks],
    ) -> None:
        self.resources = resources
        self._database = database
        self._appender = EventAppender(database)
        finalizer = Finalizer(resources, partial(dispatches.finish, is_fenced=False))
        self._tasks = TaskRunner(
            resources, bases, hooks, finalizer, self._appender.append, Feeds()
        )
        self._builds = BuildRunner(resources)
        connector = queue.connector(database.conninfo)
        self._queue = queue.JobQueue(connector, resources.settings.concurrency)
        self._app = procrastinate.App(connector=connector)
        self._app.job_manager = self._queue
        self._app.task(name=dispatches.TASK)(self._task_job)
        self._app.task(name=dispatches.BUILD)(self._build_job)

    async def start(self) -> None:
        """Begin to take jobs, and return once replicas can see this worker."""
        await volume.is_ours(self.resources.folder, self._database)
        await self._app.open_async()
        self.resources.background.supervise(self._appender.keep_committing)
        self.resources.background.supervise(self._keep_checking_fences)
        self.resources.background.supervise(self._keep_taking_jobs)
        await self._queue.is_registered.wait()

    async def drain(self, seconds: float) -> None:
        """Take no more jobs, and give the running ones this long."""
        self.resources.is_draining = True
        self._queue.is_taking = False
        deadline = asyncio.get_running_loop().time() + seconds
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds + _LAST_WRITES_SECONDS):
                while self._queue.is_busy:
                    await asyncio.gather(
                        self._tasks.drain(deadline), self._builds.drain(deadline)
                    )
                    await asyncio.sleep(0.02)

    async def close(self) -> None:
        """Drain, unless that was done, and stop all background work."""
        if not self.resources.is_draining:
            await self.drain(self.resources.settings.drain_seconds)
        self._queue.retry_on_outage = self._database.retry_on_outage = False
        await self.resources.background.cancel(GRACE_SECONDS)
        await self._tasks.close()
        await self._app.close_async()

    async def _keep_taking_jobs(self) -> None:
        while self._queue.retry_on_outage:
            try:
                await self._app.run_worker_async(
                    concurrency=self.resources.settings.concurrency,
                    delete_jobs="always",
                    fetch_job_polling_interval=1,
                    abort_job_polling_interval=1,
                    update_heartbeat_interval=dispatches.HEARTBEAT_SECONDS,
                    stalled_worker_timeout=_FORGET_WORKERS_SECONDS,
                    install_signal_handlers=False,
                )
            except ConnectorException as error:
                log.warning("Taking jobs failed: %s", error.__cause__)
            if self._queue.retry_on_outage:
                await asyncio.sleep(1)

    async def _task_job(self, key: str) -> None:
        is_aborted: asyncio.Future[None] = asyncio.Future()
        running = self.resources.background.spawn(self._run_task(key, is_aborted))
        try:
            await asyncio.shield(running)
        except asyncio.CancelledError:  # This is how Procrastinate aborts a job.
            is_aborted.set_result(None)
            await running

    async def _run_task(self, key: str, is_aborted: asyncio.Future[None]) -> None:
        job = await self._database.run_unlocked(dispatches.take, key)
        if not job:
            return
        spec = await threads.compute(len(job.payload), payload.decode, job.payload)
        opening = job.opening_events
        spec.seconds = job.seconds_left
        del job  # It holds a second copy of the attachments.
        self._queue.order.note_turn(spec.ref.principal)
        logs.new_context(request_id=spec.request_id, **spec.ref._asdict())
        threads.work_for(spec.ref.principal)
        settings = self.resources.settings
        builder = ResponseBuilder.from_events(
            opening,
            max_step=spec.max_step,
            max_bytes=settings.max_output_bytes,
            max_state_bytes=settings.max_state_bytes,
        )
        run = self._tasks.add(spec, builder)
        try:
            run.publish(opening)
            if is_aborted.done():
                run.stop(lifecycle.CANCELLED)
            elif spec.seconds <= 0:
                run.stop(lifecycle.TIMED_OUT)
            is_aborted.add_done_callback(lambda _: run.stop(lifecycle.CANCELLED))
            await run.run_to_end()
        finally:
            await self._tasks.remove(run)

    async def _build_job(self, key: str) -> None:
        self._queue.order.note_turn(fairness.BUILDS)
        await asyncio.wait([self._builds.start(dispatches.build_of(key))])
        await self._database.write(dispatches.release, key, is_fenced=False)

    async def _keep_checking_fences(self) -> None:
        """Stop the silent tasks that were ended while this worker seemed dead."""
        while True:
            await asyncio.sleep(dispatches.HEARTBEAT_SECONDS)
            runs = dict(self._tasks.runs)
            if runs:
                ours = await self._database.run_unlocked(
                    dispatches.unfenced, list(runs)
                )
                for key in runs.keys() - ours:
                    runs[key].abandon()
