"""A process that runs the tasks and builds which replicas accept."""

import asyncio
import logging
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from uhpkit._cluster import dispatches, payload, volume
from uhpkit._cluster.batches import ProgressWriter
from uhpkit._cluster.jobs import POLL_SECONDS, FairJobs, TakenJob
from uhpkit._cluster.revisions import JobConfigs
from uhpkit._environments.building.runner import BuildRunner
from uhpkit._harness_api.base import Base
from uhpkit._store.database import StorageFailed
from uhpkit._store.encryption import DecryptionFailed
from uhpkit._store.postgres import queue
from uhpkit._store.postgres.database import Postgres
from uhpkit._store.tasks import Ending, TaskRef
from uhpkit._tasks import lifecycle
from uhpkit._tasks.execution.finalizer import Finalizer
from uhpkit._tasks.execution.runner import TaskRunner
from uhpkit._tasks.hooks import TaskHooks
from uhpkit._tasks.resources import GRACE_SECONDS, Resources
from uhpkit._tasks.response.builder import ResponseBuilder
from uhpkit._tasks.response.feeds import Feeds
from uhpkit._tasks.spec import TaskSpec
from uhpkit._telemetry import logs
from uhpkit._util import threads
from uhpkit_api import models

log = logging.getLogger("uhpkit")

# Long enough that a worker which wakes up late usually finds its own record.
_FORGET_WORKERS_SECONDS = 3600
# How long endings may take to be stored, when the process is stopping.
_LAST_WRITES_SECONDS = 10


class _JobContents(NamedTuple):
    spec: TaskSpec
    opening: list[bytes]
    failure: lifecycle.Outcome | None
    """How the task must end, if this worker cannot run it."""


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
        self._writer = ProgressWriter(database)
        finalizer = Finalizer(resources, self._finish)
        self._tasks = TaskRunner(
            resources, bases, hooks, finalizer, self._writer.append, Feeds()
        )
        self._builds = BuildRunner(resources)
        self._configs = JobConfigs(database, resources.keyring)
        self._jobs = FairJobs(database, resources.settings.concurrency)
        self._app = queue.app_for(database, self._jobs)
        self._app.task(name=dispatches.TASK)(self._task_job)
        self._app.task(name=dispatches.BUILD)(self._build_job)

    async def start(self) -> None:
        """Begin to take jobs, and return once replicas can see this worker."""
        await volume.is_ours(self.resources.folder, self._database)
        self.resources.background.supervise(self._keep_checking_fences)
        self.resources.background.supervise(self._keep_taking_jobs)
        await self._jobs.is_registered.wait()

    async def drain(self, seconds: float) -> None:
        """Take no more jobs, and give the running ones this long."""
        self.resources.is_draining = True
        self._jobs.is_taking = False
        deadline = asyncio.get_running_loop().time() + seconds
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds + _LAST_WRITES_SECONDS):
                while self._jobs.is_busy:
                    await asyncio.gather(
                        self._tasks.drain(deadline), self._builds.drain(deadline)
                    )
                    await asyncio.sleep(0.02)

    async def close(self) -> None:
        """Drain, unless that was done, and stop all background work."""
        if not self.resources.is_draining:
            await self.drain(self.resources.settings.drain_seconds)
        self._database.outages.are_waited_out = False
        await self.resources.background.cancel(GRACE_SECONDS)
        await self._tasks.close()

    async def _keep_taking_jobs(self) -> None:
        while self._database.outages.are_waited_out:
            try:
                await self._app.run_worker_async(
                    concurrency=self.resources.settings.concurrency,
                    delete_jobs="always",
                    fetch_job_polling_interval=POLL_SECONDS,
                    abort_job_polling_interval=POLL_SECONDS,
                    update_heartbeat_interval=queue.HEARTBEAT_SECONDS,
                    stalled_worker_timeout=_FORGET_WORKERS_SECONDS,
                    install_signal_handlers=False,
                )
            except StorageFailed:
                log.warning(
                    "The worker could not tell the database that it has stopped"
                )
            if self._database.outages.are_waited_out:
                await asyncio.sleep(1)

    async def _task_job(self, key: str) -> None:
        is_aborted: asyncio.Future[None] = asyncio.Future()
        job = self._jobs.start(key)
        running = self.resources.background.spawn(self._run_task(job, is_aborted))
        try:
            await asyncio.shield(running)
        except asyncio.CancelledError:  # This is how Procrastinate aborts a job.
            is_aborted.set_result(None)
            await running

    async def _read_task(self, job: TakenJob) -> _JobContents | None:
        """Return a job's task and opening events, unless it is no longer this worker's."""
        threads.work_for(job.principal)
        encoded, opening = job.payload, job.opening
        # A worker that froze after its fetch may have been fenced since.
        is_stale = time.monotonic() - job.asked_at > queue.HEARTBEAT_SECONDS
        if is_stale or not (encoded and opening):
            found = await self._database.read_large(dispatches.contents, job.key)
            if not found:
                return None
            encoded, opening = found
        config, failure = None, None
        if job.harness_id and job.harness_revision:
            try:
                config = await self._configs.get(job.harness_id, job.harness_revision)
            except DecryptionFailed as error:
                log.error(
                    "This worker's encryption_keys lack a key that a replica uses"
                )
                config = models.HarnessCreate(base="")
                failure = lifecycle.failed(error.type, error.code, error.message)
        spec = await threads.compute(len(encoded), payload.decode, encoded, config)
        spec.seconds = job.seconds_left
        return _JobContents(spec, opening.split(b"\n"), failure)

    async def _finish(self, ref: TaskRef, ending: Ending) -> bool:
        is_first = await self._writer.finish(ref, ending)
        if is_first:
            self._jobs.note_removed(ref.response_id)
        return is_first

    async def _run_task(self, job: TakenJob, is_aborted: asyncio.Future[None]) -> None:
        found = await self._read_task(job)
        if not found:
            return
        spec, opening, failure = found
        logs.new_context(request_id=spec.request_id, **spec.ref._asdict())
        limits = self.resources.settings.limits_of(spec.ref.principal)
        builder = ResponseBuilder.from_events(
            opening,
            max_step=spec.max_step,
            max_bytes=limits.max_output_bytes,
            max_state_bytes=limits.max_state_bytes,
        )
        run = self._tasks.add(spec, builder)
        try:
            run.publish(opening)
            if is_aborted.done():
                run.stop(lifecycle.CANCELLED)
            elif failure:
                run.stop(failure)
            elif spec.seconds <= 0:
                run.stop(lifecycle.TIMED_OUT)
            is_aborted.add_done_callback(lambda _: run.stop(lifecycle.CANCELLED))
            await run.run_to_end()
        finally:
            await self._tasks.remove(run)

    async def _build_job(self, key: str) -> None:
        principal = self._jobs.start(key).principal
        threads.work_for(principal)
        await asyncio.wait([self._builds.start(dispatches.build_of(key), principal)])
        await self._database.write(dispatches.release, key, is_fenced=False)

    async def _keep_checking_fences(self) -> None:
        """Stop the silent tasks that were ended while this worker seemed dead."""
        while True:
            await asyncio.sleep(queue.HEARTBEAT_SECONDS)
            runs = dict(self._tasks.runs)
            if runs:
                ours = await self._database.read(dispatches.unfenced, list(runs))
                for key in runs.keys() - ours:
                    runs[key].abandon()
