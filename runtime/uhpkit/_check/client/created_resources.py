"""Tracks what a run creates on the server, so that it can be removed at the end."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import httpx2

from uhpkit._check.assertions import Failed
from uhpkit._check.client import paths
from uhpkit._check.client.replies import HttpReply, Json

T = TypeVar("T")
Send = Callable[[str, str], Awaitable[HttpReply]]
"""Sends a request, given its method and path, with the key of an object's owner."""

_NAME_PREFIX = "uhpkit-check-"
"""An object of any other name is the user's, whatever request it came back from."""
UNUSABLE_NAME = "?!?!?"
"""The one name of ours without the prefix. It has no letters, so it yields no slug."""

# What is listed first depends on what comes later.
_REMOVAL_ORDER = (
    "responses",
    "sessions",
    "harnesses",
    "environments",
    "memories",
    "files",
)
_BUILD_POLL_SECONDS = 0.25


def new_name() -> str:
    """Make a name for a harness, an environment or a memory, which marks it for removal."""
    return _NAME_PREFIX + uuid.uuid4().hex[:8]


class CreatedResources:
    """The objects that a run has created, even by requests that should have been refused.

    A new kind of object must be added to `record` and to `_REMOVAL_ORDER`.
    """

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._owners: dict[str, Send] = {}  # By the object's path.
        # For each response in progress, the function that cancels it.
        self._running: dict[str, Callable[[], Awaitable[None]]] = {}
        self._requests: list[asyncio.Task[Any]] = []
        self._readers: list[asyncio.Task[None]] = []

    def record(self, collection: str, created: object, owner: Send) -> None:
        """Remember the object that a POST to `collection` returned, however malformed."""
        if not isinstance(created, dict):
            return
        with suppress(Failed, AttributeError):
            name = created.get("name", "")
            if collection == "/v1/harnesses" and name.startswith(_NAME_PREFIX):
                self._owners.setdefault(paths.of_harness(created), owner)
            elif collection == "/v1/environments":
                if name.startswith((_NAME_PREFIX, UNUSABLE_NAME)):
                    self._owners.setdefault(paths.of_environment(created), owner)
            elif collection == "/v1/memories" and name.startswith(_NAME_PREFIX):
                self._owners.setdefault(paths.of_memory(created), owner)
            elif collection == "/v1/files":
                self._owners.setdefault(paths.of_upload(created), owner)
            elif collection == "/v1/responses":
                self._record_response(created, owner)

    def _record_response(self, response: Json, owner: Send) -> None:
        path = paths.of_response(response)
        self._owners.setdefault(path, owner)
        if response.get("status") == "in_progress":
            self._running[path] = partial(_cancel, path, response, owner)
        else:
            self._running.pop(path, None)
        self._owners.setdefault(paths.of_session(response), owner)

    async def shield(self, request: Coroutine[Any, Any, T]) -> T:
        """Let a request outlive its check, since only its reply tells what it created."""
        task = asyncio.create_task(request)
        self._requests.append(task)
        return await asyncio.shield(task)

    def start_reader(self, reader: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Read a stream in the background, until it ends or the run does."""
        task = asyncio.create_task(reader)
        self._readers.append(task)
        return task

    async def cancel_tasks(self) -> None:
        """Cancel the tasks that still run, since agents cost money."""
        running = self._running
        self._running = {}
        await self._try_all(cancel() for cancel in running.values())

    async def clean_up(self) -> list[str]:
        """Remove what can be removed, and describe the rest."""
        await self._try_all(self._requests)
        unanswered = [each for each in self._requests if each.cancelled()]
        await self.cancel_tasks()
        for reader in self._readers:
            reader.cancel()
        await self._try_all(self._readers)
        for kind in _REMOVAL_ORDER:
            found = [path for path in self._owners if path.startswith(f"/v1/{kind}/")]
            if kind == "memories":  # Children first, so that no two deletions overlap.
                await self._try_all([self._remove_in_turn(reversed(found))])
            else:
                await self._try_all(map(self._remove, found))
        left = list(self._owners)
        if unanswered:
            left.append(f"whatever {len(unanswered)} unanswered request(s) made")
        return left

    async def _remove_in_turn(self, found: Iterable[str]) -> None:
        for path in found:
            with suppress(httpx2.HTTPError, Failed):
                await self._remove(path)

    async def _remove(self, path: str) -> None:
        owner = self._owners[path]
        # A build cannot be stopped, and keeps its environment until it ends.
        while "environment_busy" in (reply := await owner("DELETE", path)).text:
            await asyncio.sleep(_BUILD_POLL_SECONDS)
        if reply.is_success:
            del self._owners[path]
        elif path.startswith("/v1/files/"):
            return  # UHP has no route for an upload, so a 404 does not show it is gone.
        elif (await owner("GET", path)).status in (404, 410):
            del self._owners[path]

    async def _try_all(self, work: Iterable[Awaitable[object]]) -> None:
        """Wait for all of the work until the timeout, and ignore its errors."""
        with suppress(TimeoutError):
            async with asyncio.timeout(self._timeout):
                await asyncio.gather(*work, return_exceptions=True)


async def _cancel(path: str, response: Json, owner: Send) -> None:
    with suppress(httpx2.HTTPError):
        if (await owner("POST", f"{path}/cancel")).is_success:
            return
    # A deleted response's task can only be reached through its session.
    await owner("POST", f"{paths.of_session(response)}/cancel")
