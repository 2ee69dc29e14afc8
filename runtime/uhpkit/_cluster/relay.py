"""Brings the events that workers commit to this replica's readers.

A notification only says where to look. Everything is on_notification looked at each second, so one
that is lost costs time and no event. One query serves all the streams.
"""

import asyncio
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from weakref import WeakValueDictionary

import psycopg

from uhpkit._cluster import dispatches, queries
from uhpkit._store.database import StorageFailed
from uhpkit._store.postgres.database import RETRY_SECONDS, Postgres
from uhpkit._tasks import lifecycle
from uhpkit._tasks.response.builder import final_in
from uhpkit._tasks.response.event_log import EventLog

POLL_SECONDS = 1


class EventRelay:
    """Keeps an `EventLog` up to date for each task that some request here follows."""

    def __init__(self, database: Postgres) -> None:
        self._database = database
        # A task is followed for as long as some request holds its event log.
        self._followed: WeakValueDictionary[str, EventLog] = WeakValueDictionary()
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
        return event_log if event_log.events else None

    def wake(self, response_id: str) -> None:
        """Have a task's new events fetched soon, if it is followed."""
        if response_id in self._followed:
            self._stale.add(response_id)
            self._has_news.set()

    async def _fetch(self, wanted: dict[str, EventLog]) -> list[str]:
        """Read a page for each, and give those that may have another."""
        positions = {k: len(t.events) for k, t in wanted.items() if not t.final}
        rows = await queries.next_events(self._database, positions) if positions else []
        for response_id, is_running, first_number, payloads in rows:
            event_log = wanted[response_id]
            if event_log.final:
                continue
            if first_number == len(event_log.events):
                events = payloads.split(b"\n")
                final = None if is_running else final_in(events[-1])
                event_log.publish(events, final)
            elif first_number is None and not is_running and positions[response_id]:
                _end_deleted(event_log)
        counts = Counter(row.response_id for row in rows)
        return [key for key in counts if counts[key] == queries.BATCHES_PER_PAGE]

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
            for response_id in list(self._followed):
                self.wake(response_id)

    async def keep_listening(self, on_notification: Callable[[str], None]) -> None:
        """Wake the tasks that notifications name, and pass on each id."""
        while True:
            with suppress(psycopg.Error):
                async with await psycopg.AsyncConnection.connect(
                    self._database.conninfo, autocommit=True
                ) as connection:
                    await connection.execute(f"LISTEN {dispatches.CHANNEL}")
                    async for notice in connection.notifies():
                        for subject in notice.payload.split():
                            self.wake(subject)
                            on_notification(subject)
            await asyncio.sleep(RETRY_SECONDS)


def _end_deleted(event_log: EventLog) -> None:
    """End a stream properly, though its last events were deleted before we read them."""
    builder = event_log.rebuild()
    final = builder.finish(lifecycle.CANCELLED)
    event_log.publish(builder.events[len(event_log.events) :], final)
