"""Brings the events that workers commit to this replica's readers.

A notification only says where to look. Everything is also looked at each second, so one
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
from uhpkit._store.postgres import RETRY_SECONDS, Postgres
from uhpkit._tasks import lifecycle
from uhpkit._tasks.response.builder import ResponseBuilder, final_in
from uhpkit._tasks.response.event_log import EventLog

POLL_SECONDS = 1


class Relay:
    def __init__(self, database: Postgres) -> None:
        self._database = database
        # A task is followed for as long as some request holds its transcript.
        self._followed: WeakValueDictionary[str, EventLog] = WeakValueDictionary()
        self._stale: set[str] = set()
        self._has_news = asyncio.Event()

    def begin(self, response_id: str) -> EventLog:
        return self._followed.setdefault(response_id, EventLog())

    async def caught_up(self, response_id: str) -> EventLog | None:
        """None if the response is gone."""
        transcript = self.begin(response_id)
        while await self._fetch({response_id: transcript}):
            pass
        return transcript if transcript.published else None

    def poke(self, response_id: str) -> None:
        if response_id in self._followed:
            self._stale.add(response_id)
            self._has_news.set()

    async def _fetch(self, wanted: dict[str, EventLog]) -> list[str]:
        """Read a page for each, and give those that may have another."""
        positions = {k: len(t.published) for k, t in wanted.items() if not t.final}
        rows = await queries.news(self._database, positions) if positions else []
        for response_id, is_running, first_number, payloads in rows:
            transcript = wanted[response_id]
            if transcript.final:
                continue
            if first_number == len(transcript.published):
                events = payloads.split(b"\n")
                transcript.publish(events, final_in(events[-1]))
            elif first_number is None and not is_running and positions[response_id]:
                _end_deleted(transcript)
        counts = Counter(row.response_id for row in rows)
        return [key for key in counts if counts[key] == queries.BATCHES_PER_PAGE]

    async def keep_fetching(self) -> None:
        while await self._has_news.wait():
            self._has_news.clear()
            with suppress(StorageFailed):
                for response_id in await self._fetch(self._take_stale()):
                    self.poke(response_id)

    def _take_stale(self) -> dict[str, EventLog]:
        stale, self._stale = self._stale, set()
        return {key: found for key in stale if (found := self._followed.get(key))}

    async def keep_polling(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            for response_id in list(self._followed):
                self.poke(response_id)

    async def keep_listening(self, also: Callable[[str], None]) -> None:
        while True:
            with suppress(psycopg.Error):
                async with await psycopg.AsyncConnection.connect(
                    self._database.conninfo, autocommit=True
                ) as connection:
                    await connection.execute(f"LISTEN {dispatches.CHANNEL}")
                    async for notice in connection.notifies():
                        for subject in notice.payload.split():
                            self.poke(subject)
                            also(subject)
            await asyncio.sleep(RETRY_SECONDS)


def _end_deleted(transcript: EventLog) -> None:
    """Its last events were deleted before we read them. The stream still ends properly."""
    fold = ResponseBuilder.resumed(transcript.published)
    final = fold.finish(lifecycle.CANCELLED)
    transcript.publish(fold.events[len(transcript.published) :], final)
