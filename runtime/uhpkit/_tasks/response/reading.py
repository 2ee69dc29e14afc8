"""Writes out what skeletons stand for, a bounded chunk at a time."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from typing import TypeAlias

from uhpkit._store import responses, shared_output, skeletons, tasks
from uhpkit._store.database import Database
from uhpkit._store.skeletons import PIECE_BYTES, Reference
from uhpkit._tasks.response.builder import ResponseBuilder, final_in
from uhpkit._tasks.response.event_log import EventLog

ResponseSource: TypeAlias = EventLog | str
"""Where to read a response: its event log while its task runs, and otherwise its id."""


class OutputReader(ABC):
    """One reader's access to a response's shared output, in memory or in the store."""

    @abstractmethod
    async def read(self, start: int, end: int) -> bytes:
        """Return the beginning of a range: at least a byte, and about a piece at most."""

    async def chunks(self, skeleton: bytes) -> AsyncIterator[bytes]:
        """Yield the JSON that a skeleton stands for."""
        for part in skeletons.split(skeleton):
            if not isinstance(part, Reference):
                for start in range(0, len(part), PIECE_BYTES):
                    yield part[start : start + PIECE_BYTES]
                continue
            start, end = part.start, part.start + part.size
            while start < end:
                piece = await self.read(start, end)
                start += len(piece)
                if part.kind == "escaped":
                    piece = piece.replace(b"\\", b"\\\\").replace(b'"', b'\\"')
                yield piece
                if start < end:
                    await asyncio.sleep(0)

    async def whole(self, skeleton: bytes) -> bytes:
        """Return the JSON that a skeleton stands for, in one piece."""
        if skeletons.is_whole(skeleton):
            return skeleton
        return b"".join([chunk async for chunk in self.chunks(skeleton)])


class MemoryReader(OutputReader):
    """Reads the shared output of a task that this process runs or follows."""

    def __init__(self, shared: bytearray) -> None:
        self._shared = shared

    async def read(self, start: int, end: int) -> bytes:
        assert end <= len(self._shared)
        return bytes(self._shared[start : min(end, start + PIECE_BYTES)])


class StoreReader(OutputReader):
    """Reads a stored response's shared output, and keeps the last page."""

    def __init__(self, database: Database, response_id: str) -> None:
        self._database = database
        self._response_id = response_id
        self._page = b""
        self._page_start = 0

    async def read(self, start: int, end: int) -> bytes:
        if not 0 <= start - self._page_start < len(self._page):
            self._page = await self._database.read(
                shared_output.page, self._response_id, start
            )
            self._page_start = start
        return self._page[start - self._page_start : end - self._page_start]


def reader(database: Database, source: ResponseSource) -> OutputReader:
    """Return a reader for what a response's skeletons refer to."""
    if isinstance(source, str):
        return StoreReader(database, source)
    return MemoryReader(source.shared)


async def resume(database: Database, response_id: str) -> ResponseBuilder | None:
    """Return a builder with all that a task committed, or None if the task has ended."""
    events: list[bytes] = []
    while page := await database.read(responses.events_from, response_id, len(events)):
        events += page
        await asyncio.sleep(0)
    if not events or final_in(events[-1]):
        return None
    totals = await database.read(tasks.totals, response_id)
    # An ending only adds to the shared output, so zeros can stand for what is stored.
    checkpoint = skeletons.checkpoint_of(events[-1])
    shared = bytearray(checkpoint.size if checkpoint else 0)
    return ResponseBuilder.from_events(events, totals, shared=shared)
