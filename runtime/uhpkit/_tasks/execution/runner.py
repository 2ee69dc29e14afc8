"""The tasks that run in this process."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress

from uhpkit._harness_api.base import Base
from uhpkit._sandbox import availability
from uhpkit._store import sessions, tasks
from uhpkit._store.database import StorageFailed
from uhpkit._tasks.execution.finalizer import Finalizer
from uhpkit._tasks.execution.launcher import HarnessLauncher
from uhpkit._tasks.execution.run import TaskRun
from uhpkit._tasks.execution.slots import TaskSlots
from uhpkit._tasks.hooks import TaskHooks
from uhpkit._tasks.resources import GRACE_SECONDS, Resources
from uhpkit._tasks.response.builder import ResponseBuilder
from uhpkit._tasks.response.feeds import Feeds
from uhpkit._tasks.spec import TaskSpec
from uhpkit._util import filesystem, threads

_LARGE_COMMITS_AT_ONCE = 4


class TaskRunner:
    """Keeps track of running tasks, so that they can be found, stopped and drained."""

    def __init__(
        self,
        resources: Resources,
        bases: Mapping[str, Base],
        hooks: Sequence[TaskHooks],
        finalizer: Finalizer,
        append: Callable[[tasks.TaskRef, tasks.EventBatch], Awaitable[bool]],
        feeds: Feeds,
        concurrency: int | None = None,
    ) -> None:
        if any(base.spawns for base in bases.values()):
            availability.require(resources.settings)
        self.runs: dict[str, TaskRun] = {}
        self.resources = resources
        self.finalizer = finalizer
        self.append = append
        """Commits events, and returns False if the task is no longer ours to write."""
        self.feeds = feeds
        self.large_commits = asyncio.Semaphore(_LARGE_COMMITS_AT_ONCE)
        """Tasks with much to store take turns, as others' commits are grouped with theirs."""
        self._bases = bases
        self._hooks = hooks
        self._slots = TaskSlots(concurrency) if concurrency else None
        # By session, the harnesses that are still running though their tasks have ended.
        self._stragglers: dict[str, asyncio.Task[None]] = {}

    def add(self, spec: TaskSpec, builder: ResponseBuilder) -> TaskRun:
        """Make a run that can be found and stopped from now on. `remove` must follow."""
        base = self._bases.get(spec.base)
        launcher = HarnessLauncher(self.resources, base, self._hooks, spec)
        run = TaskRun(self, spec, builder, launcher)
        self.runs[spec.ref.response_id] = run
        self.resources.metrics.open_tasks += 1
        return run

    async def wait_to_start(self, ref: tasks.TaskRef) -> None:
        """Wait for the session's last harness to stop, and then for the task's turn."""
        if self._stragglers:
            await self.wait_for_harness(ref.session_id)
        turn = self._slots.take(ref) if self._slots else None
        if turn:
            self.resources.metrics.waiting_tasks += 1
            try:
                await turn
            finally:
                self.resources.metrics.waiting_tasks -= 1

    async def remove(self, run: TaskRun) -> None:
        """Forget a run that has ended, or was never admitted."""
        response_id, session_id, _ = run.spec.ref
        del self.runs[response_id]
        self.resources.metrics.open_tasks -= 1
        if self._slots and run.harness and not run.harness.done():
            releasing = _release_later(self._slots, run.spec.ref, run.harness)
            self.resources.background.spawn(releasing)
        elif self._slots:
            self._slots.release(run.spec.ref)
        if run.harness and run.may_write_late:
            self._stragglers[session_id] = run.harness
            self.resources.background.spawn(self._clean_up(session_id, run.harness))
        with suppress(StorageFailed):
            for hooks in self._hooks:
                await hooks.finished(run.spec.hook_data)

    async def _clean_up(self, session_id: str, harness: asyncio.Task[None]) -> None:
        """Remove what a harness that ignored cancellation wrote to a deleted session."""
        await asyncio.wait([harness])
        if self._stragglers.get(session_id) is harness:
            del self._stragglers[session_id]
        with suppress(StorageFailed, OSError):
            if not await self.resources.database.read(sessions.is_live, session_id):
                folder = self.resources.folder.sessions / session_id
                await threads.run_bulk(filesystem.remove, folder)

    async def wait_for_harness(self, session_id: str) -> None:
        """Give a session's last harness a moment to stop, if it ignored cancellation."""
        if session_id in self._stragglers:
            await asyncio.wait([self._stragglers[session_id]], timeout=GRACE_SECONDS)

    async def drain(self, deadline: float) -> None:
        """Wait for the tasks, and interrupt those that run past the loop's `deadline`."""
        while not all(run.final for run in self.runs.values()):
            if asyncio.get_running_loop().time() >= deadline:
                for run in self.runs.values():
                    run.interrupt()
            await asyncio.sleep(0.02)

    async def close(self) -> None:
        """Give the harnesses that ignored cancellation a last moment."""
        if self._stragglers:
            await asyncio.wait(self._stragglers.values(), timeout=GRACE_SECONDS)


async def _release_later(
    slots: TaskSlots, ref: tasks.TaskRef, harness: asyncio.Task[None]
) -> None:
    """Free the place of a task whose harness goes on, once that stops or has had its time."""
    await asyncio.wait([harness], timeout=GRACE_SECONDS)
    slots.release(ref)
