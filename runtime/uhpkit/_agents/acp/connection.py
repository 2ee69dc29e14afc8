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
from uhpkit._sandbox.processes import LineTooLong, Process, read_line

# A line can hold a whole file or image, but must not take all of the server's memory.
MAX_LINE_BYTES = 64 * 1024 * 1024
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


AgentMessage: TypeAlias = Notification | PermissionRequest


class AgentConnection:
    """The client's end of ACP, over the standard streams of an agent's process."""

    def __init__(self, process: Process) -> None:
        self.has_overlong_line = False
        """Whether reading stopped at a line that was too long."""
        self._process = process
        self._messages: asyncio.Queue[AgentMessage | None] = asyncio.Queue()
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
        return [each for each in messages if isinstance(each, Notification)]

    async def messages_until(
        self, answer: asyncio.Future[Any]
    ) -> AsyncIterator[AgentMessage]:
        """Yield what the agent sends, up to its answer to a call."""
        answer.add_done_callback(lambda _: self._messages.put_nowait(None))
        while message := await self._messages.get():
            yield message

    def _send(self, **message: object) -> None:
        if not self._process.stdin.is_closing():
            line = json.dumps({"jsonrpc": "2.0", **message})
            self._process.stdin.write(line.encode() + b"\n")

    async def _read(self) -> None:
        try:
            while line := await read_line(self._process.stdout, MAX_LINE_BYTES):
                try:
                    message = json.loads(line.decode(errors="replace"))
                except (ValueError, RecursionError):
                    continue  # Agents print banners and warnings here too.
                if dig(message, "jsonrpc"):
                    self._receive(message)
        except LineTooLong:
            self.has_overlong_line = True
        finally:
            for call in self._calls.values():
                if not call.done():
                    call.set_exception(ConnectionError("the agent's output ended"))

    def _receive(self, message: dict[str, Any]) -> None:
        method = message.get("method")
        params = message.get("params")
        if method is None:
            self._receive_reply(message)
        elif "id" not in message:
            self._messages.put_nowait(Notification(str(method), params))
        elif method != "session/request_permission":
            self._refuse(message["id"], RequestError.method_not_found(str(method)))
        else:
            try:
                request = schema.RequestPermissionRequest.model_validate(params)
            except ValidationError:
                self._refuse(message["id"], RequestError.invalid_params())
            else:
                self._messages.put_nowait(PermissionRequest(message["id"], request))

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
