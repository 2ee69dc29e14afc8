"""A process that runs the tasks and builds which replicas accept."""

import asyncio
import logging
from contextlib import suppress
from functools import partial

import procrastinate
from procrastinate.exceptions import ConnectorException

from uhpkit._cluster import dispatches, queue, volume
from uhpkit._settings import Settings
from uhpkit._store import tasks
from uhpkit._store.folder import DataFolder
from uhpkit._store.postgres import Postgres
from uhpkit._tasks import lifecycle
from uhpkit._tasks.execution.runner import Prepare, TaskRunner
from uhpkit._tasks.resources import Resources
from uhpkit._tasks.response.builder import ResponseBuilder
from uhpkit._tasks.spec import TaskSpec
from uhpkit._telemetry import logs

log = logging.getLogger("uhpkit")

# Long enough that a worker which wakes up late usually finds its own record.
_FORGET_WORKERS_SECONDS = 3600
# How long endings may take to be stored, when the process is stopping.
_LAST_WRITES_SECONDS = 10


class Worker(Resources):
    def __init__(
        self,
        database: Postgres,
        folder: DataFolder,
        settings: Settings,
        prepare: Prepare,
    ) -> None:
        finish = partial(dispatches.finish, is_condemned=False)
        super().__init__(database, folder, settings, finish)
        self._postgres = database
        self._runner = TaskRunner(self, prepare, self._append)
        self._unsaved: list[
            tuple[tasks.TaskRef, tasks.EventBatch, asyncio.Future[bool]]
        ] = []
        self._has_unsaved = asyncio.Event()
        self._app = procrastinate.App(
            connector=(pool := queue.connector(database.conninfo))
        )
        self._app.job_manager = self._jobs = queue.Jobs(pool)
        self._app.task(name=dispatches.TASK)(self._task_job)
        self._app.task(name=dispatches.BUILD)(self._build_job)

    async def start(self) -> None:
        await volume.is_ours(self.folder, self._postgres)
        await self._app.open_async()
        self.keep(self._keep_saving)
        self.keep(self._keep_checking)
        self.keep(self._keep_taking)
        await self._jobs.is_registered.wait()

    async def _keep_taking(self) -> None:
        while self._jobs.is_patient:
            try:
                await self._app.run_worker_async(
                    concurrency=self.settings.concurrency,
                    delete_jobs="always",
                    fetch_job_polling_interval=1,
                    abort_job_polling_interval=1,
                    update_heartbeat_interval=dispatches.HEARTBEAT_SECONDS,
                    stalled_worker_timeout=_FORGET_WORKERS_SECONDS,
                    install_signal_handlers=False,
                )
            except ConnectorException as error:
                log.warning("Taking jobs failed: %s", error.__cause__)
            await asyncio.sleep(self._jobs.is_patient)

    async def _task_job(self, key: str) -> None:
        is_aborted: asyncio.Future[None] = asyncio.Future()
        conducting = self.spawn(self._conduct(key, is_aborted))
        try:
            await asyncio.shield(conducting)
        except asyncio.CancelledError:  # This is how Procrastinate aborts a job.
            is_aborted.set_result(None)
            await conducting

    async def _conduct(self, key: str, is_aborted: asyncio.Future[None]) -> None:
        if not (taken := await self._postgres.alone(dispatches.take, key)):
            return
        brief, opening = TaskSpec.decoded(taken[0]), taken[1]
        brief.seconds = taken[2]
        del taken  # It holds the attachments.
        logs.begin(request_id=brief.request_id, **brief.owner._asdict())
        most = self.settings.max_output_bytes
        fold = ResponseBuilder.resumed(opening, max_step=brief.max_step, max_bytes=most)
        run = self._runner.enter(brief, fold)
        try:
            run.publish(opening)
            if is_aborted.done() or brief.seconds <= 0:
                run.stop(
                    lifecycle.CANCELLED if is_aborted.done() else lifecycle.TIMED_OUT
                )
            is_aborted.add_done_callback(lambda _: run.stop(lifecycle.CANCELLED))
            await run.supervise()
        finally:
            await self._runner.leave(run)

    async def _build_job(self, key: str) -> None:
        await asyncio.wait([self._runner.build(dispatches.build_of(key))])
        await self.database.write(dispatches.release, key, is_condemned=False)

    def _append(
        self, owner: tasks.TaskRef, batch: tasks.EventBatch
    ) -> asyncio.Future[bool]:
        self._unsaved.append((owner, batch, is_saved := asyncio.Future[bool]()))
        self._has_unsaved.set()
        return is_saved

    async def _keep_saving(self) -> None:
        """What the tasks emit during one commit goes into the next."""
        while await self._has_unsaved.wait():
            waiting = self._unsaved[: dispatches.MAX_BATCHES]
            del self._unsaved[: dispatches.MAX_BATCHES]
            if not self._unsaved:
                self._has_unsaved.clear()
            batches = [each[:2] for each in waiting]
            try:
                saved = await dispatches.append(self._postgres, batches)
            except Exception:  # Disowned, they are ended by a replica.
                log.exception("Events could not be stored")
                saved = set()
            for owner, _, is_saved in waiting:
                if not is_saved.done():
                    is_saved.set_result(owner.response_id in saved)

    async def _keep_checking(self) -> None:
        """Stop the silent tasks that were ended while this worker seemed dead."""
        while True:
            await asyncio.sleep(dispatches.HEARTBEAT_SECONDS)
            if runs := dict(self._runner.runs):
                ours = await self._postgres.alone(dispatches.still_ours, list(runs))
                for key in runs.keys() - ours:
                    runs[key].disown()

    async def drain(self, seconds: float) -> float:
        self.is_draining = True
        self._jobs.is_taking = False
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds + _LAST_WRITES_SECONDS):
                deadline = asyncio.get_running_loop().time() + seconds
                while self._jobs.is_busy:
                    await self._runner.drain(
                        deadline - asyncio.get_running_loop().time()
                    )
                    await asyncio.sleep(0.02)
        return 0

    async def close(self) -> None:
        if not self.is_draining:
            await self.drain(self.settings.drain_seconds)
        self._jobs.is_patient = self._postgres.is_patient = False
        await super().close()
        await self._runner.close()
        await self._app.close_async()
