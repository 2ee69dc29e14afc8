"""Finds the tasks of each harness whose feed is open on this replica."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field

from uhpkit._cluster import queries
from uhpkit._cluster.relay import POLL_SECONDS, Relay
from uhpkit._store import tasks
from uhpkit._store.database import StorageFailed
from uhpkit._store.postgres import Postgres
from uhpkit._tasks.response.event_log import EventLog
from uhpkit._tasks.response.feeds import Feeds

# A task's time is taken before it is committed, and by another machine's clock.
_MARGIN_SECONDS = 35


@dataclass
class _Watch:
    has_news: asyncio.Event = field(default_factory=asyncio.Event)
    seen: set[str] = field(default_factory=set)
    since: float = field(default_factory=lambda: time.time() - _MARGIN_SECONDS)
    relaying: set[asyncio.Task[None]] = field(default_factory=set)


class Watches:
    def __init__(self, database: Postgres, relay: Relay, feeds: Feeds) -> None:
        self._database, self._relay, self._feeds = database, relay, feeds
        self._watches: dict[str, _Watch] = {}
        self._opening = asyncio.Lock()

    def poke(self, harness_id: str) -> None:
        if watch := self._watches.get(harness_id):
            watch.has_news.set()

    async def open(self, harness_id: str) -> bool:
        """Note what has happened so far. True if `keep` must now be run."""
        async with self._opening:
            if harness_id in self._watches:
                return False
            watch = _Watch()
            try:
                await self._look(harness_id, watch, is_first=True)
            except BaseException:
                _stop(watch)
                raise
            self._watches[harness_id] = watch
            return True

    async def keep(self, harness_id: str) -> None:
        watch = self._watches[harness_id]
        try:
            while self._feeds.is_heard(harness_id):
                watch.has_news.clear()
                with suppress(StorageFailed):
                    await self._look(harness_id, watch, is_first=False)
                with suppress(TimeoutError):
                    await asyncio.wait_for(watch.has_news.wait(), POLL_SECONDS)
        finally:
            self._feeds.close(harness_id)  # Or a failure here would leave them silent.
            _stop(self._watches.pop(harness_id))

    async def _look(self, harness_id: str, watch: _Watch, *, is_first: bool) -> None:
        started = time.time()
        found = await self._database.read(
            queries.recent_tasks, harness_id, watch.since, with_running=is_first
        )
        if found is None:
            return self._feeds.close(harness_id)
        for response_id, (session_id, is_running) in found.items():
            is_wanted = response_id not in watch.seen and (is_running or not is_first)
            if is_wanted and (transcript := await self._relay.caught_up(response_id)):
                owner = tasks.TaskRef(response_id, session_id, "")
                first = len(transcript.published) if is_first else 0
                task = asyncio.create_task(
                    self._pass_on(harness_id, owner, transcript, first)
                )
                watch.relaying.add(task)
                task.add_done_callback(watch.relaying.discard)
            watch.seen.add(response_id)
        watch.seen &= found.keys()
        watch.since = max(watch.since, started - _MARGIN_SECONDS)
        return None

    async def _pass_on(
        self, harness_id: str, owner: tasks.TaskRef, transcript: EventLog, first: int
    ) -> None:
        async for _, payloads in transcript.follow(first):
            self._feeds.announce(harness_id, owner, payloads)


def _stop(watch: _Watch) -> None:
    for task in watch.relaying:
        task.cancel()
