"""One task, from its admission to its ending.

The harness runs in a task of its own, so that ending never waits for its consent.
Readers see `published`, which holds only what the store has committed.
"""

import asyncio
import errno
import logging
import uuid
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

from uhpkit._engine import lifecycle
from uhpkit._engine.endings import Endings
from uhpkit._engine.fold import Final, Fold
from uhpkit._engine.lifecycle import Outcome
from uhpkit._harness import TaskFailed
from uhpkit._json import dumps
from uhpkit._store import tasks
from uhpkit._store.database import Database, StorageFailed
from uhpkit._updates import Update

log = logging.getLogger("uhpkit")

# A harness that never awaits is made to give way after this many updates.
_UPDATES_PER_TURN = 256
_WIND_DOWN_SECONDS = 0.02
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Launch(Protocol):
    async def start(self) -> AsyncIterator[Update]: ...
    def may_have_files(self) -> bool: ...
    def kill_programs(self) -> None: ...


@dataclass(slots=True, kw_only=True)
class Order:
    """A checked request, ready to run."""

    admission: tasks.Admission
    fold: Fold
    seconds: float
    base_url: str
    launch: Launch


class Host(Protocol):
    """What a run needs of its engine."""

    database: Database
    endings: Endings

    def announce(self, run: "Run", payloads: list[bytes]) -> None: ...
    async def await_straggler(self, session_id: str) -> None: ...


class Run:
    def __init__(self, host: Host, order: Order) -> None:
        self.owner = order.admission.owner
        self.harness_id = order.admission.harness_id
        self.published: list[bytes] = []
        self.final: Final | None = None
        self.worker: asyncio.Task[None] | None = None
        self._host = host
        self._order = order
        self._fold = order.fold
        self._timer: asyncio.TimerHandle | None = None
        self._outcome: Outcome | None = None
        self._has_news = asyncio.Event()
        self._readers: list[asyncio.Future[None]] = []
        self._ended = asyncio.Event()

    def stop(self, outcome: Outcome) -> None:
        """Decide how the task ends. The first decision stands."""
        if self._outcome is None:
            self._outcome = outcome
            self._order.launch.kill_programs()
            self._has_news.set()
            if self.worker and self.worker is not asyncio.current_task():
                self.worker.cancel()

    async def result(self) -> bytes:
        await self._ended.wait()
        assert self.final is not None
        return self.final.body

    async def current(self) -> bytes:
        """The response as it stands, once all that it shows is committed."""
        if self._outcome:
            return await self.result()
        fold = self._fold
        snapshot, needed = fold.snapshot(), len(fold.events)
        while len(self.published) < needed and not self.final:
            await self._published_more()
        return self.final.body if self.final else dumps(snapshot)

    def committed(self) -> bytes:
        """The response as the store has it, without waiting for anything."""
        if self.final:
            return self.final.body
        return dumps(Fold.resumed(self.published).snapshot())

    async def follow(self, number: int) -> AsyncIterator[tuple[int, list[bytes]]]:
        """Batches of events from a sequence number on, each with its first number."""
        while True:
            if batch := self.published[number : number + _UPDATES_PER_TURN]:
                yield number, batch
                number += len(batch)
            elif self.final:
                return
            else:
                await self._published_more()

    def _published_more(self) -> asyncio.Future[None]:
        self._readers.append(asyncio.get_running_loop().create_future())
        return self._readers[-1]

    def _publish(self, payloads: list[bytes]) -> None:
        self.published += payloads
        self._host.announce(self, payloads)
        readers, self._readers = self._readers, []
        for reader in readers:
            if not reader.done():
                reader.set_result(None)

    async def admit(self, terms: tasks.Terms) -> str:
        self._fold.begin()
        opening = list(self._fold.events)
        batch = tasks.Batch(0, opening)
        answering = await self._host.database.write(
            tasks.admit, self._order.admission, batch, terms
        )
        if answering == self.owner.response_id:
            self._publish(opening)
        return answering

    async def supervise(self) -> None:
        if self._outcome is None:
            self.worker = asyncio.create_task(self._work())
            await asyncio.sleep(0)
        if self._outcome is None:  # Many tasks are over by now, and need no timer.
            loop, seconds = asyncio.get_running_loop(), self._order.seconds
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
            updates = await self._order.launch.start()
            self.stop(await self._consume(updates))
        except BaseException as error:  # noqa: BLE001
            # Even sys.exit() fails only its own task.
            if self._outcome is None:
                self.stop(self._failure(error, "harness_error"))
        if close := getattr(updates, "aclose", None):
            try:
                await close()
            except (Exception, SystemExit):
                log.exception("The harness of %s did not close", self.owner.response_id)

    async def _consume(self, updates: AsyncIterator[Update]) -> Outcome:
        apply, count = self._fold.apply, 0
        async for update in updates:
            if outcome := self._outcome or apply(update):
                return outcome
            self._has_news.set()
            count += 1
            if count % _UPDATES_PER_TURN == 0:
                await asyncio.sleep(0)
        return lifecycle.COMPLETED

    def _failure(self, error: BaseException, kind: str) -> Outcome:
        if isinstance(error, TaskFailed):
            return lifecycle.failed("harness_error", str(error.code), str(error))
        correlation_id = uuid.uuid4().hex
        message = "Task %s failed, correlation id %s"
        log.error(message, self.owner.response_id, correlation_id, exc_info=error)
        if isinstance(error, StorageFailed) or getattr(error, "errno", 0) in _NO_ROOM:
            return lifecycle.STORAGE_FAILED
        code = kind if kind == "harness_error" else "uhpkit_internal_error"
        return lifecycle.failed(
            kind,
            code,
            "The task failed; the server's log has the cause.",
            correlation_id=correlation_id,
        )

    def _unsaved(self) -> tasks.Batch:
        fold, first = self._fold, len(self.published)
        state, fold.state = fold.state, None
        return tasks.Batch(first, fold.events[first:], state)

    async def _record(self) -> None:
        database, endings = self._host.database, self._host.endings
        while True:
            await self._has_news.wait()
            if self._outcome:
                break
            self._has_news.clear()
            batch = self._unsaved()
            await database.write(tasks.append, self.owner, batch)
            self._publish(list(batch.payloads))
        if self.worker and not self.worker.done():
            # A harness that heeds cancellation gets a moment to finish its files.
            await asyncio.wait([self.worker], timeout=_WIND_DOWN_SECONDS)
        has_files = self._order.launch.may_have_files()
        collected = await endings.collect(self.owner) if has_files else None
        final = endings.conclude(
            self._fold, self._outcome, collected, self._order.base_url
        )
        batch = self._unsaved()
        await endings.commit(self.owner, self._fold, batch, final, collected)
        self._end(final, list(batch.payloads))

    def _end(self, final: Final, payloads: list[bytes]) -> None:
        self.final = final
        self._publish(payloads)
        self._ended.set()

    async def _end_with_what_is_stored(self, outcome: Outcome) -> None:
        """End as a restart would, so that clients hear of it even if no write works."""
        self.stop(outcome)
        self._fold = Fold.resumed(self.published)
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
                self._end(final, list(batch.payloads))
            await asyncio.sleep(0 if is_stored else 1)
