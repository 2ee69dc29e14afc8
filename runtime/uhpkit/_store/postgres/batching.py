"""Gathers what callers ask during one round trip, and sends all of it in the next."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from contextvars import Context
from typing import Generic, NamedTuple, TypeVar

from uhpkit._store.database import StorageFailed

Item = TypeVar("Item")
Answer = TypeVar("Answer")

# So many ids fit in one notification.
_MAX_ITEMS = 200
# A batch is encoded on the event loop, and every caller in it waits for all of it.
_MAX_BYTES = 2 * 1024 * 1024


class _Request(NamedTuple, Generic[Item, Answer]):
    item: Item
    size: int
    answer: asyncio.Future[Answer]


class Batcher(Generic[Item, Answer]):
    """Has one batch on its way at a time. `send` returns an answer for each of its items."""

    def __init__(
        self, send: Callable[[Sequence[Item]], Awaitable[Sequence[Answer]]]
    ) -> None:
        self._send = send
        self._waiting: deque[_Request[Item, Answer]] = deque()
        self._sender: asyncio.Task[None] | None = None

    def ask(self, item: Item, size: int = 0) -> asyncio.Future[Answer]:
        """Put an item of about `size` bytes into the next batch."""
        answer: asyncio.Future[Answer] = asyncio.Future()
        self._waiting.append(_Request(item, size, answer))
        if not self._sender or self._sender.done():
            # It works for every caller, so it takes on none's ids.
            self._sender = asyncio.create_task(self._send_all(), context=Context())
        return answer

    async def _send_all(self) -> None:
        while batch := self._take():
            await self._send_batch(batch)

    def _take(self) -> list[_Request[Item, Answer]]:
        """Return the next batch. An item that is too large for one goes alone."""
        batch: list[_Request[Item, Answer]] = []
        room = _MAX_BYTES
        while self._waiting and len(batch) < _MAX_ITEMS:
            room -= self._waiting[0].size
            if batch and room < 0:
                break
            batch.append(self._waiting.popleft())
        return batch

    async def _send_batch(self, batch: Sequence[_Request[Item, Answer]]) -> None:
        try:
            answers = await self._send([each.item for each in batch])
        except StorageFailed as error:
            # Those behind it would otherwise wait as long again.
            unsent, self._waiting = self._waiting, deque()
            for request in batch:
                _fail(request, StorageFailed(may_be_stored=error.may_be_stored))
            for request in unsent:
                _fail(request, StorageFailed())
        except Exception as error:  # noqa: BLE001  # It is handed to the caller.
            if len(batch) == 1:
                _fail(batch[0], error)
                return
            # One item spoiled the batch; alone, each gets its own outcome.
            for request in batch:
                await self._send_batch([request])
        else:
            for request, answer in zip(batch, answers, strict=True):
                if not request.answer.done():
                    request.answer.set_result(answer)


def _fail(request: _Request[Item, Answer], error: Exception) -> None:
    if not request.answer.done():
        request.answer.set_exception(error)
