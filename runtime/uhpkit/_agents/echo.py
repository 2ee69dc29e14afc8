"""The harness that a server has when it is given none."""

import asyncio
import re
from collections.abc import AsyncIterator

from uhpkit._harness_api.base import Base
from uhpkit._harness_api.task import Task
from uhpkit._harness_api.updates import State, Text, Update

_SECONDS_PER_WORD = 0.2


async def _echo(task: Task) -> AsyncIterator[Update]:
    turn = (task.state or 0) + 1
    yield State(turn)
    for word in re.finditer(r"\S+\s*|\s+", task.prompt):
        await asyncio.sleep(_SECONDS_PER_WORD)
        yield Text(word[0])
    record = "\n\n".join(filter(None, (task.instructions, task.prompt)))
    (task.workspace / f"turn-{turn}.txt").write_bytes(record.encode())


ECHO = Base(
    _echo, name="echo", label="Echo", models=("echo",), reads_history=False, asks=False
)
