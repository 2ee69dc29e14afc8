"""JSON-RPC with an agent's process, with all that it sends kept in one order."""

import asyncio
import json
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any, NamedTuple, TypeAlias

from acp import RequestError, schema
from acp.connection import Connection
from pydantic import ValidationError

from uhpkit._sandbox.processes import Process

# A line can hold a whole file or image, but must not take all of the server's memory.
MAX_LINE_BYTES = 64 * 1024 * 1024


class Question(NamedTuple):
    """A request for permission. The agent waits for the id of an option, or for None."""

    request: schema.RequestPermissionRequest
    choice: asyncio.Future[str | None]


Event: TypeAlias = schema.SessionNotification | Question


class _Lines:
    """Unlike the library's transport, it bounds a line and does not answer noise."""

    def __init__(self, process: Process) -> None:
        self.is_overlong = False
        self._process = process

    async def send(self, message: dict[str, Any]) -> None:
        if self._process.stdin.is_closing():
            raise ConnectionError("the agent's input is closed")
        self._process.stdin.write(json.dumps(message).encode() + b"\n")

    async def receive(self) -> dict[str, Any] | None:
        while line := await self._line():
            with suppress(ValueError, RecursionError):
                message = json.loads(line.decode(errors="replace"))
                if isinstance(message, dict) and "jsonrpc" in message:
                    return message
        return None

    async def _line(self) -> bytes | bytearray:
        stream, start = self._process.stdout, bytearray()
        while len(start) <= MAX_LINE_BYTES:
            try:
                return start + await stream.readuntil()
            except asyncio.LimitOverrunError as error:
                start += await stream.readexactly(error.consumed)
            except asyncio.IncompleteReadError as error:
                return start + error.partial
        self.is_overlong = True
        return b""

    async def close(self) -> None:
        self._process.stdin.close()


class Link:
    def __init__(self, process: Process) -> None:
        self._events: asyncio.Queue[Event | None] = asyncio.Queue()
        self._lines = _Lines(process)
        self._connection = Connection(self._handle, self._lines)

    @property
    def is_overlong(self) -> bool:
        """Whether it was a line that was too long that broke the link."""
        return self._lines.is_overlong

    async def close(self) -> None:
        await self._connection.close()

    async def call(self, method: str, params: Mapping[str, Any]) -> Any:
        return await self._connection.send_request(method, params)

    def backlog(self) -> list[schema.SessionNotification]:
        """Take the updates so far. A loaded session's replay is among them."""
        events = [self._events.get_nowait() for _ in range(self._events.qsize())]
        return [e for e in events if isinstance(e, schema.SessionNotification)]

    @asynccontextmanager
    async def prompting(
        self, params: Mapping[str, Any]
    ) -> AsyncIterator[tuple[AsyncIterator[Event], asyncio.Task[Any]]]:
        """The events of one turn, and the answer that is ready when they end."""
        answer = asyncio.create_task(self.call("session/prompt", params))
        answer.add_done_callback(lambda _: self._events.put_nowait(None))
        try:
            yield self._until_answered(), answer
        finally:
            answer.cancel()
            await asyncio.gather(answer, return_exceptions=True)

    async def _until_answered(self) -> AsyncIterator[Event]:
        while event := await self._events.get():
            yield event

    async def _handle(self, method: str, params: Any, is_notification: bool) -> Any:
        if method == "session/request_permission":
            request = schema.RequestPermissionRequest.model_validate(params)
            question = Question(request, asyncio.get_running_loop().create_future())
            self._events.put_nowait(question)
            if (option := await question.choice) is None:
                return {"outcome": {"outcome": "cancelled"}}
            return {"outcome": {"outcome": "selected", "optionId": option}}
        if not is_notification:
            raise RequestError.method_not_found(method)
        if method == "session/update":
            with suppress(ValidationError):  # A newer agent has more kinds of update.
                update = schema.SessionNotification.model_validate(params)
                self._events.put_nowait(update)
        return None
