"""Blocking work that must not be left running behind a caller's back."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


async def run_to_completion(
    work: Callable[[], T], on_cancel: Callable[[], None] | None = None
) -> T:
    """Run blocking work on a thread, and wait for its end even if cancelled.

    A thread cannot be cancelled, so `on_cancel` is called to ask the work to stop.
    """
    running = asyncio.ensure_future(asyncio.to_thread(work))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        if on_cancel:
            on_cancel()
        await asyncio.gather(running, return_exceptions=True)
        raise
