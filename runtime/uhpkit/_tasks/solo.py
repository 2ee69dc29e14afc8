"""The engine of a server that is one process."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator, Awaitable

from uhpkit._environments import building
from uhpkit._settings import Settings
from uhpkit._store import builds, tasks
from uhpkit._store.database import Database
from uhpkit._store.folder import DataFolder
from uhpkit._tasks import lifecycle
from uhpkit._tasks.dispatcher import Dispatcher
from uhpkit._tasks.execution.runner import Prepare, TaskRunner
from uhpkit._tasks.resources import Resources
from uhpkit._tasks.response.event_log import EventLog
from uhpkit._tasks.spec import PendingTask
from uhpkit_api import errors

log = logging.getLogger("uhpkit")


async def end_unfinished(site: Resources) -> None:
    """End the tasks and builds that the last process left."""
    base_url = site.settings.public_url or site.settings.local_url
    for owner in await site.database.read(tasks.unfinished):
        await site.endings.interrupt(owner, base_url.rstrip("/"))
    for key in await site.database.read(builds.unfinished):
        await site.builder.end(key, building.INTERRUPTED)


class LocalDispatcher(Dispatcher):
    def __init__(
        self,
        database: Database,
        folder: DataFolder,
        settings: Settings,
        prepare: Prepare,
    ) -> None:
        super().__init__(database, folder, settings)
        self._runner = TaskRunner(self, prepare, self._append, self.feeds)
        self._credit: dict[str, tuple[float, float]] = {}

    def _append(self, owner: tasks.TaskRef, batch: tasks.EventBatch) -> Awaitable[bool]:
        return self.database.write(tasks.append, owner, batch)

    async def start(self) -> None:
        await end_unfinished(self)
        if self.folder.cluster_id():
            log.warning("%s also serves a PostgreSQL database", self.folder.root)
        else:
            await self._clear_litter(math.inf)
        await self._sweep()
        self.keep(self._keep_sweeping)

    async def submit(self, order: PendingTask) -> EventLog | str:
        admitted: asyncio.Future[EventLog | str] = asyncio.Future()
        # STRM-8: the task belongs to the server, whatever becomes of this request.
        self.spawn(self._conduct(order, admitted))
        return await admitted

    async def _conduct(
        self, order: PendingTask, admitted: asyncio.Future[EventLog | str]
    ) -> None:
        run, opening = self._runner.enter(order.brief, order.fold), [*order.fold.events]
        terms = self._terms(is_draining=self.is_draining)
        try:
            answering = await self.database.write(
                tasks.admit, order.admission, tasks.EventBatch(0, opening), terms
            )
            is_new = answering == run.owner.response_id
            if not admitted.done():
                admitted.set_result(run if is_new else answering)
            if is_new:
                run.publish(opening)
                await run.supervise()
        except Exception as error:
            if admitted.done():
                raise
            admitted.set_exception(error)
        finally:
            await self._runner.leave(run)

    async def live(self, response_id: str, status: str) -> EventLog | None:
        return self._runner.runs.get(response_id)

    async def cancel(self, response_id: str, status: str) -> EventLog | None:
        if run := self._runner.runs.get(response_id):
            run.stop(lifecycle.CANCELLED)
        return run

    async def listen(self, harness_id: str) -> AsyncIterator[list[bytes]]:
        return self.feeds.listen(harness_id)

    async def start_build(self, principal: str, environment_id: str) -> builds.BuildKey:
        if self.is_draining:
            raise errors.EnvironmentUnavailableError(
                "The server is stopping.", retry_after=5
            )
        terms = self.settings.max_storage_bytes, self.settings.max_running_builds
        key = await self.database.write(builds.start, principal, environment_id, *terms)
        self._runner.build(key)
        return key

    async def spend_request(self, principal: str, per_minute: int) -> float:
        now = time.monotonic()
        credit, then = self._credit.get(principal, (per_minute, now))
        credit = min(credit + (now - then) * per_minute / 60, per_minute)
        if credit >= 1:
            self._credit[principal] = (credit - 1, now)
        return max(1 - credit, 0) * 60 / per_minute

    async def _await_straggler(self, session_id: str) -> None:
        await self._runner.await_straggler(session_id)

    async def drain(self, seconds: float) -> float:
        self.is_draining = True
        await self._runner.drain(seconds)
        self.feeds.close()
        return 0

    async def close(self) -> None:
        await super().close()
        await self._runner.close()
