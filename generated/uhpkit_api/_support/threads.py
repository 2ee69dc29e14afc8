# uhpkit generated this threads.py. Do not edit it.
"""Threads for the files of requests and replies.

Starlette's are shared with every blocking route and library in the process, so forty calls
that hang there would stop all uploads and downloads.
"""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

_threads = ThreadPoolExecutor(40, "files")


async def run_on_thread(work: Callable[[], T]) -> T:
    """Do blocking work. Once cancelled it still waits, as a file in use cannot be closed."""
    context = contextvars.copy_context()
    running = asyncio.get_running_loop().run_in_executor(_threads, context.run, work)
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        await asyncio.gather(running, return_exceptions=True)
        raise
