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

from uhpkit._agents import message_lines
from uhpkit._agents.acp.messages import Notification, dig
from uhpkit._sandbox.processes import LineTooLong, Process

# A line can hold a whole file or image, but must not take all of the server's memory.
MAX_LINE_BYTES = 64 * 1024 * 1024
_MAX_QUEUED_BYTES = 4 * 1024 * 1024
# ACP's own codes for a missing key and a spent quota. Gemini CLI uses HTTP's.
_WORDS_FOR_CODES = {"-32000": "authentication_error", "-32003": "quota exceeded"}


def error_text(error: RequestError) -> str:
    """Return all that an agent's error says, as text to search."""
    code = _WORDS_FOR_CODES.get(str(error.code), error.code)
    return f"{code} {error} {error.data or ''}"


class PermissionRequest(NamedTuple):
    """A request for permission, on which the agent waits."""

    id: Any
    params: schema.RequestPermissionRequest
    size: int
    """The length of its line."""


AgentMessage: TypeAlias = Notification | PermissionRequest


class AgentConnection:
    """The client's end of ACP, over the standard streams of an agent's process."""

    def __init__(self, process: Process, max_bytes: int) -> None:
        self.has_overlong_line = False
        """Whether reading stopped at a line that was too long."""
        self._process = process
        self._messages: asyncio.Queue[AgentMessage | None] = asyncio.Queue()
        self._max_bytes = min(max_bytes, MAX_LINE_BYTES)
        self._queued_bytes = 0
        self._is_in_turn = False
        self._has_taken_message = asyncio.Event()
        self._ids = count()
        self._calls: dict[int, asyncio.Future[Any]] = {}
        self._reading = asyncio.create_task(self._read())

    def close(self) -> None:
        """Stop reading, and cancel the calls that have no reply yet."""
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
        """Send a request, and return the future of its result."""
        if self._reading.done() or self._process.stdin.is_closing():
            raise ConnectionError("the agent has closed its input or its output")
        call_id = next(self._ids)
        call = asyncio.get_running_loop().create_future()
        self._calls[call_id] = call
        # asyncio would log an error that nobody took, with the agent's words unmasked.
        call.add_done_callback(lambda done: done.cancelled() or done.exception())
        self._send(id=call_id, method=method, params=params)
        return call

    def notify(self, method: str, params: Mapping[str, Any]) -> None:
        """Send a message that gets no reply."""
        self._send(method=method, params=params)

    def answer(self, request: PermissionRequest, option_id: str | None) -> None:
        """Choose one of a request's options, or with None cancel it."""
        outcome = {"outcome": "cancelled"}
        if option_id is not None:
            outcome = {"outcome": "selected", "optionId": option_id}
        self._send(id=request.id, result={"outcome": outcome})

    def take_notifications(self) -> list[Notification]:
        """Take the notifications so far. A loaded session's replay is among them."""
        messages = [self._messages.get_nowait() for _ in range(self._messages.qsize())]
        self._queued_bytes = 0
        return [each for each in messages if isinstance(each, Notification)]

    async def messages_until(
        self, answer: asyncio.Future[Any]
    ) -> AsyncIterator[AgentMessage]:
        """Yield what the agent sends, up to its answer to a call."""
        answer.add_done_callback(lambda _: self._messages.put_nowait(None))
        self._is_in_turn = True
        try:
            while message := await self._messages.get():
                self._queued_bytes -= message.size
                self._has_taken_message.set()
                yield message
        finally:
            self._is_in_turn = False
            self._has_taken_message.set()

    def _send(self, **message: object) -> None:
        stdin = self._process.stdin
        if stdin.is_closing():
            return
        # An agent that asks without reading must not make us keep every answer.
        is_answer = "method" not in message
        if not (
            is_answer and stdin.transport.get_write_buffer_size() > self._max_bytes
        ):
            line = json.dumps({"jsonrpc": "2.0", **message})
            stdin.write(line.encode() + b"\n")

    async def _read(self) -> None:
        try:
            async for line in message_lines.read(self._process.stdout, self._max_bytes):
                await self._make_room(len(line))
                try:
                    message = json.loads(line.decode(errors="replace"))
                except (ValueError, RecursionError):
                    continue  # Agents print banners and warnings here too.
                if dig(message, "jsonrpc"):
                    self._receive(message, len(line))
        except LineTooLong:
            self.has_overlong_line = True
        finally:
            for call in self._calls.values():
                if not call.done():
                    call.set_exception(ConnectionError("the agent's output ended"))

    async def _make_room(self, size: int) -> None:
        """Keep the queue small. Outside a turn nobody empties it, so the oldest go."""
        limit = min(self._max_bytes, _MAX_QUEUED_BYTES)
        while self._queued_bytes and self._queued_bytes + size > limit:
            if self._is_in_turn:
                self._has_taken_message.clear()
                await self._has_taken_message.wait()
            elif oldest := self._messages.get_nowait():
                self._queued_bytes -= oldest.size

    def _enqueue(self, message: AgentMessage) -> None:
        self._queued_bytes += message.size
        self._messages.put_nowait(message)

    def _receive(self, message: dict[str, Any], size: int) -> None:
        method = message.get("method")
        params = message.get("params")
        if method is None:
            self._receive_reply(message)
        elif "id" not in message:
            self._enqueue(Notification(str(method), params, size))
        elif method != "session/request_permission":
            self._refuse(message["id"], RequestError.method_not_found(str(method)))
        else:
            try:
                request = schema.RequestPermissionRequest.model_validate(params)
            except ValidationError:
                self._refuse(message["id"], RequestError.invalid_params())
            else:
                self._enqueue(PermissionRequest(message["id"], request, size))

    def _refuse(self, request_id: object, error: RequestError) -> None:
        self._send(id=request_id, error={"code": error.code, "message": str(error)})

    def _receive_reply(self, reply: dict[str, Any]) -> None:
        call_id = reply.get("id")
        call = self._calls.pop(call_id, None) if isinstance(call_id, int) else None
        if call is None or call.done():
            return
        if reply.get("error") is None:
            call.set_result(reply.get("result"))
        else:
            code = dig(reply, "error", "code")
            text = str(dig(reply, "error", "message"))
            call.set_exception(RequestError(code, text, dig(reply, "error", "data")))
