"""Asyncio tasks that outlive the request which started them."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

log = logging.getLogger("uhpkit")
T = TypeVar("T")


class BackgroundTasks:
    """Holds a process's background work, and cancels it when the process stops."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[Any]] = set()

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Start work that goes on whatever becomes of its caller."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def supervise(self, loop: Callable[[], Awaitable[None]]) -> None:
        """Run a loop that the process needs, and start it again whenever it fails."""
        self.spawn(_restart_on_failure(loop))

    async def cancel(self, seconds: float) -> None:
        """Cancel all the work, and wait at most this long for it to end."""
        for task in self._tasks:
            task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=seconds)


@contextmanager
def logged_failure(message: str) -> Iterator[None]:
    """Log the failure of one piece of upkeep, so that the others still get done."""
    try:
        yield
    except Exception:
        log.exception(message)


async def _restart_on_failure(loop: Callable[[], Awaitable[None]]) -> None:
    """Run a loop until it returns, starting it again a second after each failure."""
    while True:
        try:
            await loop()
            return
        except Exception:
            log.exception("A background loop failed, and starts again")
        await asyncio.sleep(1)
