"""The client for asyncio."""

import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, Self, TypeVar, Unpack

import httpx2

from uhpkit._client import base
from uhpkit._client.drivers import AsyncDriver
from uhpkit._client.flows import (
    artifacts,
    environments,
    following,
    harnesses,
    plugins,
    sessions,
)
from uhpkit._client.flows.environments import PushOptions
from uhpkit._client.flows.requests import Prompt, TaskOptions, id_of
from uhpkit._client.flows.submission import TaskSubmission
from uhpkit_api import _operations, client, models
from uhpkit_api._support.api import Operation
from uhpkit_api._support.reply_forms import ResultKind

T = TypeVar("T")


class AsyncClient(base.NegotiatingClient[httpx2.AsyncClient], client.AsyncClient):
    """Runs tasks on any UHP server, from asyncio. It has every generated operation too."""

    async def run(
        self, prompt: Prompt, **options: Unpack[TaskOptions]
    ) -> models.Response:
        """Run a task to its end, and return the final response.

        A task that failed or was cut short is returned too, so check its `status`.
        """
        task = TaskSubmission(self._server, prompt, options)
        return await self._driver.run(task.run())

    def stream(self, prompt: Prompt, **options: Unpack[TaskOptions]) -> "AsyncStream":
        """Run a task and stream its events. It starts when the stream is entered."""
        task = TaskSubmission(self._server, prompt, options)
        return AsyncStream(self._driver, task.follower, task.stream())

    async def start(
        self, prompt: Prompt, **options: Unpack[TaskOptions]
    ) -> models.Response:
        """Start a task in the background, and return its response as it is so far."""
        task = TaskSubmission(self._server, prompt, options)
        return await self._driver.run(task.start())

    async def wait(
        self, response: models.Response | str, *, timeout: float | None = None
    ) -> models.Response:
        """Wait for a task to end, and return the final response.

        After `timeout` seconds, it returns the response that is still in progress.
        """
        flow = following.wait(self._server, id_of(response), timeout)
        return await self._driver.run(flow)

    def follow(self, response: models.Response | str) -> "AsyncStream":
        """Stream the events of a task that has started already, from the first."""
        task = following.TaskFollower(self._server, id_of(response))
        return AsyncStream(self._driver, task, task.stream())

    def conversation(self, **options: Unpack[TaskOptions]) -> "AsyncConversation":
        """Begin a series of tasks in one session, each with these options."""
        return AsyncConversation(self._driver, self._server, options)

    async def download_artifacts(
        self, source: models.Response | str, folder: str | os.PathLike[str]
    ) -> list[Path]:
        """Save artifacts in a folder, replacing nothing, and return their paths.

        A response gives the files that it cites, and a session's id all that it has.
        """
        return await self._driver.run(
            artifacts.save(self._server, source, Path(folder))
        )

    def sessions(
        self, *, harness_id: str | None = None
    ) -> AsyncIterator[models.Session]:
        """Iterate over every session, reading a page at a time."""
        return self._driver.iterate(sessions.list_all(self._server, harness_id))

    async def edit_harness(
        self, harness_id: str, change: harnesses.HarnessEdit
    ) -> models.Harness:
        """Read a harness's configuration, and write back what `change` makes of it.

        If someone else writes in between, `change` is called again with their version.
        """
        return await self._driver.run(harnesses.edit(self._server, harness_id, change))

    async def install_plugin(
        self,
        harness_id: str,
        path: str | os.PathLike[str],
        *,
        gitignore: bool = False,
        on_warning: Callable[[str], object] | None = None,
    ) -> models.Plugin:
        """Add a folder or archive to a harness, in place of any plugin of its name.

        `gitignore` leaves out what git ignores. Warnings go to `on_warning`, or else to the log.
        """
        return await self._driver.run(
            plugins.install(self._server, harness_id, path, gitignore, on_warning)
        )

    async def push_environment(
        self, folder: str | os.PathLike[str], **options: Unpack[PushOptions]
    ) -> models.EnvironmentBuild:
        """Make a folder the source of the environment of its name, and build that."""
        return await self._driver.run(environments.push(self._server, folder, options))

    async def follow_build(
        self,
        environment_id: str,
        version: int,
        *,
        on_log: Callable[[str], object] | None = None,
    ) -> models.EnvironmentBuild:
        """Wait for a build to end, and return it. `on_log` gets each part of its log."""
        flow = environments.follow_build(self._server, environment_id, version, on_log)
        return await self._driver.run(flow)

    async def supports(self, capability: str) -> bool:
        """Ask whether the server has a capability, such as "plugins"."""
        return await self._driver.run(self._server.supports(capability))

    @property
    def _driver(self) -> AsyncDriver:
        return AsyncDriver(self._send)

    # Every generated operation goes through these two, for its retries and its version.

    async def _call(self, operation: Operation[T], /, **arguments: Any) -> T:
        return await self._driver.run(self._server.call(operation, **arguments))

    @asynccontextmanager
    async def _send(
        self,
        operation: Operation[Any],
        arguments: dict[str, Any],
        kind: ResultKind = "call",
    ) -> AsyncIterator[httpx2.Response]:
        if not (self._server.is_negotiated or operation is _operations.GET_DISCOVERY):
            await self._driver.run(self._server.negotiate())
        async with super()._send(operation, arguments, kind) as reply:
            base.check_version(reply)
            yield reply


class AsyncStream(base.StreamBase[AsyncDriver]):
    """A task's events, each once and in order. Leaving the stream cancels nothing."""

    async def __aenter__(self) -> Self:
        self._events = self._driver.iterate(self._flow)
        await anext(self._events, None)  # Run the flow until the task has its id.
        self._is_open = True
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._is_open = False
        await self._events.aclose()

    async def __aiter__(self) -> AsyncIterator[models.StreamEvent]:
        self._check_open()
        async for event in self._events:
            yield event
        self._require_final()

    async def text(self) -> AsyncIterator[str]:
        """Iterate over the rest of the answer's text, piece by piece."""
        async for event in self:
            text = self._task.progress.text_added_by(event)
            if text:
                yield text

    async def final_response(self) -> models.Response:
        """Read to the end of the stream, and return the final response."""
        async for _ in self:
            pass
        return self._require_final()

    async def cancel(self) -> None:
        """Stop the task. The stream goes on to its terminal event."""
        await self._driver.run(self._cancel())


class AsyncConversation(base.ConversationBase[AsyncDriver]):
    """A series of tasks in one session, where each continues the one before."""

    async def run(
        self, prompt: Prompt, **options: Unpack[TaskOptions]
    ) -> models.Response:
        """Run the next turn to its end, and return the final response."""
        return await self._driver.run(self._next_turn(prompt, options).run())

    def stream(self, prompt: Prompt, **options: Unpack[TaskOptions]) -> AsyncStream:
        """Run the next turn and stream its events. It starts when that is entered."""
        task = self._next_turn(prompt, options)
        return AsyncStream(self._driver, task.follower, task.stream())
