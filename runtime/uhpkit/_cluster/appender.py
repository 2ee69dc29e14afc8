"""Commits the events of all of a worker's tasks together."""

import asyncio
import logging
from collections import deque
from typing import NamedTuple

from uhpkit._cluster import dispatches
from uhpkit._store.database import StorageFailed
from uhpkit._store.postgres.database import Postgres
from uhpkit._store.tasks import EventBatch, TaskRef

log = logging.getLogger("uhpkit")

# A statement is encoded on the event loop, and every task in it waits for all of it.
_MAX_STATEMENT_BYTES = 2 * 1024 * 1024


class _Waiting(NamedTuple):
    ref: TaskRef
    batch: EventBatch
    is_saved: asyncio.Future[bool]


class EventAppender:
    """Gathers what tasks emit during one commit, and sends it all in the next."""

    def __init__(self, database: Postgres) -> None:
        self._database = database
        self._waiting: deque[_Waiting] = deque()
        self._has_waiting = asyncio.Event()

    def append(self, ref: TaskRef, batch: EventBatch) -> asyncio.Future[bool]:
        """Queue a batch. The result is False if the task is no longer this worker's."""
        is_saved: asyncio.Future[bool] = asyncio.Future()
        self._waiting.append(_Waiting(ref, batch, is_saved))
        self._has_waiting.set()
        return is_saved

    async def keep_committing(self) -> None:
        """Commit the waiting batches, for as long as the worker runs."""
        while await self._has_waiting.wait():
            taken = self._take()
            if not self._waiting:
                self._has_waiting.clear()
            await self._commit(taken)

    def _take(self) -> list[_Waiting]:
        """Return the batches for one statement. One that is too large for it goes alone."""
        taken: list[_Waiting] = []
        room = _MAX_STATEMENT_BYTES
        while self._waiting and len(taken) < dispatches.MAX_BATCHES:
            batch = self._waiting[0].batch
            room -= sum(map(len, batch.events)) + len(batch.output)
            room -= len(batch.state or b"")
            if taken and room < 0:
                break
            taken.append(self._waiting.popleft())
        return taken

    async def _commit(self, taken: list[_Waiting]) -> None:
        batches = [(each.ref, each.batch) for each in taken]
        try:
            saved = await dispatches.append(self._database, batches)
        except StorageFailed:  # These tasks are abandoned, and a replica ends them.
            log.exception("Events could not be stored")
            saved = set()
        except Exception as error:  # noqa: BLE001  # It is handed to the task.
            if len(taken) > 1:
                # One batch spoiled the statement; alone, each gets its own outcome.
                for each in taken:
                    await self._commit([each])
            elif not taken[0].is_saved.done():
                taken[0].is_saved.set_exception(error)
            return
        for ref, _, is_saved in taken:
            if not is_saved.done():
                is_saved.set_result(ref.response_id in saved)
