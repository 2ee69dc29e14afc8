"""Finds the tasks of each harness whose feed is open on this replica."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from uhpkit._cluster import dispatches, queries
from uhpkit._cluster.relay import POLL_SECONDS, EventRelay
from uhpkit._store import tasks
from uhpkit._store.database import StorageFailed
from uhpkit._store.postgres.database import Postgres
from uhpkit._tasks.response.event_log import EventLog
from uhpkit._tasks.response.feeds import FeedKey, Feeds

# A task's time is taken before it is committed, and by another machine's clock.
_MARGIN_SECONDS = 35


@dataclass
class _Watch:
    """What this replica knows of one principal's tasks on a harness."""

    has_news: asyncio.Event = field(default_factory=asyncio.Event)
    seen: set[str] = field(default_factory=set)
    since: float = field(default_factory=lambda: time.time() - _MARGIN_SECONDS)
    relaying: set[asyncio.Task[None]] = field(default_factory=set)


class FeedRelay:
    """Announces the events of workers' tasks to the feeds that are open here."""

    def __init__(self, database: Postgres, relay: EventRelay, feeds: Feeds) -> None:
        self._database = database
        self._relay = relay
        self._feeds = feeds
        self._watches: dict[FeedKey, _Watch] = {}
        self._by_subject: WeakValueDictionary[str, _Watch] = WeakValueDictionary()
        self._opening = asyncio.Lock()

    def wake(self, subject: str) -> None:
        """Look for new tasks now, if a notification's subject is that of an open feed."""
        if watch := self._by_subject.get(subject):
            watch.has_news.set()

    async def open(self, key: FeedKey) -> bool:
        """Note what has happened so far. Return True if `keep_relaying` must now be run."""
        async with self._opening:
            if key in self._watches:
                return False
            watch = _Watch()
            try:
                await self._find_tasks(key, watch, is_first=True)
            except BaseException:
                _stop(watch)
                raise
            self._watches[key] = watch
            for is_published in (False, True):
                subject = dispatches.feed_subject(*key, is_published=is_published)
                self._by_subject[subject] = watch
            return True

    async def keep_relaying(self, key: FeedKey) -> None:
        """Follow a harness's new tasks, for as long as one of its feeds is open."""
        watch = self._watches[key]
        try:
            while self._feeds.has_listeners(key):
                watch.has_news.clear()
                with suppress(StorageFailed):
                    await self._find_tasks(key, watch, is_first=False)
                with suppress(TimeoutError):
                    await asyncio.wait_for(watch.has_news.wait(), POLL_SECONDS)
        finally:
            self._feeds.close(key)  # Or a failure here would leave them silent.
            _stop(self._watches.pop(key))

    async def _find_tasks(self, key: FeedKey, watch: _Watch, *, is_first: bool) -> None:
        started = time.time()
        found = await self._database.read(
            queries.recent_tasks, *key, watch.since, with_running=is_first
        )
        if found is None:
            self._feeds.close(key)
            return
        for response_id, session_id, is_running in found:
            is_wanted = response_id not in watch.seen and (is_running or not is_first)
            event_log = await self._relay.catch_up(response_id) if is_wanted else None
            if event_log:
                ref = tasks.TaskRef(response_id, session_id, key.principal)
                first = len(event_log.events) if is_first else 0
                task = asyncio.create_task(self._forward(key, ref, event_log, first))
                watch.relaying.add(task)
                task.add_done_callback(watch.relaying.discard)
            watch.seen.add(response_id)
        watch.seen &= {each.response_id for each in found}
        watch.since = max(watch.since, started - _MARGIN_SECONDS)

    async def _forward(
        self, key: FeedKey, ref: tasks.TaskRef, event_log: EventLog, first: int
    ) -> None:
        async for number, events in event_log.follow(first):
            is_last = bool(event_log.final) and number + len(events) == len(
                event_log.events
            )
            self._feeds.announce(
                key.harness_id, ref, events, event_log.shared, is_last=is_last
            )


def _stop(watch: _Watch) -> None:
    for task in watch.relaying:
        task.cancel()
