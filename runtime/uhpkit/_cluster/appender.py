"""Commits the events of all of a worker's tasks together."""

import asyncio
import logging

from uhpkit._cluster import dispatches
from uhpkit._store.postgres.database import Postgres
from uhpkit._store.tasks import EventBatch, TaskRef

log = logging.getLogger("uhpkit")


class EventAppender:
    """Gathers what tasks emit during one commit, and sends it all in the next."""

    def __init__(self, database: Postgres) -> None:
        self._database = database
        self._waiting: list[tuple[TaskRef, EventBatch, asyncio.Future[bool]]] = []
        self._has_waiting = asyncio.Event()

    def append(self, ref: TaskRef, batch: EventBatch) -> asyncio.Future[bool]:
        """Queue a batch. The result is False if the task is no longer this worker's."""
        is_saved: asyncio.Future[bool] = asyncio.Future()
        self._waiting.append((ref, batch, is_saved))
        self._has_waiting.set()
        return is_saved

    async def keep_committing(self) -> None:
        """Commit the waiting batches, for as long as the worker runs."""
        while await self._has_waiting.wait():
            taken = self._waiting[: dispatches.MAX_BATCHES]
            del self._waiting[: dispatches.MAX_BATCHES]
            if not self._waiting:
                self._has_waiting.clear()
            batches = [(ref, batch) for ref, batch, _ in taken]
            try:
                saved = await dispatches.append(self._database, batches)
            except Exception:  # These tasks are abandoned, and a replica ends them.
                log.exception("Events could not be stored")
                saved = set()
            for ref, _, is_saved in taken:
                if not is_saved.done():
                    is_saved.set_result(ref.response_id in saved)
