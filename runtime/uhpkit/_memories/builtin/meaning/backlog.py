"""Has the missing vectors made, in the background, with a queue for each principal."""

import asyncio
import contextvars
from collections import OrderedDict
from collections.abc import Sequence
from typing import NamedTuple

from uhpkit._memories.builtin.meaning import stored
from uhpkit._memories.builtin.meaning.encoding import (
    PIECES_PER_CALL,
    EmbedderFailed,
    Encoder,
    pieces_of,
)
from uhpkit._memories.records import Body
from uhpkit._store.database import StorageFailed
from uhpkit._tasks.resources import Resources
from uhpkit._util import threads
from uhpkit._util.background import logged_failure
from uhpkit._util.json import loads
from uhpkit_api import errors

_FIRST_RETRY_SECONDS = 0.5
_LAST_RETRY_SECONDS = 30


class _Queue(NamedTuple):
    """The memories that one principal pays for, and that may lack vectors."""

    waiting: OrderedDict[str, None]
    is_wanted: asyncio.Event
    """Ends the pause after a failure."""


class Backlog:
    """A principal's memories take turns, a batch at a time, and so do the principals.

    The queues may be lost: the store says what is missing, and each sweep asks it.
    """

    def __init__(self, resources: Resources, encoder: Encoder) -> None:
        self._background = resources.background
        self._database = resources.database
        self._allowance_of = resources.settings.allowance_of
        self._encoder = encoder
        self._queues: dict[str, _Queue] = {}

    def add(self, memory_id: str, payer: str, *, is_urgent: bool = False) -> None:
        """Queue a memory. An urgent one goes before its payer's others."""
        if payer not in self._queues:
            self._queues[payer] = _Queue(OrderedDict(), asyncio.Event())
            # The work outlives the request, so its log lines must not name that.
            contextvars.Context().run(self._background.spawn, self._work_for(payer))
        waiting = self._queues[payer].waiting
        waiting[memory_id] = None
        if is_urgent:
            waiting.move_to_end(memory_id, last=False)

    def retry_now(self, payer: str) -> None:
        """Hear that the embedder has just answered a search of this principal's memory."""
        if queue := self._queues.get(payer):
            queue.is_wanted.set()

    def is_busy(self, payer: str) -> bool:
        """Say whether more of a principal's vectors are on their way."""
        return payer in self._queues

    async def _work_for(self, payer: str) -> None:
        threads.work_for(payer)
        waiting, is_wanted = self._queues[payer]
        pause = _FIRST_RETRY_SECONDS
        while waiting:
            memory_id, _ = waiting.popitem(last=False)
            with logged_failure("A memory's vectors could not be made"):
                try:
                    if await self._embed_batch(memory_id, payer):
                        waiting[memory_id] = None
                    pause = _FIRST_RETRY_SECONDS
                except (errors.MemoryNotFoundError, errors.QuotaExhaustedError):
                    pass
                except (EmbedderFailed, StorageFailed) as failure:
                    if isinstance(failure, EmbedderFailed):
                        self._encoder.report(failure)
                    waiting[memory_id] = None
                    await _pause(pause, is_wanted)
                    pause = min(pause * 2, _LAST_RETRY_SECONDS)
        del self._queues[payer]

    async def _embed_batch(self, memory_id: str, payer: str) -> bool:
        """Embed a memory's next bodies. Return False if none is left, or there is no room."""
        database, encoder = self._database, self._encoder
        model = stored.Model(encoder.model, await encoder.dimensions())
        batch = await database.read_large(
            stored.next_batch, memory_id, model, PIECES_PER_CALL
        )
        if not batch:
            return False
        size = sum(len(each.encoded) for each in batch.bodies)
        room = max(self._allowance_of(payer) - batch.stored_bytes, 0)
        pieces = await threads.compute(size, _fitting, batch.bodies, model, room)
        if not pieces:
            return False
        encoded = await encoder.records(list(pieces.values()))
        vectors = dict(zip(pieces, encoded, strict=True))
        is_replacing = any(each.paid for each in batch.bodies)
        step = stored.replace if is_replacing else stored.add
        await database.write(
            step, memory_id, model, batch.span, vectors, self._allowance_of
        )
        return True


async def _pause(seconds: float, is_wanted: asyncio.Event) -> None:
    is_wanted.clear()
    try:
        await asyncio.wait_for(is_wanted.wait(), seconds)
    except TimeoutError:
        return


def _fitting(
    bodies: Sequence[stored.Body], model: stored.Model, room: int
) -> dict[int, list[str]]:
    """Return the pieces of as many bodies as fit in one call, and in the allowance."""
    fitting, count = {}, 0
    for number, encoded, paid in bodies:
        pieces = pieces_of(Body(*loads(encoded)).text)
        count += len(pieces)
        room -= stored.size_of(len(pieces) * model.dimensions) - paid
        if count > PIECES_PER_CALL or room < 0:
            break
        fitting[number] = pieces
    return fitting
