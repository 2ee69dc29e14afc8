"""Admits a task whose input is too large to be stored in one write."""

from contextlib import suppress
from functools import partial
from itertools import chain

from uhpkit._store import parts, principals
from uhpkit._store.database import StorageFailed
from uhpkit._tasks.dispatcher import Dispatcher
from uhpkit._tasks.resources import Resources
from uhpkit._tasks.response.event_log import EventLog
from uhpkit._tasks.spec import PendingTask


def is_large(task: PendingTask) -> bool:
    """Say whether a task must be submitted through this module."""
    return len(task.admission.input) + len(task.admission.exchanges) > parts.PART_BYTES


async def submit(
    resources: Resources, dispatcher: Dispatcher, task: PendingTask
) -> EventLog | str:
    """Store a task's input in parts, and then submit it as usual."""
    try:
        await _store_parts(resources, task)
        return await dispatcher.submit(task)
    finally:
        # This does nothing if the task was admitted.
        with suppress(StorageFailed):
            await resources.database.write(
                parts.abandon, task.admission.ref.response_id
            )


async def _store_parts(resources: Resources, task: PendingTask) -> None:
    database, admission = resources.database, task.admission
    response_id, _, principal = admission.ref
    size = len(admission.input) + len(admission.exchanges)
    used = await database.read(principals.usage, principal)
    allowance = resources.settings.allowance_of(principal)
    principals.check_room(used.stored_bytes, size, allowance)
    for part in chain(
        parts.split("input", admission.input),
        parts.split("exchanges", admission.exchanges),
    ):
        await database.write_large(parts.add, response_id, part, admission.now)
    admission.input = admission.exchanges = parts.IN_PARTS
    admission.bytes_in_parts = size
    admission.steps = [*admission.steps, partial(parts.keep, response_id=response_id)]
