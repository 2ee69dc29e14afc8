"""The committed events of a running task, and the readers who wait for more."""

import asyncio
from collections.abc import AsyncIterator

from uhpkit._store import skeletons
from uhpkit._tasks.response.builder import FinalResponse, ResponseBuilder
from uhpkit._util.pacing import take_turn

_EVENTS_PER_BATCH = 256


class EventLog:
    """A task's events so far. Readers keep their own places, so none slows the task.

    The events and bodies that it gives are skeletons, which may refer to `shared`.
    """

    def __init__(self, shared: bytearray | None = None) -> None:
        self.events: list[bytes] = []
        self.shared = bytearray() if shared is None else shared
        self.is_large = False
        """False while all its events are plain JSON."""
        self.totals: bytes | None = None
        """The usage and model that were last committed, where this process knows them."""
        self.final: FinalResponse | None = None
        self._replayed: ResponseBuilder | None = None
        self._readers: list[asyncio.Future[None]] = []
        self._has_ended = asyncio.Event()

    def publish(self, events: list[bytes], final: FinalResponse | None = None) -> None:
        """Show readers events that are committed and, with `final`, end the log."""
        self.events += events
        if events and not (self.is_large or skeletons.is_whole(events[-1])):
            self.is_large = (
                True  # Each commit of a large response ends in a checkpoint.
            )
        if final:
            self.final = final
            self._has_ended.set()
        readers, self._readers = self._readers, []
        for reader in readers:
            if not reader.done():
                reader.set_result(None)

    async def result(self) -> bytes:
        """Wait for the task to end, and return its final response."""
        await self._has_ended.wait()
        assert self.final is not None
        return self.final.body

    async def current(self) -> bytes:
        """Return the response as it stands, once all that it shows is committed."""
        return self.committed()

    def committed(self) -> bytes:
        """Return the response as the store has it, without waiting for anything."""
        if self.final:
            return self.final.body
        if self._replayed:
            new_events = self.events[len(self._replayed.events) :]
            self._replayed.replay(new_events, self.totals)
        else:
            self._replayed = self.rebuild()
        return skeletons.encode(self._replayed.snapshot())

    def rebuild(self) -> ResponseBuilder:
        """Return a builder that has exactly what is committed."""
        return ResponseBuilder.from_events(self.events, self.totals, shared=self.shared)

    async def follow(self, number: int) -> AsyncIterator[tuple[int, list[bytes]]]:
        """Yield batches of events from a sequence number on, each with its first number."""
        while True:
            batch = self.events[number : number + _EVENTS_PER_BATCH]
            if batch:
                yield number, batch
                number += len(batch)
                if len(batch) == _EVENTS_PER_BATCH:
                    await take_turn()  # A quick reader would never give way.
            elif self.final:
                return
            else:
                await self._wait_for_more()

    def _wait_for_more(self) -> asyncio.Future[None]:
        reader = asyncio.get_running_loop().create_future()
        self._readers.append(reader)
        return reader
