"""Ends the tasks that no process runs any more, whatever state they were left in."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress

from uhpkit._store import ledger, responses, running_totals, tasks, unfinished
from uhpkit._store.database import Essential, Sql, StorageFailed, ping
from uhpkit._store.unfinished import UnfinishedTask
from uhpkit._tasks import lifecycle
from uhpkit._tasks.execution.finalizer import Finalizer, with_step
from uhpkit._tasks.lifecycle import Outcome
from uhpkit._tasks.resources import Resources
from uhpkit._tasks.response.builder import FinalResponse
from uhpkit._util.background import logged_failure
from uhpkit._util.json import dumps, loads
from uhpkit_api import typed_dicts

log = logging.getLogger("uhpkit")

# No task within its limit stores more than this, though earlier releases let some.
_COPIES_OF_OUTPUT = 3
_SPARE_BYTES = 16 * 2**20
_MAX_OPENING_BYTES = 2**20
_RETRY_SECONDS = 1


class Recovery:
    """Ends a task with all that it committed or, failing that, with no output."""

    def __init__(
        self,
        resources: Resources,
        finish: Callable[[Sql, tasks.TaskRef, tasks.Ending], bool] = tasks.finish,
    ) -> None:
        settings = resources.settings
        self._database = resources.database
        self._finalizer = Finalizer(
            resources, with_step(self._database, Essential(finish))
        )
        self._base_url = (settings.public_url or settings.local_url).rstrip("/")
        self._settings = settings

    def _max_bytes(self, principal: str) -> int:
        limits = self._settings.limits_of(principal)
        return _COPIES_OF_OUTPUT * limits.max_output_bytes + _SPARE_BYTES

    async def end_unfinished(self) -> list[str]:
        """End what the last process left running. Return the ids that found no room."""
        refs = await self._database.read(tasks.unfinished)
        return await self._end_each([ref.response_id for ref in refs])

    async def keep_trying(self, response_ids: Sequence[str]) -> None:
        """End these tasks as soon as the storage allows."""
        while response_ids:
            await asyncio.sleep(_RETRY_SECONDS)
            response_ids = await self._end_each(response_ids)

    async def _end_each(self, response_ids: Sequence[str]) -> list[str]:
        left = []
        for response_id in response_ids:
            with logged_failure(f"Task {response_id} could not be ended"):
                try:
                    await self.end(response_id, lifecycle.INTERRUPTED)
                except StorageFailed:
                    left.append(response_id)
        return left

    async def end(
        self, response_id: str, outcome: Outcome, base_url: str | None = None
    ) -> None:
        """End one task, unless it has ended."""
        task = await self._database.read_large(unfinished.find, response_id)
        if task and task.event_bytes <= self._max_bytes(task.ref.principal):
            await self._end_normally(task.ref, outcome, base_url or self._base_url)
            task = await self._database.read_large(unfinished.find, response_id)
        if task:
            log.error(
                "Task %s cannot be rebuilt from its %d bytes of stored events, "
                "so it fails with no output",
                response_id,
                task.event_bytes,
            )
            await self._end_minimally(task)

    async def _end_normally(
        self, ref: tasks.TaskRef, outcome: Outcome, base_url: str
    ) -> None:
        # Output is not given up for an outage: only if the database answers, and
        # refuses the ending twice.
        for _ in range(2):
            with (
                logged_failure(f"Task {ref.response_id} could not be ended normally"),
                suppress(StorageFailed),
            ):
                await self._finalizer.end_abandoned(ref, base_url, outcome)
                return
            await self._database.read(ping)

    async def _end_minimally(self, task: UnfinishedTask) -> None:
        response = await self._opening_response(task)
        response["status"] = "failed"
        response["error"] = error = lifecycle.INTERRUPTED.error
        totals = await self._database.read(running_totals.parsed, task.ref.response_id)
        response["usage"] = totals.get("usage") or None
        response["model"] = totals.get("model", response.get("model", ""))
        # The events stay, and the last one follows them, where readers wait for it.
        number = await self._count_events(task)
        event = dumps(
            typed_dicts.ResponseFailedEvent(
                type="response.failed", sequence_number=number, response=response
            )
        )
        final = FinalResponse(
            "failed",
            dumps(response),
            task.event_bytes + len(event),
            used=ledger.usage_of(
                task.harness_id, response, totals.get("milliseconds", 0)
            ),
            error_code=error["code"] if error else None,
        )
        batch = tasks.EventBatch(number, [event])
        await self._finalizer.commit(task.ref, batch, final, None)

    async def _opening_response(self, task: UnfinishedTask) -> typed_dicts.Response:
        """Return the response in a task's first event, or else what its row tells."""
        with suppress(ValueError, LookupError, TypeError):
            opening = await self._database.read(
                unfinished.first_event, task.ref.response_id, _MAX_OPENING_BYTES
            )
            stored: typed_dicts.Response = loads(opening)["response"]
            if stored["id"] == task.ref.response_id:
                return stored
        return {
            "id": task.ref.response_id,
            "object": "response",
            "created_at": task.created_at,
            "status": "in_progress",
            "incomplete_details": None,
            "previous_response_id": None,
            "model": "",
            "output": [],
            "store": task.is_stored,
            "usage": None,
            "metadata": {"session_id": task.ref.session_id},
        }

    async def _count_events(self, task: UnfinishedTask) -> int:
        if task.last_batch is None:
            return 0
        with logged_failure(
            f"The last events of {task.ref.response_id} are unreadable"
        ):
            events = await self._database.read_large(
                responses.events_from, task.ref.response_id, task.last_batch
            )
            return task.last_batch + max(len(events), 1)
        return task.last_batch + 1
