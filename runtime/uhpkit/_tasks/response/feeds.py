"""The live feed of all that a harness's tasks emit."""

import asyncio
from collections.abc import AsyncIterator
from weakref import WeakSet

from uhpkit._store.tasks import TaskRef
from uhpkit._util.json import dumps

_MAX_BACKLOG_BYTES = 64 * 1024 * 1024


class _Listener:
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
    def __init__(self) -> None:
        self._listeners: WeakSet[_Listener] = WeakSet()

    def listen(self, harness_id: str) -> AsyncIterator[list[bytes]]:
        listener = _Listener(harness_id)
        self._listeners.add(listener)
        return listener.batches()

    def announce(self, harness_id: str, owner: TaskRef, payloads: list[bytes]) -> None:
        if not self._listeners:
            return
        ids = dumps({"response_id": owner.response_id, "session_id": owner.session_id})
        for listener in self._listeners:
            if listener.harness_id != harness_id or listener.is_closed:
                continue
            if listener.size > _MAX_BACKLOG_BYTES:
                # A reader this far behind is dropped; a task never waits for one.
                listener.close()
                continue
            listener.backlog += [b"%b,%b" % (each[:-1], ids[1:]) for each in payloads]
            listener.size += sum(map(len, payloads))
            listener.has_news.set()

    def close(self, harness_id: str | None = None) -> None:
        for listener in self._listeners:
            if harness_id in (None, listener.harness_id):
                listener.close()

    def is_heard(self, harness_id: str) -> bool:
        return any(
            e.harness_id == harness_id and not e.is_closed for e in self._listeners
        )
