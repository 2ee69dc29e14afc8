"""Writes out what skeletons stand for, a bounded chunk at a time."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from typing import TypeAlias

from uhpkit._store import responses, running_totals, shared_output, skeletons
from uhpkit._store.database import Database
from uhpkit._store.skeletons import PIECE_BYTES, Reference
from uhpkit._tasks.response.builder import ResponseBuilder, final_in
from uhpkit._tasks.response.event_log import EventLog
from uhpkit._util.pacing import take_turn
from uhpkit_api import errors, typed_dicts

ResponseSource: TypeAlias = EventLog | str
"""Where to read a response: its event log while its task runs, and otherwise its id."""


class OutputReader(ABC):
    """One reader's access to a response's shared output, in memory or in the store."""

    @abstractmethod
    async def read(self, start: int, end: int) -> bytes:
        """Return the beginning of a range: at least a byte, and about a piece at most."""

    async def chunks(self, skeleton: bytes) -> AsyncIterator[bytes]:
        """Yield the JSON that a skeleton stands for."""
        ready = bytearray()
        for part in skeletons.split(skeleton):
            async for piece in self._pieces(part):
                ready += piece
                if len(ready) >= PIECE_BYTES:
                    yield bytes(ready)
                    ready.clear()
                    await take_turn()
        if ready:
            yield bytes(ready)

    async def _pieces(self, part: bytes | Reference) -> AsyncIterator[bytes]:
        if not isinstance(part, Reference):
            for start in range(0, len(part), PIECE_BYTES):
                yield part[start : start + PIECE_BYTES]
            return
        start, end = part.start, part.start + part.size
        while start < end:
            piece = await self.read(start, end)
            start += len(piece)
            if part.kind == "escaped":
                piece = piece.replace(b"\\", b"\\\\").replace(b'"', b'\\"')
            yield piece

    async def whole(self, skeleton: bytes) -> bytes:
        """Return the JSON that a skeleton stands for in one piece, if that is not large."""
        if skeletons.is_whole(skeleton):
            return skeleton
        pieces = []
        for part in skeletons.split(skeleton):
            if isinstance(part, Reference):
                pieces += [piece async for piece in self._pieces(part)]
            else:
                pieces.append(part)
        return b"".join(pieces)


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


def batches(
    database: Database, source: ResponseSource, number: int
) -> AsyncIterator[tuple[int, list[bytes]]]:
    """Return batches of skeletons from a sequence number on, as `EventLog.follow` does."""
    if isinstance(source, EventLog):
        return source.follow(number)
    return _stored_batches(database, source, number)


async def _stored_batches(
    database: Database, response_id: str, number: int
) -> AsyncIterator[tuple[int, list[bytes]]]:
    number = min(number, 2**31)  # No stream is this long, and SQL has no larger.
    while batch := await database.read(responses.events_from, response_id, number):
        yield number, batch
        number += len(batch)
        await take_turn()  # SQLite's reads never give way to other callers.


def items_reference(response: typed_dicts.Response) -> Reference | None:
    """Return the reference that stands for the done items of a large response, if any."""
    return skeletons.reference_in(response["output"][0]) if response["output"] else None


async def items(
    database: Database, source: ResponseSource, response: typed_dicts.Response
) -> AsyncIterator[typed_dicts.AnyOutputItem]:
    """Yield the items of a parsed skeleton one by one, with placeholders for long texts."""
    reference = items_reference(response)
    if reference:
        left = reference.item_count
        async for _, batch in batches(database, source, 0):
            for event in map(skeletons.decode, filter(_may_end_an_item, batch)):
                if left and event["type"] == "response.output_item.done":
                    left -= 1
                    yield event["item"]
            if not left:
                break
        else:
            raise errors.ResponseNotFoundError("There is no such response.")
    for item in response["output"][1 if reference else 0 :]:
        yield item


def _may_end_an_item(skeleton: bytes) -> bool:
    return b'"response.output_item.done"' in skeleton


async def resume(database: Database, response_id: str) -> ResponseBuilder | None:
    """Return a builder with all that a task committed, or None if the task has ended."""
    events: list[bytes] = []
    while page := await database.read(responses.events_from, response_id, len(events)):
        events += page
        await asyncio.sleep(0)
    if not events or final_in(events[-1]):
        return None
    totals = await database.read(running_totals.find, response_id)
    # An ending only adds to the shared output, so zeros can stand for what is stored.
    checkpoint = skeletons.checkpoint_of(events[-1])
    shared = bytearray(checkpoint.size if checkpoint else 0)
    return ResponseBuilder.from_events(events, totals, shared=shared)
