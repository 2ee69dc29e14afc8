"""JSON-RPC with an agent's process, with all that it sends kept in one order.

The library's connection takes a transport of ours only through its private types, and its
own transport neither bounds a line nor ignores noise.
"""

import asyncio
import json
from collections.abc import AsyncIterator, Mapping
from itertools import count
from typing import Any, NamedTuple, TypeAlias

from acp import RequestError, schema
from pydantic import ValidationError

from uhpkit._agents.acp.messages import Notification, dig
from uhpkit._sandbox.processes import Process

# A line can hold a whole file or image, but must not take all of the server's memory.
MAX_LINE_BYTES = 64 * 1024 * 1024


class Question(NamedTuple):
    """A request for permission, on which the agent waits."""

    id: Any
    request: schema.RequestPermissionRequest


Event: TypeAlias = Notification | Question


class Link:
    def __init__(self, process: Process) -> None:
        self.is_overlong = False
        """Whether it was a line that was too long that broke the link."""
        self._process = process
        self._events: asyncio.Queue[Event | None] = asyncio.Queue()
        self._ids = count()
        self._calls: dict[int, asyncio.Future[Any]] = {}
        self._reading = asyncio.create_task(self._read())

    def close(self) -> None:
        self._reading.cancel()
        for call in self._calls.values():
            call.cancel()

    def kill(self) -> None:
        """End the agent. What it has already sent can still be read."""
        self._process.kill()

    async def wait_for_exit(self, seconds: float) -> bool:
        """Close the agent's input. True if it then exits by itself, and in good order."""
        self._process.stdin.close()
        try:
            return await asyncio.wait_for(self._process.wait(), seconds) == 0
        except TimeoutError:
            return False

    def call(self, method: str, params: Mapping[str, Any]) -> asyncio.Future[Any]:
        if self._reading.done() or self._process.stdin.is_closing():
            raise ConnectionError("the agent has closed its input or its output")
        call_id = next(self._ids)
        self._calls[call_id] = call = asyncio.get_running_loop().create_future()
        # asyncio would log an error that nobody took, with the agent's words unmasked.
        call.add_done_callback(lambda done: done.cancelled() or done.exception())
        self._send(id=call_id, method=method, params=params)
        return call

    def notify(self, method: str, params: Mapping[str, Any]) -> None:
        self._send(method=method, params=params)

    def answer(self, question: Question, option_id: str | None) -> None:
        """Choose one of a question's options, or with None cancel it."""
        outcome = {"outcome": "cancelled"}
        if option_id is not None:
            outcome = {"outcome": "selected", "optionId": option_id}
        self._send(id=question.id, result={"outcome": outcome})

    def backlog(self) -> list[Notification]:
        """Take the notifications so far. A loaded session's replay is among them."""
        events = [self._events.get_nowait() for _ in range(self._events.qsize())]
        return [each for each in events if isinstance(each, Notification)]

    async def events_until(self, answer: asyncio.Future[Any]) -> AsyncIterator[Event]:
        answer.add_done_callback(lambda _: self._events.put_nowait(None))
        while event := await self._events.get():
            yield event

    def _send(self, **message: object) -> None:
        if not self._process.stdin.is_closing():
            line = json.dumps({"jsonrpc": "2.0", **message})
            self._process.stdin.write(line.encode() + b"\n")

    async def _read(self) -> None:
        try:
            while line := await self._line():
                try:
                    message = json.loads(line.decode(errors="replace"))
                except (ValueError, RecursionError):
                    continue  # Agents print banners and warnings here too.
                if dig(message, "jsonrpc"):
                    self._receive(message)
        finally:
            for call in self._calls.values():
                if not call.done():
                    call.set_exception(ConnectionError("the agent's output ended"))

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

    def _receive(self, message: dict[str, Any]) -> None:
        method, params = message.get("method"), message.get("params")
        if method is None:
            self._settle(message)
        elif "id" not in message:
            self._events.put_nowait(Notification(str(method), params))
        elif method != "session/request_permission":
            self._refuse(message["id"], RequestError.method_not_found(str(method)))
        else:
            try:
                request = schema.RequestPermissionRequest.model_validate(params)
            except ValidationError:
                self._refuse(message["id"], RequestError.invalid_params())
            else:
                self._events.put_nowait(Question(message["id"], request))

    def _refuse(self, request_id: object, error: RequestError) -> None:
        self._send(id=request_id, error={"code": error.code, "message": str(error)})

    def _settle(self, reply: dict[str, Any]) -> None:
        call_id = reply.get("id")
        call = self._calls.pop(call_id, None) if isinstance(call_id, int) else None
        if call is None or call.done():
            return
        if (error := reply.get("error")) is None:
            call.set_result(reply.get("result"))
        else:
            code, text = dig(error, "code"), str(dig(error, "message"))
            call.set_exception(RequestError(code, text, dig(error, "data")))
