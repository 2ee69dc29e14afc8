"""What came back over the wire, and the expectations that all checks have of it."""

import asyncio
import json
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import httpx2
from pydantic import BaseModel

from uhpkit._check.verdicts import Failed, assume, expect, expect_shape

Json = dict[str, Any]

TERMINAL_EVENTS = ("response.completed", "response.incomplete", "response.failed")
TEXT_DELTA = "response.output_text.delta"
_MAX_BYTES = 64 * 1024 * 1024


class Reply:
    def __init__(self, request: str) -> None:
        self.request = request
        self.sent_at = time.monotonic()
        self.status = 0
        self.headers = httpx2.Headers()
        self.body = bytearray()

    def __str__(self) -> str:
        return f"{self.request} answered {self.status} {self.text}".strip()

    async def read(self, response: httpx2.Response) -> None:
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
        return _object(self.body) or {}

    def expect_status(self, *statuses: int) -> None:
        assume(self.status != 429, f"a limit was reached: {self}")
        wanted = " or ".join(map(str, statuses))
        expect(self.status in statuses, f"expected {wanted}, but {self}")

    def ok(self, model: type[BaseModel] | None = None) -> Json:
        self.expect_status(200)
        if (value := _object(self.body)) is None:
            raise Failed(f"expected a JSON object, but {self}")
        if model:
            expect_shape(value, model, f"the answer to {self.request}")
        return value

    def error(self) -> Json:
        error = self.json.get("error")
        if not isinstance(error, dict):
            raise Failed(f"expected an error envelope, but {self}")
        return error

    def refused(self, status: int, code: str) -> Json:
        """The `detail` of the expected refusal."""
        self.expect_status(status)
        expect(self.error().get("code") == code, f"expected {code}, but {self}")
        return self.error().get("detail") or {}


class Stream(Reply):
    """Is read in the background, so that a check can act while its task runs."""

    reader: asyncio.Task[None]

    def __init__(self, request: str, on_event: Callable[[Json], None]) -> None:
        super().__init__(request)
        self.events: list[Json] = []
        self.arrivals: list[float] = []
        self.fault = ""
        """Why reading stopped early, if it did."""
        self._on_event = on_event

    @property
    def is_sse(self) -> bool:
        media_type: str = self.headers.get("content-type", "")
        return self.status == 200 and media_type.startswith("text/event-stream")

    async def read(self, response: httpx2.Response) -> None:
        self.status, self.headers = response.status_code, response.headers
        if not self.is_sse:
            return await super().read(response)
        size = 0
        async for message in httpx2.EventSource(response, max_event_size=_MAX_BYTES):
            size += len(message.data)
            expect(size < _MAX_BYTES, "it is over 64 MiB")
            # The protocol only advises against this sentinel.
            if message.data == "[DONE]":
                continue
            if (event := _object(message.data)) is None:
                raise Failed(f"an event is no JSON object: {message.data}")
            self.events.append(event)
            self.arrivals.append(time.monotonic())
            self._on_event(event)

    async def until(self, condition: Callable[[], object]) -> None:
        """Also returns when the stream is over."""
        while not (condition() or self.reader.done()):
            await asyncio.wait([self.reader], timeout=0.01)

    async def until_text(self, patience: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(patience):
                await self.until(lambda: self.streamed_text)

    async def until_end(self) -> None:
        await asyncio.wait([self.reader])

    async def disconnect(self) -> None:
        self.reader.cancel()
        await self.until_end()

    @property
    def streamed_text(self) -> str:
        deltas = (each for each in self.events if each.get("type") == TEXT_DELTA)
        return "".join(each.get("delta", "") for each in deltas)

    @property
    def terminal(self) -> Json | None:
        return next((e for e in self.events if e.get("type") in TERMINAL_EVENTS), None)

    def expect_events(self) -> None:
        expect(self.status, f"{self.request} got no answer: {self.fault}")
        self.expect_status(200)
        media_type = self.headers.get("content-type")
        expect(self.is_sse, f"the stream's Content-Type is {media_type!r}")
        expect(self.events, f"the stream has no events. {self.fault}".strip())

    def first_response(self) -> Json:
        self.expect_events()
        return _response_in(self.events[0])

    def final_response(self) -> Json:
        self.expect_events()
        if not self.terminal:
            cause = f" ({self.fault})" if self.fault else ""
            last = self.events[-1].get("type")
            raise Failed(f"the stream stopped at {last} with no terminal event{cause}")
        return _response_in(self.terminal)


def _object(text: str | bytearray) -> Json | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _response_in(event: Json) -> Json:
    if not isinstance(response := event.get("response"), dict):
        raise Failed(f"the event {event.get('type')} holds no response")
    return response
