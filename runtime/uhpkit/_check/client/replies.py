"""Replies and event streams as they came over the wire, with assertions about them."""

import asyncio
import json
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import httpx2
from pydantic import BaseModel

from uhpkit._check.assertions import Failed, assume, expect
from uhpkit._check.shapes import expect_shape

Json = dict[str, Any]

TERMINAL_EVENTS = ("response.completed", "response.incomplete", "response.failed")
TEXT_DELTA = "response.output_text.delta"
_MAX_BYTES = 64 * 1024 * 1024


class HttpReply:
    """The status, headers and body of one reply, whatever they are."""

    def __init__(self, request: str) -> None:
        self.request = request
        """Names the request in evidence. A check may add what was special about it."""
        self.sent_at = time.monotonic()
        self.status = 0
        self.headers = httpx2.Headers()
        self.body = bytearray()

    def __str__(self) -> str:
        return f"{self.request} answered {self.status} {self.text}".strip()

    async def read(self, response: httpx2.Response) -> None:
        """Take in the status, the headers and the whole body."""
        self.status, self.headers = response.status_code, response.headers
        async for chunk in response.aiter_bytes():
            self.body += chunk
            expect(len(self.body) < _MAX_BYTES, f"{self.request} answered over 64 MiB")

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300

    @property
    def json(self) -> Json:
        """The body if it is a JSON object, and otherwise an empty one."""
        return _parse_object(self.body) or {}

    def expect_status(self, *statuses: int) -> None:
        """Fail unless the status is one of these. A rate limit skips the check instead."""
        assume(self.status != 429, f"a limit was reached: {self}")
        wanted = " or ".join(map(str, statuses))
        expect(self.status in statuses, f"expected {wanted}, but {self}")

    def expect_ok(self, model: type[BaseModel] | None = None) -> Json:
        """Return the JSON object of a 200 reply, which must fit `model` if one is given."""
        self.expect_status(200)
        value = _parse_object(self.body)
        if value is None:
            raise Failed(f"expected a JSON object, but {self}")
        if model:
            expect_shape(value, model, f"the answer to {self.request}")
        return value

    def error(self) -> Json:
        """Return the error in the envelope, or fail if there is none."""
        error = self.json.get("error")
        if not isinstance(error, dict):
            raise Failed(f"expected an error envelope, but {self}")
        return error

    def expect_error(self, status: int, code: str) -> str:
        """Fail unless this is the given refusal, and return that as evidence."""
        self.expect_status(status)
        expect(self.error().get("code") == code, f"expected {code}, but {self}")
        return f"{status} {code}"

    def error_detail(self) -> Json:
        """The `detail` of the error envelope, which may be empty."""
        return self.error().get("detail") or {}


class StreamReply(HttpReply):
    """A reply whose events are read in the background, so that a check can act meanwhile."""

    reader: asyncio.Task[None]
    """The asyncio task that runs `read`. Whoever opens the stream sets it."""

    def __init__(self, request: str, on_event: Callable[[Json], None]) -> None:
        super().__init__(request)
        self.events: list[Json] = []
        self.arrival_times: list[float] = []
        self.read_error = ""
        """Why reading stopped early, if it did."""
        self._on_event = on_event

    @property
    def is_sse(self) -> bool:
        media_type: str = self.headers.get("content-type", "")
        return self.status == 200 and media_type.startswith("text/event-stream")

    async def read(self, response: httpx2.Response) -> None:
        """Take in the status, the headers and the whole body."""
        self.status, self.headers = response.status_code, response.headers
        if not self.is_sse:
            await super().read(response)
            return
        size = 0
        async for message in httpx2.EventSource(response, max_event_size=_MAX_BYTES):
            size += len(message.data)
            expect(size < _MAX_BYTES, "it is over 64 MiB")
            # The protocol only advises against this sentinel.
            if message.data == "[DONE]":
                continue
            event = _parse_object(message.data)
            if event is None:
                raise Failed(f"an event is no JSON object: {message.data}")
            self.events.append(event)
            self.arrival_times.append(time.monotonic())
            self._on_event(event)

    async def wait_until(self, condition: Callable[[], object]) -> None:
        """Wait until the condition holds or the stream ends."""
        while not (condition() or self.reader.done()):
            await asyncio.wait([self.reader], timeout=0.01)

    async def wait_for_text(self, timeout: float) -> None:
        """Wait for the first text delta, but no longer than `timeout`."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await self.wait_until(lambda: self.streamed_text)

    async def wait_for_end(self) -> None:
        """Wait until the stream ends."""
        await asyncio.wait([self.reader])

    async def disconnect(self) -> None:
        """Drop the connection."""
        self.reader.cancel()
        await self.wait_for_end()

    @property
    def seconds(self) -> float:
        """The time from the request to the latest event."""
        return self.arrival_times[-1] - self.sent_at

    @property
    def streamed_text(self) -> str:
        """The text deltas so far, joined."""
        deltas = (each for each in self.events if each.get("type") == TEXT_DELTA)
        return "".join(each.get("delta", "") for each in deltas)

    @property
    def terminal_event(self) -> Json | None:
        """The first event that ends a task, if one has come."""
        return next((e for e in self.events if e.get("type") in TERMINAL_EVENTS), None)

    def expect_events(self) -> list[Json]:
        """Return the events so far, or fail if this is no event stream or has none."""
        expect(self.status, f"{self.request} got no answer: {self.read_error}")
        self.expect_status(200)
        media_type = self.headers.get("content-type")
        expect(self.is_sse, f"the stream's Content-Type is {media_type!r}")
        expect(self.events, f"the stream has no events. {self.read_error}".strip())
        return self.events

    def first_response(self) -> Json:
        """Return the response in the first event, or fail."""
        return _response_in(self.expect_events()[0])

    def final_response(self) -> Json:
        """Return the response in the terminal event, or fail."""
        self.expect_events()
        if not self.terminal_event:
            cause = f" ({self.read_error})" if self.read_error else ""
            last = self.events[-1].get("type")
            raise Failed(f"the stream stopped at {last} with no terminal event{cause}")
        return _response_in(self.terminal_event)


def _parse_object(text: str | bytearray) -> Json | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _response_in(event: Json) -> Json:
    response = event.get("response")
    if not isinstance(response, dict):
        raise Failed(f"the event {event.get('type')} holds no response")
    return response
