"""Blocking work that must not be left running behind a caller's back."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


async def run_to_completion(
    work: Callable[[], T], hurry: Callable[[], None] | None = None
) -> T:
    """A thread cannot be cancelled, so a cancelled caller calls `hurry`, and waits."""
    running = asyncio.ensure_future(asyncio.to_thread(work))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        if hurry:
            hurry()
        await asyncio.gather(running, return_exceptions=True)
        raise
