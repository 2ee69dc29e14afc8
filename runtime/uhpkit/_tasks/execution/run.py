"""One task, from its admission to its ending.

The harness runs in a task of its own, so that ending never waits for its consent.
Readers see `published`, which holds only what the store has committed.
"""

import asyncio
import errno
import logging
import uuid
from collections.abc import AsyncIterator, Awaitable
from contextlib import suppress
from typing import Protocol

from uhpkit._harness_api.task import TaskFailed
from uhpkit._harness_api.updates import Update
from uhpkit._store import tasks
from uhpkit._store.database import StorageFailed
from uhpkit._tasks import lifecycle
from uhpkit._tasks.execution.finalizer import Finalizer
from uhpkit._tasks.lifecycle import Outcome
from uhpkit._tasks.response.builder import FinalResponse, ResponseBuilder
from uhpkit._tasks.response.event_log import EventLog
from uhpkit._tasks.spec import TaskSpec
from uhpkit._telemetry import logs
from uhpkit._util.json import dumps, encodable

log = logging.getLogger("uhpkit")

# A harness that never awaits is made to give way after this many updates.
_UPDATES_PER_TURN = 256
_WIND_DOWN_SECONDS = 0.02
# How long an agent that is asked to stop has to report what it did. SESS-7 allows a second.
_LAST_REPORT_SECONDS = 0.7
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Launch(Protocol):
    async def start(self) -> AsyncIterator[Update]: ...
    def may_have_files(self) -> bool: ...
    def ask_to_stop(self) -> bool: ...
    def kill_programs(self) -> None: ...
    def masked(self, text: str) -> str: ...


class Host(Protocol):
    """What a run needs of its process."""

    endings: Finalizer

    def append(self, owner: tasks.TaskRef, batch: tasks.EventBatch) -> Awaitable[bool]:
        """Commit events. False if the task is no longer ours to write."""

    def announce(self, run: "TaskRun", payloads: list[bytes]) -> None: ...
    async def await_straggler(self, session_id: str) -> None: ...
    def report_exception(self, error: BaseException) -> None: ...


class TaskRun(EventLog):
    def __init__(
        self, host: Host, brief: TaskSpec, fold: ResponseBuilder, launch: Launch
    ) -> None:
        super().__init__()
        self.brief = brief
        self.owner = brief.owner
        self.agent: asyncio.Task[None] | None = None
        self.may_write_late = True
        """Unless its harness is known to have stopped before the task ended."""
        self._host = host
        self._fold = fold
        self._launch = launch
        self._timer: asyncio.TimerHandle | None = None
        self._outcome: Outcome | None = None
        self._has_news = asyncio.Event()
        self._halt_timer: asyncio.TimerHandle | None = None
        """Set while the task waits for its agent's last report."""
        self._is_halted = False
        self._saved_totals: bytes | None = None
        self._saved_totals_changes = 0

    def stop(self, outcome: Outcome) -> None:
        """Decide how the task ends. The first decision stands."""
        if self._outcome is None:
            self._outcome = outcome
            self._has_news.set()
            if self._launch.ask_to_stop():
                loop = asyncio.get_running_loop()
                self._halt_timer = loop.call_later(_LAST_REPORT_SECONDS, self._halt)
            else:
                self._halt()

    def _halt(self) -> None:
        """Kill the task's programs, and take no more updates."""
        if self._is_halted:
            return
        self._is_halted = True
        if self._halt_timer:
            self._halt_timer.cancel()
            self._halt_timer = None
        self._launch.kill_programs()
        if self.agent and self.agent is not asyncio.current_task():
            self.agent.cancel()

    async def current(self) -> bytes:
        """The response as it stands, once all that it shows is committed."""
        if self._outcome:
            return await self.result()
        fold = self._fold
        snapshot, events, changes = (
            fold.snapshot(),
            len(fold.events),
            fold.totals_changes,
        )
        while not self.final and (
            len(self.published) < events or self._saved_totals_changes < changes
        ):
            await self._published_more()
        return self.final.body if self.final else dumps(snapshot)

    def committed(self) -> bytes:
        return self.final.body if self.final else dumps(self._as_stored().snapshot())

    def _as_stored(self) -> ResponseBuilder:
        fold = ResponseBuilder.resumed(self.published)
        fold.restore_totals(self._saved_totals)
        return fold

    def publish(
        self, payloads: list[bytes], final: FinalResponse | None = None
    ) -> None:
        super().publish(payloads, final)
        self._host.announce(self, payloads)

    async def supervise(self) -> None:
        if self._outcome is None:
            self.agent = asyncio.create_task(self._work())
            await asyncio.sleep(0)
        if self._outcome is None:  # Many tasks are over by now, and need no timer.
            loop, seconds = asyncio.get_running_loop(), self.brief.seconds
            self._timer = loop.call_later(seconds, self.stop, lifecycle.TIMED_OUT)
        try:
            await self._record()
        except Exception as error:  # noqa: BLE001  # Whatever broke, the task must end.
            await self._end_with_what_is_stored(self._failure(error, "server_error"))
        finally:
            if self._timer:
                self._timer.cancel()

    async def _work(self) -> None:
        updates = None
        try:
            await self._host.await_straggler(self.owner.session_id)
            updates = await self._launch.start()
            self.stop(await self._consume(updates))
        except BaseException as error:  # noqa: BLE001
            # Even sys.exit() fails only its own task.
            if self._outcome is None:
                self.stop(self._failure(error, "harness_error"))
        if close := getattr(updates, "aclose", None):
            try:
                await close()
            except (Exception, SystemExit) as error:  # noqa: BLE001
                self._log(error, "The harness of %s did not close", self.owner[0])

    def _log(self, error: BaseException, message: str, *values: str) -> None:
        self._host.report_exception(error)
        masked = logs.masked_exception(error, self._launch.masked)
        log.error(message, *values, exc_info=masked)

    async def _consume(self, updates: AsyncIterator[Update]) -> Outcome:
        apply, count = self._fold.apply, 0
        async for update in updates:
            if self._halt_timer:
                self._fold.apply_late(update)
            elif outcome := self._outcome or apply(update):
                self.stop(outcome)
                if not self._halt_timer:
                    return outcome
            self._has_news.set()
            count += 1
            if count % _UPDATES_PER_TURN == 0:
                await asyncio.sleep(0)
        return lifecycle.COMPLETED

    def _failure(self, error: BaseException, kind: str) -> Outcome:
        if isinstance(error, TaskFailed):
            detail = {"reason": encodable(str(error.reason))} if error.reason else {}
            code = encodable(str(error.code))
            return lifecycle.failed("harness_error", code, str(error), **detail)
        correlation_id = uuid.uuid4().hex
        message = "Task %s failed, correlation id %s"
        self._log(error, message, self.owner.response_id, correlation_id)
        if isinstance(error, StorageFailed) or getattr(error, "errno", 0) in _NO_ROOM:
            return lifecycle.STORAGE_FAILED
        code = kind if kind == "harness_error" else "uhpkit_internal_error"
        return lifecycle.failed(
            kind,
            code,
            "The task failed; the server's log has the cause.",
            correlation_id=correlation_id,
        )

    def _unsaved(self) -> tasks.EventBatch:
        fold, first = self._fold, len(self.published)
        state, fold.state = fold.state, None
        return tasks.EventBatch(first, fold.events[first:], state)

    async def _record(self) -> None:
        endings = self._host.endings
        while True:
            await self._has_news.wait()
            if self._outcome:
                break
            self._has_news.clear()
            batch, changes = self._unsaved(), self._fold.totals_changes
            if changes > self._saved_totals_changes:
                batch = batch._replace(totals=self._fold.totals())
            if not await self._host.append(self.owner, batch):
                return self.disown()
            self._saved_totals = batch.totals or self._saved_totals
            self._saved_totals_changes = changes
            self.publish(list(batch.payloads))
        if self._halt_timer and self.agent:
            await asyncio.wait([self.agent], timeout=_LAST_REPORT_SECONDS)
            self._halt()
        if self.final:
            return None
        if self.agent and not self.agent.done():
            # A harness that heeds cancellation gets a moment to finish its files.
            await asyncio.wait([self.agent], timeout=_WIND_DOWN_SECONDS)
        has_stopped = not self.agent or self.agent.done()
        has_files = self._launch.may_have_files()
        collected = await endings.collect(self.owner) if has_files else None
        final = endings.conclude(
            self._fold, self._outcome, collected, self.brief.base_url
        )
        batch = self._unsaved()
        is_first = await endings.commit(self.owner, self._fold, batch, final, collected)
        self.may_write_late = not (has_stopped and is_first)
        return self.publish(list(batch.payloads), final)

    def disown(self) -> None:
        """Someone else has ended the task, so stop, and touch nothing of it."""
        self.stop(lifecycle.INTERRUPTED)
        self._halt()
        self.publish([], self._as_stored().finish(lifecycle.INTERRUPTED))

    async def _end_with_what_is_stored(self, outcome: Outcome) -> None:
        """End as a restart would, so that clients hear of it even if no write works."""
        self.stop(outcome)
        self._halt()
        self._fold = self._as_stored()
        final = self._fold.finish(outcome)
        batch = self._unsaved()
        is_stored = False
        while not is_stored:
            with suppress(StorageFailed):
                await self._host.endings.commit(
                    self.owner, self._fold, batch, final, None
                )
                is_stored = True
            if not self.final:
                self.publish(list(batch.payloads), final)
            await asyncio.sleep(0 if is_stored else 1)
