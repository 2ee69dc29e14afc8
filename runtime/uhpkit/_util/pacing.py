"""Lets long jobs on the event loop take turns, so that short ones wait for only a few."""

import asyncio
from weakref import WeakValueDictionary

_STEPS_PER_TURN = 2
_queues: WeakValueDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = (
    WeakValueDictionary()
)


async def take_turn() -> None:
    """Give way before a step of a millisecond or more.

    With `sleep(0)`, a hundred readers would each take a step in every turn of the loop.
    """
    loop = asyncio.get_running_loop()
    async with _queues.setdefault(loop, asyncio.Semaphore(_STEPS_PER_TURN)):
        await asyncio.sleep(0)
