"""The live feed of all that a harness's tasks emit."""

import asyncio
from collections.abc import AsyncIterator
from weakref import WeakSet

from uhpkit._store.tasks import TaskRef
from uhpkit._util.json import dumps, loads

_MAX_BACKLOG_BYTES = 64 * 1024 * 1024


class _Listener:
    """One reader of a feed, with the events that it has yet to take."""

    def __init__(self, harness_id: str) -> None:
        self.harness_id = harness_id
        self.backlog: list[bytes] = []
        self.size = 0
        self.is_closed = False
        self.has_news = asyncio.Event()

    def close(self) -> None:
        self.is_closed = True
        self.has_news.set()

    async def batches(self) -> AsyncIterator[list[bytes]]:
        try:
            while self.backlog or not self.is_closed:
                await self.has_news.wait()
                if not self.is_closed:
                    self.has_news.clear()
                batch, self.backlog, self.size = self.backlog, [], 0
                if batch:
                    yield batch
        finally:
            self.is_closed = True


class Feeds:
    """The open feeds of this process, each of which follows one harness."""

    def __init__(self) -> None:
        self._listeners: WeakSet[_Listener] = WeakSet()

    def listen(self, harness_id: str) -> AsyncIterator[list[bytes]]:
        """Open a feed, which has every event that is announced from now on."""
        listener = _Listener(harness_id)
        self._listeners.add(listener)
        return listener.batches()

    def announce(self, harness_id: str, task: TaskRef, events: list[bytes]) -> None:
        """Send a task's events to its harness's feeds, each with the task's ids."""
        listeners = self.listeners(harness_id) if self._listeners else []
        if not listeners:
            return
        ids = {"response_id": task.response_id, "session_id": task.session_id}
        tagged = [dumps(loads(event) | ids) for event in events]
        for listener in listeners:
            if listener.size > _MAX_BACKLOG_BYTES:
                # A reader this far behind is dropped; a task never waits for one.
                listener.close()
            else:
                listener.backlog += tagged
                listener.size += sum(map(len, events))
                listener.has_news.set()

    def listeners(self, harness_id: str) -> list[_Listener]:
        """Return a harness's open feeds."""
        ours = (each for each in self._listeners if each.harness_id == harness_id)
        return [each for each in ours if not each.is_closed]

    def close(self, harness_id: str | None = None) -> None:
        """End one harness's feeds, or all of them."""
        for listener in self._listeners:
            if harness_id in (None, listener.harness_id):
                listener.close()
