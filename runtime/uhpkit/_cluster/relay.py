"""Brings the events that workers commit to this replica's readers.

A notification only says where to look. Everything is also looked at each second, so one
that is lost costs time and no event. One query serves all the streams.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from weakref import WeakValueDictionary

from uhpkit._cluster import dispatches, queries
from uhpkit._store import shared_output, skeletons
from uhpkit._store.database import StorageFailed
from uhpkit._store.postgres.database import Postgres
from uhpkit._store.postgres.shared_reads import SharedReads
from uhpkit._store.responses import PAGE_BYTES
from uhpkit._tasks import lifecycle
from uhpkit._tasks.response.builder import final_in
from uhpkit._tasks.response.event_log import EventLog
from uhpkit_api import errors

POLL_SECONDS = 1
# A caller who polls a running task costs only its new events.
_KEEP_SECONDS = 30
_PIECES_PER_FETCH = 4


class EventRelay:
    """Keeps an `EventLog` up to date for each task that some request here follows."""

    def __init__(self, database: Postgres) -> None:
        self._database = database
        self._reads = SharedReads(database.new_connection())
        # A task is followed for as long as some request holds its event log.
        self._followed: WeakValueDictionary[str, EventLog] = WeakValueDictionary()
        self._kept: dict[str, tuple[EventLog, float]] = {}
        """The running tasks that were asked for lately, each with when to let it go."""
        self._stale: set[str] = set()
        self._has_news = asyncio.Event()

    def event_log(self, response_id: str) -> EventLog:
        """Return a task's log as this replica has it, and follow the task from now on."""
        return self._followed.setdefault(response_id, EventLog())

    async def catch_up(self, response_id: str) -> EventLog | None:
        """Return a task's log with all that is committed, or None if it is gone."""
        event_log = self.event_log(response_id)
        while await self._fetch({response_id: event_log}):
            pass
        if not event_log.events:
            return None
        if not event_log.final:
            self._kept[response_id] = event_log, time.monotonic() + _KEEP_SECONDS
        return event_log

    def wake(self, response_id: str) -> None:
        """Have a task's new events fetched soon, if it is followed."""
        if response_id in self._followed:
            self._stale.add(response_id)
            self._has_news.set()

    async def _fetch(self, wanted: dict[str, EventLog]) -> list[str]:
        """Read a page for each, and give those that may have another."""
        positions = {k: len(t.events) for k, t in wanted.items() if not t.final}
        rows = await queries.next_events(self._reads, positions) if positions else []
        behind: set[str] = set()
        sizes: Counter[str] = Counter()
        for response_id, is_running, first_number, payloads in rows:
            event_log = wanted[response_id]
            sizes[response_id] += len(payloads or b"")
            if event_log.final or response_id in behind:
                continue
            if first_number == len(event_log.events):
                events = payloads.split(b"\n")
                checkpoint = skeletons.checkpoint_of(events[-1])
                if checkpoint:
                    await self._fetch_output(response_id, event_log, checkpoint.size)
                    if len(event_log.shared) < checkpoint.size:
                        behind.add(response_id)
                        continue
                # Another fetch may have got ahead of this one in the meantime.
                if first_number == len(event_log.events):
                    final = None if is_running else final_in(events[-1])
                    event_log.publish(events, final)
            elif first_number is None and not is_running and positions[response_id]:
                _end_deleted(event_log)
        counts = Counter(row.response_id for row in rows)
        return [
            key
            for key in counts
            if key in behind
            or counts[key] == queries.BATCHES_PER_PAGE
            or sizes[key] >= PAGE_BYTES
        ]

    async def _fetch_output(
        self, response_id: str, event_log: EventLog, size: int
    ) -> None:
        """Read some of the shared output up to this size. Other tasks wait, so not all."""
        for _ in range(_PIECES_PER_FETCH):
            start = len(event_log.shared)
            if start >= size or event_log.final:
                return
            try:
                page = await self._database.read(shared_output.page, response_id, start)
            except errors.ResponseNotFoundError:
                if not event_log.final:
                    _end_deleted(event_log)
                return
            if start == len(event_log.shared) and not event_log.final:
                # Any more may be for events that will never be committed.
                event_log.shared += page[: size - start]

    async def keep_fetching(self) -> None:
        """Fetch the events of the tasks that were woken, all in one query."""
        while await self._has_news.wait():
            self._has_news.clear()
            with suppress(StorageFailed):
                for response_id in await self._fetch(self._take_stale()):
                    self.wake(response_id)

    def _take_stale(self) -> dict[str, EventLog]:
        stale, self._stale = self._stale, set()
        found = {key: self._followed.get(key) for key in stale}
        return {key: event_log for key, event_log in found.items() if event_log}

    async def keep_polling(self) -> None:
        """Wake every followed task now and then, in case a notification was lost."""
        while True:
            await asyncio.sleep(POLL_SECONDS)
            now = time.monotonic()
            self._kept = {
                key: (event_log, until)
                for key, (event_log, until) in self._kept.items()
                if now < until and not event_log.final
            }
            for response_id in list(self._followed):
                self.wake(response_id)

    async def keep_listening(self, on_notification: Callable[[str], None]) -> None:
        """Wake the tasks that notifications name, and pass on each id."""
        async for subjects in self._database.listen(dispatches.CHANNEL):
            for subject in subjects.split():
                self.wake(subject)
                on_notification(subject)


def _end_deleted(event_log: EventLog) -> None:
    """End a stream properly, though its last events were deleted before we read them."""
    builder = event_log.rebuild()
    final = builder.finish(lifecycle.CANCELLED)
    event_log.publish(builder.take_batch(len(event_log.events)).events, final)
