"""Remembers all that a run makes, even by requests that should have been refused."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

import httpx2

from uhpkit._check import paths
from uhpkit._check.replies import Json, Reply
from uhpkit._check.verdicts import Failed

T = TypeVar("T")
Send = Callable[[str, str], Awaitable[Reply]]
"""Makes a request as an object's owner."""

NAME_PREFIX = "uhpkit-check-"
"""An object of any other name is not ours, whatever request it came back from."""
UNUSABLE_NAME = "?!?!?"
"""The one exception: it has to lack letters, so that it yields no slug."""

# What is listed first depends on what comes later.
_REMOVAL_ORDER = ("responses", "sessions", "harnesses", "environments", "files")
_BUILD_POLL_SECONDS = 0.25


class Ledger:
    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._made: dict[str, Send] = {}
        self._running: dict[str, tuple[Json, Send]] = {}
        self._creations: list[asyncio.Task[Any]] = []
        self._readers: list[asyncio.Task[None]] = []

    def note(self, collection: str, made: object, owner: Send) -> None:
        """Takes what a POST to `collection` gave, however malformed."""
        if not isinstance(made, dict):
            return
        with suppress(Failed, AttributeError):
            if collection == "/v1/harnesses":
                if made.get("name", "").startswith(NAME_PREFIX):
                    self._made.setdefault(paths.of_harness(made), owner)
            elif collection == "/v1/environments":
                if made.get("name", "").startswith((NAME_PREFIX, UNUSABLE_NAME)):
                    self._made.setdefault(paths.of_environment(made), owner)
            elif collection == "/v1/files":
                self._made.setdefault(paths.of_upload(made), owner)
            elif collection == "/v1/responses":
                self._note_response(made, owner)

    def _note_response(self, response: Json, owner: Send) -> None:
        path = paths.of_response(response)
        self._made.setdefault(path, owner)
        if response.get("status") == "in_progress":
            self._running[path] = response, owner
        else:
            self._running.pop(path, None)
        self._made.setdefault(paths.of_session(response), owner)

    async def creating(self, request: Coroutine[Any, Any, T]) -> T:
        """Lets a request outlive its check, since only its answer tells what it made."""
        self._creations.append(task := asyncio.create_task(request))
        return await asyncio.shield(task)

    def reading(self, reader: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        self._readers.append(task := asyncio.create_task(reader))
        return task

    async def stop_tasks(self) -> None:
        """Agents cost money, so none runs on after its check."""
        running, self._running = self._running, {}
        await self._attempt(*(_cancel(*each) for each in running.values()))

    async def clean_up(self) -> list[str]:
        """Removes what can be removed, and returns the rest."""
        await self._attempt(*self._creations)
        unanswered = sum(each.cancelled() for each in self._creations)
        await self.stop_tasks()
        for reader in self._readers:
            reader.cancel()
        await self._attempt(*self._readers)
        for kind in _REMOVAL_ORDER:
            found = [path for path in self._made if path.startswith(f"/v1/{kind}/")]
            await self._attempt(*map(self._remove, found))
        unknown = f"whatever {unanswered} unanswered request(s) made"
        return [*self._made, *[unknown] * bool(unanswered)]

    async def _remove(self, path: str) -> None:
        if path.startswith("/v1/files/"):
            return  # The protocol has no way to delete an upload.
        owner = self._made[path]
        # A build cannot be stopped, and keeps its environment until it ends.
        while "environment_busy" in (reply := await owner("DELETE", path)).text:
            await asyncio.sleep(_BUILD_POLL_SECONDS)
        if reply.is_success or (await owner("GET", path)).status in (404, 410):
            del self._made[path]

    async def _attempt(self, *work: Awaitable[object]) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(self._patience):
                await asyncio.gather(*work, return_exceptions=True)


async def _cancel(response: Json, owner: Send) -> None:
    with suppress(httpx2.HTTPError):
        if (await owner("POST", f"{paths.of_response(response)}/cancel")).is_success:
            return
    # A deleted response's task can only be reached through its session.
    await owner("POST", f"{paths.of_session(response)}/cancel")
