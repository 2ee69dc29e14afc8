"""The client for asyncio."""

import asyncio
import os
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, closing
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar, Unpack

import httpx2

from uhpkit._client import artifacts, catalogue, common, environments, steps, tasks
from uhpkit._client.environments import PushOptions
from uhpkit._client.requests import Prompt, TaskOptions
from uhpkit._client.steps import Flow
from uhpkit._util.threads import run_to_completion
from uhpkit_api import _operations, client, models
from uhpkit_api._support import calling
from uhpkit_api._support.api import Operation

T = TypeVar("T")


class AsyncClient(common.Common[httpx2.AsyncClient], client.AsyncClient):
    """`Client`, for asyncio."""

    async def run(
        self, prompt: Prompt, **options: Unpack[TaskOptions]
    ) -> models.Response:
        """The final response. One that failed or was cut short is a result too."""
        return await self._run(self._tracker(options), prompt, options)

    def stream(self, prompt: Prompt, **options: Unpack[TaskOptions]) -> "AsyncStream":
        """A task's events. The task starts when the stream is entered."""
        tracker = self._tracker(options)
        return AsyncStream(self, tracker.progress, tracker.stream(prompt, options))

    async def start(
        self, prompt: Prompt, **options: Unpack[TaskOptions]
    ) -> models.Response:
        """Start a task in the background."""
        return await self._result(self._tracker(options).start(prompt, options))

    async def wait(
        self, response: models.Response | str, *, timeout: float | None = None
    ) -> models.Response:
        """The final response or, after `timeout` seconds, the one still in progress."""
        return await self._result(
            tasks.wait(self._link, common.id_of(response), timeout)
        )

    def follow(self, response: models.Response | str) -> "AsyncStream":
        """The events of a task that has started already, from the first."""
        tracker = tasks.Tracker(self._link, common.id_of(response))
        return AsyncStream(self, tracker.progress, tracker.resume())

    def conversation(self, **options: Unpack[TaskOptions]) -> "AsyncConversation":
        """Tasks in one session, each with these options."""
        return AsyncConversation(self, options)

    async def download_artifacts(
        self, source: models.Response | str, folder: str | os.PathLike[str]
    ) -> list[Path]:
        """Save the files that a response cites or, given a session's id, all it has."""
        return await self._result(artifacts.save_all(self._link, source, Path(folder)))

    def sessions(
        self, *, harness_id: str | None = None
    ) -> AsyncIterator[models.Session]:
        """Every session, read a page at a time."""
        return self._drive(catalogue.sessions(self._link, harness_id))

    async def install_plugin(
        self, harness_id: str, path: str | os.PathLike[str]
    ) -> models.Plugin:
        """Add a folder or archive to a harness, in place of any plugin of its name."""
        return await self._result(
            catalogue.install_plugin(self._link, harness_id, path)
        )

    async def push_environment(
        self, folder: str | os.PathLike[str], **options: Unpack[PushOptions]
    ) -> models.EnvironmentBuild:
        """Make a folder the source of the environment of its name, and build that."""
        return await self._result(environments.push(self._link, folder, options))

    async def supports(self, capability: str) -> bool:
        return await self._result(self._link.supports(capability))

    async def _run(
        self, tracker: tasks.Tracker, prompt: Prompt, options: TaskOptions
    ) -> models.Response:
        async for _ in self._drive(tracker.run(prompt, options)):
            pass
        assert tracker.progress.final
        return tracker.progress.final

    async def _call(self, operation: Operation[T], /, **arguments: Any) -> T:
        return await self._result(self._link.call(operation, **arguments))

    @asynccontextmanager
    async def _send(
        self, operation: Operation[Any], arguments: dict[str, Any], stream: bool = False
    ) -> AsyncIterator[httpx2.Response]:
        if not (self._link.is_negotiated or operation is _operations.GET_DISCOVERY):
            await self._result(self._link.negotiate())
        async with super()._send(operation, arguments, stream) as response:
            self._check_echo(response)
            yield response

    async def _fetch(
        self, operation: Operation[T], arguments: dict[str, Any]
    ) -> tuple[T, str | None]:
        async with self._send(operation, arguments) as response:
            result = await calling.async_result_of(operation, response)
        return result, response.headers.get("etag")

    async def _result(self, flow: Flow[T]) -> T:
        result: T
        [result] = [each async for each in self._drive(steps.giving(flow))]
        return result

    async def _drive(self, flow: Flow[None]) -> AsyncGenerator[Any, None]:
        """Carry out a flow's steps, and yield what it emits."""
        events: Any = None
        result: Any = None
        failure: BaseException | None = None
        async with AsyncExitStack() as own:
            own.enter_context(closing(flow))
            attached = await own.enter_async_context(AsyncExitStack())
            while True:
                try:
                    step = flow.throw(failure) if failure else flow.send(result)
                except StopIteration:
                    return
                result = failure = None
                try:
                    match step:
                        case steps.Receive():
                            result = await anext(events, None)
                        case steps.Emit():
                            yield step.value
                        case steps.Attach(operation, arguments):
                            await attached.aclose()
                            sending = self._send(operation, {**arguments}, stream=True)
                            response = await attached.enter_async_context(sending)
                            if common.is_event_stream(response):
                                opened = calling.async_events_of(operation, response)
                                events = await attached.enter_async_context(
                                    aclosing(opened)
                                )
                            else:
                                result = await calling.async_result_of(
                                    operation, response
                                )
                        case steps.Detach():
                            await attached.aclose()
                        case steps.Call(operation, arguments):
                            result = await super()._call(operation, **arguments)
                        case steps.Fetch(operation, arguments):
                            result = await self._fetch(operation, {**arguments})
                        case steps.Offload(work, abandon_on_cancel=True):
                            result = await asyncio.to_thread(work)
                        case steps.Offload(work):
                            result = await run_to_completion(work)
                        case steps.Save(operation, arguments, file):
                            async with self._download(operation, **arguments) as chunks:
                                async for chunk in chunks:
                                    await run_to_completion(partial(file.write, chunk))
                        case steps.Sleep(seconds):
                            await asyncio.sleep(seconds)
                except GeneratorExit:
                    raise
                except BaseException as error:  # noqa: BLE001 - the flow raises it
                    failure = error


class AsyncStream(common.StreamBase[AsyncClient]):
    """Each event once and in order, up to the terminal one. Leaving it cancels nothing."""

    async def __aenter__(self) -> Self:
        self._events = self._client._drive(self._flow)
        await anext(self._events, None)
        self._is_open = True
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._is_open = False
        await self._events.aclose()

    async def __aiter__(self) -> AsyncIterator[models.StreamEvent]:
        self._check_open()
        async for event in self._events:
            yield event
        self._final()

    async def text(self) -> AsyncIterator[str]:
        """The rest of the answer, piece by piece."""
        async for event in self:
            if text := self._progress.text_of(event):
                yield text

    async def final_response(self) -> models.Response:
        """Read to the end."""
        async for _ in self:
            pass
        return self._final()

    async def cancel(self) -> None:
        """Stop the task. The stream goes on to its terminal event."""
        await self._client.cancel_response(self.response_id)


class AsyncConversation(common.ConversationBase[AsyncClient]):
    """Each task continues the one before."""

    async def run(
        self, prompt: Prompt, **options: Unpack[TaskOptions]
    ) -> models.Response:
        tracker = self._client._tracker(options, self._remember)
        return await self._client._run(tracker, prompt, self._turn(options))

    def stream(self, prompt: Prompt, **options: Unpack[TaskOptions]) -> AsyncStream:
        tracker = self._client._tracker(options, self._remember)
        flow = tracker.stream(prompt, self._turn(options))
        return AsyncStream(self._client, tracker.progress, flow)
