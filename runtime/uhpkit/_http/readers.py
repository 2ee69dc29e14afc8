"""Limits each principal's open streams, feeds and blocking requests."""

import asyncio
from collections import Counter
from collections.abc import Awaitable
from dataclasses import dataclass
from typing import Any, TypeVar

from starlette.requests import ClientDisconnect

from uhpkit._settings import Settings
from uhpkit_api import errors
from uhpkit_api.server import Call

T = TypeVar("T")

# Most tasks end sooner, and never pay for a watch on their connection.
_UNWATCHED_SECONDS = 0.25


@dataclass(slots=True, eq=False)
class _Wait:
    """A blocking request, and what ends it when its client goes."""

    call: Call
    handler: asyncio.Task[Any]
    watcher: asyncio.Task[None] | None = None
    is_abandoned: bool = False

    async def watch(self) -> None:
        await self.call.wait_for_disconnect()
        self.is_abandoned = True
        self.handler.cancel()


class Readers:
    """The requests of this process that stay open for as long as a task or a feed."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._open: Counter[str] = Counter()
        self._unwatched: set[_Wait] = set()
        self._timer: asyncio.TimerHandle | None = None

    def admit(self, call: Call) -> None:
        """Count a request until its reply ends, or refuse it if its principal is full."""
        principal = call.principal
        max_open = self._settings.limits_of(principal).max_open_readers
        if self._open[principal] >= max_open:
            raise errors.RateLimitedError(
                f"{max_open} streams, feeds and blocking requests are open "
                "already, which is the limit.",
                detail={"max_open_readers": max_open},
                retry_after=1,
            )
        self._open[principal] += 1
        call.on_close(lambda: self._release(principal))

    async def while_connected(self, call: Call, result: Awaitable[T]) -> T:
        """Wait for a result, but give the request up if its client goes first."""
        handler = asyncio.current_task()
        assert handler
        wait = _Wait(call, handler)
        self._unwatched.add(wait)
        if not self._timer:
            loop = asyncio.get_running_loop()
            self._timer = loop.call_later(_UNWATCHED_SECONDS, self._start_watching)
        try:
            return await result
        except asyncio.CancelledError:
            if wait.is_abandoned and not handler.uncancel():
                raise ClientDisconnect from None
            raise
        finally:
            self._unwatched.discard(wait)
            if wait.watcher:
                wait.watcher.cancel()
                wait.watcher = None  # Its traceback refers back to the wait.

    def _release(self, principal: str) -> None:
        self._open[principal] -= 1
        if not self._open[principal]:
            self._open.pop(principal)

    def _start_watching(self) -> None:
        self._timer = None
        for wait in self._unwatched:
            wait.watcher = asyncio.create_task(wait.watch())
        self._unwatched.clear()
