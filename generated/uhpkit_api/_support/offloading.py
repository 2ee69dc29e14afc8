# uhpkit generated this offloading.py. Do not edit it.
"""Threads for the work that grows with a request, so that the event loop stays free."""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import BinaryIO, TypeVar, TypeVarTuple
from weakref import WeakValueDictionary

from .threads import run_on_thread

T = TypeVar("T")
Args = TypeVarTuple("Args")

SPOOL_BYTES = 1024 * 1024
"""How much of an uploaded file is kept in memory before it moves to the disk."""

# One is enough: this work holds the interpreter lock, and more would starve the loop.
_computing = ThreadPoolExecutor(1, "request")
_closing = ThreadPoolExecutor(1, "closing")
_turns: WeakValueDictionary[object, asyncio.Lock] = WeakValueDictionary()


async def compute_in_turn(
    principal: str, work: Callable[[*Args], T], *arguments: *Args
) -> T:
    """Do work on the thread for large requests, at which principals take turns."""
    turn = _turns.setdefault((asyncio.get_running_loop(), principal), asyncio.Lock())
    context = contextvars.copy_context()
    async with turn:
        running = _computing.submit(lambda: context.run(work, *arguments))
        return await asyncio.wrap_future(running)


async def write(file: BinaryIO, chunk: bytes) -> None:
    """Add to a spooled file, on a thread once that takes the disk."""
    if file.tell() + len(chunk) <= SPOOL_BYTES:
        file.write(chunk)
    else:
        await run_on_thread(partial(file.write, chunk))


def close(file: BinaryIO, size: int) -> None:
    """Close a spooled file. Freeing a large one takes a while, so a thread does that."""
    if size <= SPOOL_BYTES:
        file.close()
    else:
        _closing.submit(file.close)
