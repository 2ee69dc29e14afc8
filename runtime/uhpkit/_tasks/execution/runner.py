"""The tasks and builds that run in this process."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from uhpkit._store import builds, sessions, tasks
from uhpkit._store.database import StorageFailed
from uhpkit._tasks import lifecycle
from uhpkit._tasks.execution.run import Launch, TaskRun
from uhpkit._tasks.resources import GRACE_SECONDS, Resources
from uhpkit._tasks.response.builder import ResponseBuilder
from uhpkit._tasks.response.feeds import Feeds
from uhpkit._tasks.spec import TaskSpec
from uhpkit._util import filesystem

Prepare = Callable[[Resources, TaskSpec], Launch]
Append = Callable[[tasks.TaskRef, tasks.EventBatch], Awaitable[bool]]


class TaskRunner:
    def __init__(
        self,
        site: Resources,
        prepare: Prepare,
        append: Append,
        feeds: Feeds | None = None,
    ) -> None:
        self.endings = site.endings
        self.runs: dict[str, TaskRun] = {}
        self._site, self._prepare, self._feeds = site, prepare, feeds
        self._append = append
        self._builds: set[asyncio.Task[None]] = set()
        self._stragglers: dict[str, asyncio.Task[None]] = {}

    def append(self, owner: tasks.TaskRef, batch: tasks.EventBatch) -> Awaitable[bool]:
        return self._append(owner, batch)

    def announce(self, run: TaskRun, payloads: list[bytes]) -> None:
        if self._feeds:
            self._feeds.announce(run.brief.harness_id, run.owner, payloads)

    def report_exception(self, error: BaseException) -> None:
        if self._site.on_exception:
            self._site.on_exception(error)

    def enter(self, brief: TaskSpec, fold: ResponseBuilder) -> TaskRun:
        """A run that can be found and stopped from now on. `leave` must follow."""
        run = TaskRun(self, brief, fold, self._prepare(self._site, brief))
        self.runs[brief.owner.response_id] = run
        self._site.metrics.running_tasks += 1
        return run

    async def leave(self, run: TaskRun) -> None:
        del self.runs[run.owner.response_id]
        self._site.metrics.running_tasks -= 1
        if run.agent and run.may_write_late:
            self._stragglers[run.owner.session_id] = run.agent
            self._site.spawn(self._outlast(run.owner.session_id, run.agent))
        if mount := run.brief.mount:
            with suppress(StorageFailed):
                await self._site.continue_deletion(mount.environment_id)

    async def _outlast(self, session_id: str, agent: asyncio.Task[None]) -> None:
        """A harness that ignored cancellation may have written to a deleted session."""
        await asyncio.wait([agent])
        if self._stragglers.get(session_id) is agent:
            del self._stragglers[session_id]
        with suppress(StorageFailed, OSError):
            if not await self._site.database.read(sessions.is_live, session_id):
                folder = self._site.folder.sessions / session_id
                await asyncio.to_thread(filesystem.remove, folder)

    async def await_straggler(self, session_id: str) -> None:
        if agent := self._stragglers.get(session_id):
            await asyncio.wait([agent], timeout=GRACE_SECONDS)

    def build(self, key: builds.BuildKey) -> asyncio.Task[None]:
        self._builds.add(task := self._site.spawn(self._site.builder.run(key)))
        task.add_done_callback(self._builds.discard)
        return task

    async def drain(self, seconds: float) -> None:
        """Wait for what is running, and interrupt what is left after that time."""
        deadline = time.monotonic() + seconds
        while self._builds or not all(run.final for run in self.runs.values()):
            if time.monotonic() >= deadline:
                for run in self.runs.values():
                    run.stop(lifecycle.INTERRUPTED)
                for build in (each for each in self._builds if not each.cancelling()):
                    build.cancel()
            await asyncio.sleep(0.02)

    async def close(self) -> None:
        if self._stragglers:
            await asyncio.wait(self._stragglers.values(), timeout=GRACE_SECONDS)
