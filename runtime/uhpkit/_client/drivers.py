"""The two drivers, which carry out a flow's steps and differ only in how they wait."""

import asyncio
import contextlib
import time
from collections.abc import AsyncGenerator, Callable, Generator
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import httpx2

from uhpkit._client import steps
from uhpkit._client.steps import Flow
from uhpkit._util.threads import run_to_completion
from uhpkit_api._support import receiving

T = TypeVar("T")


@dataclass(frozen=True)
class BlockingDriver:
    """Runs flows in the caller's thread."""

    send: Callable[..., contextlib.AbstractContextManager[httpx2.Response]]
    """Sends an operation with its arguments, and holds the response open."""

    def run(self, flow: Flow[T]) -> T:
        """Run a flow to its end, and return its result."""
        result: T
        for value in self.iterate(_emit_result(flow)):
            result = value
        return result

    def iterate(self, flow: Flow[None]) -> Generator[Any, None, None]:
        """Run a flow, and yield each value that it emits."""
        events: Any = None
        result: Any = None
        failure: BaseException | None = None
        with contextlib.closing(flow), contextlib.ExitStack() as stream:
            while True:
                try:
                    step = flow.throw(failure) if failure else flow.send(result)
                except StopIteration:
                    return
                result = failure = None
                try:
                    match step:
                        case steps.ReadEvent():
                            result = next(events, None)
                        case steps.Emit():
                            yield step.value
                        case steps.OpenStream(operation, arguments):
                            stream.close()
                            sending = self.send(operation, arguments, "stream")
                            reply = stream.enter_context(sending)
                            if _is_event_stream(reply):
                                events = receiving.events_of(operation, reply)
                                stream.callback(events.close)
                            else:
                                result = receiving.result_of(operation, reply)
                        case steps.CloseStream():
                            stream.close()
                        case steps.SendRequest(operation, arguments):
                            with self.send(operation, arguments) as reply:
                                body = receiving.result_of(operation, reply)
                            result = steps.DecodedReply(body, reply.headers.get("etag"))
                        case steps.DownloadFile(operation, arguments, file):
                            with self.send(operation, arguments, "download") as reply:
                                file.writelines(receiving.ByteStream(reply))
                        case steps.Offload(work):
                            result = work()
                        case steps.Sleep(seconds):
                            time.sleep(seconds)
                except GeneratorExit:
                    raise
                except BaseException as error:  # noqa: BLE001 - the flow raises it
                    failure = error


@dataclass(frozen=True)
class AsyncDriver:
    """Runs flows on an asyncio event loop, and their blocking work in threads."""

    send: Callable[..., contextlib.AbstractAsyncContextManager[httpx2.Response]]
    """Sends an operation with its arguments, and holds the response open."""

    async def run(self, flow: Flow[T]) -> T:
        """Run a flow to its end, and return its result."""
        result: T
        async for value in self.iterate(_emit_result(flow)):
            result = value
        return result

    async def iterate(self, flow: Flow[None]) -> AsyncGenerator[Any, None]:
        """Run a flow, and yield each value that it emits."""
        events: Any = None
        result: Any = None
        failure: BaseException | None = None
        async with contextlib.AsyncExitStack() as cleanup:
            cleanup.callback(flow.close)
            stream = await cleanup.enter_async_context(contextlib.AsyncExitStack())
            while True:
                try:
                    step = flow.throw(failure) if failure else flow.send(result)
                except StopIteration:
                    return
                result = failure = None
                try:
                    match step:
                        case steps.ReadEvent():
                            result = await anext(events, None)
                        case steps.Emit():
                            yield step.value
                        case steps.OpenStream(operation, arguments):
                            await stream.aclose()
                            sending = self.send(operation, arguments, "stream")
                            reply = await stream.enter_async_context(sending)
                            if _is_event_stream(reply):
                                events = receiving.async_events_of(operation, reply)
                                stream.push_async_callback(events.aclose)
                            else:
                                result = await receiving.async_result_of(
                                    operation, reply
                                )
                        case steps.CloseStream():
                            await stream.aclose()
                        case steps.SendRequest(operation, arguments):
                            async with self.send(operation, arguments) as reply:
                                body = await receiving.async_result_of(operation, reply)
                            result = steps.DecodedReply(body, reply.headers.get("etag"))
                        case steps.DownloadFile(operation, arguments, file):
                            async with self.send(
                                operation, arguments, "download"
                            ) as reply:
                                async for chunk in receiving.AsyncByteStream(reply):
                                    await run_to_completion(partial(file.write, chunk))
                        case steps.Offload(work, abandon_on_cancel=True):
                            result = await asyncio.to_thread(work)
                        case steps.Offload(work):
                            result = await run_to_completion(work)
                        case steps.Sleep(seconds):
                            await asyncio.sleep(seconds)
                except GeneratorExit:
                    raise
                except BaseException as error:  # noqa: BLE001 - the flow raises it
                    failure = error


def _emit_result(flow: Flow[Any]) -> Flow[None]:
    """Emit a flow's result as its last value, as an async generator cannot return one."""
    result = yield from flow
    yield steps.Emit(result)


def _is_event_stream(reply: httpx2.Response) -> bool:
    return reply.headers.get("content-type", "").lower().startswith("text/event-")
