"""The live feed of all that a harness's tasks emit.

A feed's events form one linked list, which its readers share. Each holds only its place, so
an entry is freed once the slowest reader has passed it.
"""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakSet, WeakValueDictionary

from uhpkit._store import skeletons
from uhpkit._store.tasks import TaskRef
from uhpkit._util.json import dumps

_MAX_BACKLOG_BYTES = 64 * 1024 * 1024


class FeedKey(NamedTuple):
    """What a feed follows. All principals share a published harness's id."""

    principal: str
    harness_id: str


class FeedBatch(NamedTuple):
    """Some events of one task, as skeletons, and the output that they may refer to."""

    events: list[bytes]
    shared: bytearray


@dataclass(slots=True)
class _Entry:
    task: TaskRef | None = None
    batch: FeedBatch | None = None
    next: "_Entry | None" = None
    """None in the last entry, which is empty until more is announced."""
    position: int = 0
    """The size of all earlier entries."""


@dataclass
class _Feed:
    """The end of a harness's list, which lasts for as long as it has readers."""

    last: _Entry = field(default_factory=_Entry)
    listeners: "WeakSet[_Listener]" = field(default_factory=WeakSet)
    output_sizes: dict[str, int] = field(default_factory=dict)
    """How much of each running task's shared output has been counted."""


class _Listener:
    """One reader of a feed."""

    def __init__(self, feed: _Feed) -> None:
        self._feed = feed
        self.place = feed.last
        self.has_news = asyncio.Event()
        self._end: _Entry | None = None
        feed.listeners.add(self)

    def close(self) -> None:
        """End the feed after what has been announced so far."""
        self._end = self._feed.last
        self._feed.listeners.discard(self)
        self.has_news.set()

    def drop(self) -> None:
        """End the feed now, and let go of what it has yet to take."""
        self.close()
        self.place = self._end = _Entry()

    async def batches(self) -> AsyncIterator[FeedBatch]:
        try:
            while self.place is not self._end:
                if self.place.next:
                    yield self._take()
                    await asyncio.sleep(0)
                else:
                    self.has_news.clear()
                    await self.has_news.wait()
        finally:
            self.drop()

    def _take(self) -> FeedBatch:
        """Return the next batch, with its task's ids put into each event."""
        entry = self.place
        assert entry.task and entry.batch and entry.next
        self.place = entry.next
        ids = {
            "response_id": entry.task.response_id,
            "session_id": entry.task.session_id,
        }
        # Each event is a JSON object that we wrote, so it begins with its brace.
        start = dumps(ids)[:-1] + b","
        tagged = [start + event[1:] for event in entry.batch.events]
        return FeedBatch(tagged, entry.batch.shared)


class Feeds:
    """The open feeds of this process, each of one principal's tasks on a harness."""

    def __init__(self) -> None:
        self._feeds: WeakValueDictionary[FeedKey, _Feed] = WeakValueDictionary()

    def listen(self, key: FeedKey) -> AsyncIterator[FeedBatch]:
        """Open a feed, which has every event that is announced from now on."""
        return _Listener(self._feeds.setdefault(key, _Feed())).batches()

    def announce(
        self,
        harness_id: str,
        task: TaskRef,
        events: list[bytes],
        shared: bytearray,
        *,
        is_last: bool,
    ) -> None:
        """Send a task's events to its harness's feeds. `is_last` says that it has ended."""
        if not self._feeds:
            return
        feed = self._feeds.get(FeedKey(task.principal, harness_id))
        if not (feed and feed.listeners and events):
            return
        entry = feed.last
        for listener in list(feed.listeners):
            if entry.position - listener.place.position > _MAX_BACKLOG_BYTES:
                listener.drop()  # A task never waits for a reader.
            listener.has_news.set()
        size = sum(map(len, events))
        checkpoint = skeletons.checkpoint_of(events[-1])
        if checkpoint:
            size += checkpoint.size - feed.output_sizes.get(task.response_id, 0)
            feed.output_sizes[task.response_id] = checkpoint.size
        if is_last:
            feed.output_sizes.pop(task.response_id, None)
        entry.task, entry.batch = task, FeedBatch(events, shared)
        entry.next = feed.last = _Entry(position=entry.position + size)

    def has_listeners(self, key: FeedKey) -> bool:
        """Say whether a principal has a harness's feed open."""
        feed = self._feeds.get(key)
        return bool(feed and feed.listeners)

    def close(self, only: FeedKey | None = None) -> None:
        """End a principal's feeds of one harness, or all feeds."""
        for key, feed in list(self._feeds.items()):
            if only in (None, key):
                del self._feeds[key]
                for listener in list(feed.listeners):
                    listener.close()
