"""Where a server sends its tasks: to this process, or to a cluster's workers."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Mapping, Sequence
from typing import Protocol

from uhpkit._harness_api.base import Base
from uhpkit._store import tasks
from uhpkit._tasks import lifecycle
from uhpkit._tasks.execution.finalizer import Finalizer, with_step
from uhpkit._tasks.execution.runner import TaskRunner
from uhpkit._tasks.hooks import TaskHooks
from uhpkit._tasks.resources import Resources
from uhpkit._tasks.response.event_log import EventLog
from uhpkit._tasks.response.feeds import FeedBatch, FeedKey, Feeds
from uhpkit._tasks.spec import PendingTask


class Dispatcher(Protocol):
    """Starts, follows and stops tasks, wherever they run."""

    feeds: Feeds

    async def submit(self, task: PendingTask) -> EventLog | str:
        """Admit and start a task, and return its event log.

        If its idempotency key has started a task before, return that response's id.
        """

    async def follow(self, response_id: str) -> EventLog | None:
        """Return a running task's event log, or None if the store has its ending."""

    async def cancel(self, response_id: str) -> EventLog | None:
        """Stop a running task and return its event log, or None if it has ended."""

    async def listen(self, key: FeedKey) -> AsyncIterator[FeedBatch]:
        """Return batches of all the events of a harness's tasks, from now on."""

    async def wait_for_harness(self, session_id: str) -> None:
        """Give a session's harness a moment to stop, if it ignored cancellation here."""

    async def drain(self, deadline: float) -> float:
        """Wind down by the loop's `deadline`, and return the seconds left for requests."""

    async def close(self) -> None:
        """Wait a moment for any harness that is still running here."""


def admission_limits(
    resources: Resources, principal: str, *, is_draining: bool
) -> tasks.AdmissionLimits:
    """Return the limits that a task must be within to be admitted now."""
    limits = resources.settings.limits_of(principal)
    return tasks.AdmissionLimits(
        max_storage_bytes=limits.max_storage_bytes,
        max_running_tasks=limits.max_running_tasks,
        expiry_cutoff=resources.expiry_cutoff,
        is_draining=is_draining,
        max_tokens_per_day=limits.max_tokens_per_day,
    )


class LocalDispatcher:
    """The `Dispatcher` of a server that is one process, and runs its own tasks."""

    def __init__(
        self,
        resources: Resources,
        bases: Mapping[str, Base],
        hooks: Sequence[TaskHooks],
    ) -> None:
        self.feeds = Feeds()
        self._resources = resources
        self._runner = TaskRunner(
            resources,
            bases,
            hooks,
            Finalizer(resources, with_step(resources.database, tasks.finish)),
            self._append,
            self.feeds,
            resources.settings.local_concurrency,
        )

    def _append(self, ref: tasks.TaskRef, batch: tasks.EventBatch) -> Awaitable[bool]:
        return self._resources.database.write(tasks.append, ref, batch)

    async def submit(self, task: PendingTask) -> EventLog | str:
        admitted: asyncio.Future[EventLog | str] = asyncio.Future()
        # STRM-8: the task belongs to the server, whatever becomes of this request.
        self._resources.background.spawn(self._admit_and_run(task, admitted))
        return await admitted

    async def _admit_and_run(
        self, task: PendingTask, admitted: asyncio.Future[EventLog | str]
    ) -> None:
        resources, opening = self._resources, list(task.builder.events)
        limits = admission_limits(
            resources, task.spec.ref.principal, is_draining=resources.is_draining
        )
        run = self._runner.add(task.spec, task.builder)
        try:
            database = resources.database
            write = database.write_large if task.is_large else database.write
            response_id = await write(tasks.admit, task.admission, opening, limits)
            is_new = response_id == task.spec.ref.response_id
            if not admitted.done():
                admitted.set_result(run if is_new else response_id)
            if is_new:
                run.publish(opening)
                await run.run_to_end()
        except Exception as error:
            if admitted.done():
                raise
            admitted.set_exception(error)
        finally:
            await self._runner.remove(run)

    async def follow(self, response_id: str) -> EventLog | None:
        return self._runner.runs.get(response_id)

    async def cancel(self, response_id: str) -> EventLog | None:
        run = self._runner.runs.get(response_id)
        if run:
            run.stop(lifecycle.CANCELLED)
        return run

    async def listen(self, key: FeedKey) -> AsyncIterator[FeedBatch]:
        return self.feeds.listen(key)

    async def wait_for_harness(self, session_id: str) -> None:
        await self._runner.wait_for_harness(session_id)

    async def drain(self, deadline: float) -> float:
        await self._runner.drain(deadline)
        self.feeds.close()
        return 0

    async def close(self) -> None:
        await self._runner.close()
