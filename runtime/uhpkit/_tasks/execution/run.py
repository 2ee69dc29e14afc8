"""One task, from its admission to its ending.

Two asyncio tasks work side by side. One runs the harness and feeds its updates to the
response builder. The other commits the builder's events and then publishes them, so readers
see only what is stored. Ending a task therefore never waits for the harness's consent.
A harness that yields faster than its events are committed is held back.
"""

import asyncio
import errno
import logging
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import TYPE_CHECKING

from uhpkit._harness_api.task import TaskFailed
from uhpkit._harness_api.updates import Text, Update
from uhpkit._store import skeletons, tasks
from uhpkit._store.database import StorageFailed
from uhpkit._tasks import lifecycle
from uhpkit._tasks.execution import exits
from uhpkit._tasks.execution.launcher import HarnessLauncher, close_updates
from uhpkit._tasks.lifecycle import Outcome
from uhpkit._tasks.response import long_updates
from uhpkit._tasks.response.builder import FinalResponse, ResponseBuilder
from uhpkit._tasks.response.event_log import EventLog
from uhpkit._tasks.response.output import SHORT_LENGTH
from uhpkit._tasks.spec import TaskSpec
from uhpkit._telemetry import logs

if TYPE_CHECKING:
    from uhpkit._tasks.execution.runner import TaskRunner

log = logging.getLogger("uhpkit")

# A harness that never awaits is made to give way after this many updates.
_UPDATES_PER_TURN = 256
_WIND_DOWN_SECONDS = 0.02
# How long an agent that is asked to stop has to report what it did. SESS-7 allows a second.
_LAST_REPORT_SECONDS = 0.7
# A task that reports no usage still stores its time with its events, at most this often.
_TIME_SAVED_EVERY_MILLISECONDS = 1000
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class TaskRun(EventLog):
    """A task that runs in this process, and the log of its committed events."""

    def __init__(
        self,
        runner: "TaskRunner",
        spec: TaskSpec,
        builder: ResponseBuilder,
        launcher: HarnessLauncher,
    ) -> None:
        super().__init__(builder.shared)
        self.spec = spec
        self.harness: asyncio.Task[None] | None = None
        self.may_write_late = True
        """False once its harness is known to have stopped before the task ended."""
        self._runner = runner
        self._builder = builder
        self._launcher = launcher
        self._outcome: Outcome | None = None
        self._has_changed = asyncio.Event()
        self._may_go_on: asyncio.Event | None = None
        """What the harness waits for, if it is being held back."""
        self._kill_timer: asyncio.TimerHandle | None = None
        """Set while the task waits for its agent's last report."""
        self._is_killed = False
        self._saved_totals_revision = 0
        self._started_at: float | None = None
        """When its harness got its turn, by the monotonic clock."""

    async def run_to_end(self) -> None:
        """Start the harness, and return once the task's ending is stored."""
        timeout = None
        if self._outcome is None:
            self.harness = asyncio.create_task(self._run_harness())
            await asyncio.sleep(0)
        if self._outcome is None:  # Many tasks are over by now, and need no timer.
            loop = asyncio.get_running_loop()
            timeout = loop.call_later(self.spec.seconds, self.stop, lifecycle.TIMED_OUT)
        try:
            await self._finish(await self._commit_progress())
        except Exception as error:  # noqa: BLE001  # Whatever broke, the task must end.
            await self._end_with_what_is_stored(self._failure(error, is_ours=True))
        finally:
            if timeout:
                timeout.cancel()

    def stop(self, outcome: Outcome) -> None:
        """Decide how the task ends. The first decision stands."""
        if self._outcome is not None:
            return
        self._outcome = outcome
        self._has_changed.set()
        self._let_harness_go_on()
        if self._launcher.ask_to_stop():
            loop = asyncio.get_running_loop()
            self._kill_timer = loop.call_later(_LAST_REPORT_SECONDS, self._kill)
        else:
            self._kill()

    def interrupt(self) -> None:
        """End the task because this process is stopping."""
        self.stop(lifecycle.interrupted(has_started=self._launcher.has_started))

    def abandon(self) -> None:
        """Stop, and store nothing more, because another process has ended the task."""
        self.stop(lifecycle.INTERRUPTED)
        self._kill()
        self.publish([], self.rebuild().finish(lifecycle.INTERRUPTED))

    def publish(self, events: list[bytes], final: FinalResponse | None = None) -> None:
        super().publish(events, final)
        self._runner.feeds.announce(
            self.spec.harness_id,
            self.spec.ref,
            events,
            self.shared,
            is_last=bool(final),
        )

    async def current(self) -> bytes:
        if self._outcome:
            return await self.result()
        snapshot = self._builder.snapshot()
        event_count, revision = len(self._builder.events), self._builder.totals_revision
        while not self.final and (
            len(self.events) < event_count or self._saved_totals_revision < revision
        ):
            await self._wait_for_more()
        return self.final.body if self.final else skeletons.encode(snapshot)

    def _kill(self) -> None:
        """Kill the task's programs, and take no more updates."""
        if self._is_killed:
            return
        self._is_killed = True
        if self._kill_timer:
            self._kill_timer.cancel()
            self._kill_timer = None
        self._launcher.sandbox.close()
        if self.harness and self.harness is not asyncio.current_task():
            self.harness.cancel()

    async def _run_harness(self) -> None:
        updates = None
        exits.in_harness.set(True)
        try:
            await self._runner.wait_to_start(self.spec.ref)
            self._started_at = time.monotonic()
            updates = await self._launcher.start()
            self.stop(await self._consume(updates))
        except BaseException as error:  # noqa: BLE001
            # Even sys.exit() fails only its own task.
            if self._outcome is None:
                self.stop(self._failure(error, is_ours=False))
        try:
            await close_updates(updates)
        except (Exception, SystemExit, KeyboardInterrupt) as error:  # noqa: BLE001
            self._log(
                error, f"The harness of {self.spec.ref.response_id} did not close"
            )

    async def _consume(self, updates: AsyncIterator[Update]) -> Outcome:
        """Feed the harness's updates to the builder, and return how they ended."""
        count = 0
        async for given in updates:
            update, slices = given, None
            is_short = type(update) is Text and len(update.text) < SHORT_LENGTH
            if not is_short:
                update, slices = await long_updates.prepare(given, self._builder.room())
            if self._kill_timer:
                self._builder.apply_late(update, slices)
            else:
                outcome = self._outcome or self._builder.apply(update, slices)
                if outcome:
                    self.stop(outcome)
                    if not self._kill_timer:
                        return outcome
            del update, slices  # They may be large, and the next may be long in coming.
            self._has_changed.set()
            count += 1
            if count % _UPDATES_PER_TURN == 0:
                await asyncio.sleep(0)
            elif is_short:
                continue
            if self._builder.is_far_ahead() and not self._outcome:
                self._may_go_on = asyncio.Event()
                await self._may_go_on.wait()
        return lifecycle.COMPLETED

    def _let_harness_go_on(self) -> None:
        if self._may_go_on:
            self._may_go_on.set()
            self._may_go_on = None

    async def _commit_progress(self) -> Outcome:
        """Commit and publish events as they come, until the task's outcome is decided."""
        while True:
            await self._has_changed.wait()
            if self._outcome:
                return self._outcome
            if self._builder.is_far_ahead():
                await self._commit_pieces()
                async with self._runner.large_commits:
                    await self._commit_batch()
            else:
                await self._commit_batch()

    async def _commit_batch(self) -> None:
        if self._outcome:  # The ending takes what there is.
            return
        self._has_changed.clear()
        batch, revision = self._unsaved(), self._builder.totals_revision
        self._let_harness_go_on()
        milliseconds = self._milliseconds()
        unsaved_time = milliseconds - self._builder.milliseconds
        has_new_totals = revision > self._saved_totals_revision
        if has_new_totals or unsaved_time >= _TIME_SAVED_EVERY_MILLISECONDS:
            self._builder.milliseconds = milliseconds
            batch = batch._replace(totals=self._builder.totals())
        if await self._runner.append(self.spec.ref, batch):
            self.totals = batch.totals or self.totals
            self._saved_totals_revision = revision
            self.publish(batch.events)
        else:
            self.abandon()

    async def _commit_pieces(self) -> None:
        """Commit shared output ahead of its events, until the rest can go with them."""
        while not self.final and (piece := self._builder.take_piece()):
            async with self._runner.large_commits:
                if not await self._runner.append(self.spec.ref, piece):
                    self.abandon()

    async def _finish(self, outcome: Outcome) -> None:
        if self._kill_timer and self.harness:
            await asyncio.wait([self.harness], timeout=_LAST_REPORT_SECONDS)
            self._kill()
        if self.final:  # It was abandoned.
            return
        if self.harness and not self.harness.done():
            # A harness that heeds cancellation gets a moment to finish its files.
            await asyncio.wait([self.harness], timeout=_WIND_DOWN_SECONDS)
        self._builder.milliseconds = self._milliseconds()
        has_stopped = not self.harness or self.harness.done()
        finalizer, spec = self._runner.finalizer, self.spec
        scan = None
        if self._launcher.sandbox.is_used or not spec.is_first:
            scan = await finalizer.collect_artifacts(spec.ref)
        additions = self._launcher.additions
        if additions.response_metadata:
            self._builder.add_metadata(additions.response_metadata)
        try:
            final = await finalizer.conclude(
                self._builder, outcome, scan, spec.base_url
            )
            if self._builder.is_far_ahead():
                await self._commit_pieces()
        except Exception as error:
            await finalizer.give_up(scan, error)
            raise
        if additions.observer and self._launcher.has_started and not self.final:
            await additions.observer.ending(final.status)
        if self.final:  # It was abandoned meanwhile.
            await finalizer.discard_unless_recorded(scan)
            return
        batch = self._unsaved()
        is_first = await finalizer.commit(
            spec.ref, batch, final, scan, has_no_files=not scan
        )
        self.may_write_late = not (has_stopped and is_first)
        self.publish(batch.events, final)

    async def _end_with_what_is_stored(self, outcome: Outcome) -> None:
        """End as a restart would, so that clients hear of it even if no write works."""
        self.stop(outcome)
        self._kill()
        self._builder = self.rebuild()
        self._builder.milliseconds = self._milliseconds()
        final = self._builder.finish(outcome)
        batch = self._unsaved()
        is_stored = False
        while not is_stored:
            with suppress(StorageFailed):
                await self._runner.finalizer.commit(self.spec.ref, batch, final, None)
                is_stored = True
            if not self.final:
                self.publish(batch.events, final)
            await asyncio.sleep(0 if is_stored else 1)

    def _milliseconds(self) -> int:
        """Return how long the harness has run. Waiting for its turn does not count."""
        if self._started_at is None:
            return 0
        return round((time.monotonic() - self._started_at) * 1000)

    def _unsaved(self) -> tasks.EventBatch:
        return self._builder.take_batch(len(self.events))

    def _failure(self, error: BaseException, *, is_ours: bool) -> Outcome:
        """Return the outcome for an exception. Only `TaskFailed` shows its text (ERR-2)."""
        if isinstance(error, TaskFailed):
            detail = {"reason": str(error.reason)} if error.reason else {}
            return lifecycle.failed(
                "harness_error", str(error.code), str(error), detail
            )
        correlation_id = uuid.uuid4().hex
        response_id = self.spec.ref.response_id
        self._log(error, f"Task {response_id} failed, correlation id {correlation_id}")
        if isinstance(error, StorageFailed) or getattr(error, "errno", 0) in _DISK_FULL:
            return lifecycle.STORAGE_FAILED
        return lifecycle.failed(
            "server_error" if is_ours else "harness_error",
            "uhpkit_internal_error" if is_ours else "harness_error",
            "The task failed; the server's log has the cause.",
            {"correlation_id": correlation_id},
        )

    def _log(self, error: BaseException, message: str) -> None:
        if self._runner.resources.on_exception:
            self._runner.resources.on_exception(error)
        log.error(message, exc_info=logs.masked_exception(error, self._launcher.redact))
