"""The committed events of a task that is running, and those who wait for more."""

import asyncio
from collections.abc import AsyncIterator

from uhpkit._tasks.response.builder import FinalResponse, ResponseBuilder
from uhpkit._util.json import dumps

_EVENTS_PER_BATCH = 256


class EventLog:
    def __init__(self) -> None:
        self.published: list[bytes] = []
        self.final: FinalResponse | None = None
        self._readers: list[asyncio.Future[None]] = []
        self._ended = asyncio.Event()

    async def result(self) -> bytes:
        await self._ended.wait()
        assert self.final is not None
        return self.final.body

    async def current(self) -> bytes:
        """The response as it stands, once all that it shows is committed."""
        return self.committed()

    def committed(self) -> bytes:
        """The response as the store has it, without waiting for anything."""
        if self.final:
            return self.final.body
        return dumps(ResponseBuilder.resumed(self.published).snapshot())

    async def follow(self, number: int) -> AsyncIterator[tuple[int, list[bytes]]]:
        """Batches of events from a sequence number on, each with its first number."""
        while True:
            if batch := self.published[number : number + _EVENTS_PER_BATCH]:
                yield number, batch
                number += len(batch)
            elif self.final:
                return
            else:
                await self._published_more()

    def _published_more(self) -> asyncio.Future[None]:
        self._readers.append(asyncio.get_running_loop().create_future())
        return self._readers[-1]

    def publish(
        self, payloads: list[bytes], final: FinalResponse | None = None
    ) -> None:
        self.published += payloads
        if final:
            self.final = final
            self._ended.set()
        readers, self._readers = self._readers, []
        for reader in readers:
            if not reader.done():
                reader.set_result(None)
