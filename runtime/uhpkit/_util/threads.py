"""The server's own threads, apart from the default ones that harnesses fill."""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar, TypeVarTuple

T = TypeVar("T")
Args = TypeVarTuple("Args")

_steps = ThreadPoolExecutor(16, "step")
_bulk = ThreadPoolExecutor(16, "bulk")


async def run_step(work: Callable[[*Args], T], *arguments: *Args) -> T:
    """Run a short blocking step on a thread."""
    return await _run(_steps, lambda: work(*arguments))


async def run_bulk(work: Callable[[*Args], T], *arguments: *Args) -> T:
    """Run work that grows with a caller's data, such as a copy, on a thread."""
    return await _run(_bulk, lambda: work(*arguments))


async def run_to_completion(
    work: Callable[[], T], on_cancel: Callable[[], None] | None = None
) -> T:
    """Run bulk work, and wait for its end even if cancelled.

    A thread cannot be cancelled, so `on_cancel` is called to ask the work to stop.
    """
    running = asyncio.ensure_future(run_bulk(work))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        if on_cancel:
            on_cancel()
        await asyncio.gather(running, return_exceptions=True)
        raise


def _run(threads: ThreadPoolExecutor, work: Callable[[], T]) -> asyncio.Future[T]:
    context = contextvars.copy_context()
    return asyncio.get_running_loop().run_in_executor(threads, context.run, work)
