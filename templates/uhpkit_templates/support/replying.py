"""Writes an operation's result, or its refusal, as an HTTP answer."""

import asyncio
import math
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from pydantic_core import to_json
from starlette.concurrency import iterate_in_threadpool
from starlette.types import Receive, Send

from .api import Json
from .failures import APIError


@dataclass(frozen=True)
class Download:
    """Bytes for the caller. A plain iterable is read in a thread, so it may block."""

    content: bytes | Iterable[bytes] | AsyncIterable[bytes]
    media_type: str | None = None
    filename: str | None = None
    size: int | None = None


@dataclass(frozen=True, slots=True)
class RecordedEvents:
    """Events that are one-line JSON already, to be sent in a single write."""

    payloads: Sequence[bytes]
    first_id: int | None = None


@dataclass(frozen=True, slots=True)
class RecordedJson:
    """A result that is JSON already, as the stored end of recorded events is."""

    payload: bytes


class Answer:
    """One HTTP answer in the making."""

    def __init__(self, receive: Receive, send: Send, version: str) -> None:
        self._receive = receive
        self._send = send
        self.version = version
        self.started = False

    async def _start(self, status: int, headers: Mapping[str, str]) -> None:
        fields = [
            (b"uhp-version", self.version.encode()),
            (b"x-content-type-options", b"nosniff"),
        ]
        for name, value in headers.items():
            if not value.isprintable():
                raise ValueError(f"the {name} header holds a control character")
            fields.append((name.lower().encode(), value.encode("latin-1")))
        self.started = True
        await self._send(
            {"type": "http.response.start", "status": status, "headers": fields}
        )

    async def _write(self, body: bytes, *, more: bool = True) -> None:
        await self._send(
            {"type": "http.response.body", "body": body, "more_body": more}
        )

    async def empty(self, status: int, headers: Mapping[str, str]) -> None:
        await self._start(status, headers)
        await self._write(b"", more=False)

    async def json(self, status: int, headers: Mapping[str, str], body: bytes) -> None:
        own = {"content-type": "application/json", "content-length": str(len(body))}
        await self._start(status, {**headers, **own})
        await self._write(body, more=False)

    async def error(self, error: APIError, headers: Mapping[str, str]) -> None:
        headers = dict(headers)
        if error.status == 401:
            headers["www-authenticate"] = "Bearer"
        if error.retry_after is not None:
            headers["retry-after"] = str(math.ceil(error.retry_after))
        # The OpenAI SDK would resend these with no idempotency key.
        if error.retry in ("never", "idle") or error.status == 500:
            headers["x-should-retry"] = "false"
        keys = ("type", "code", "message", "param", "detail")
        envelope = {"error": {key: getattr(error, key) for key in keys}}
        await self.json(error.status, headers, to_json(envelope))

    async def download(
        self, status: int, headers: Mapping[str, str], download: Download, declared: str
    ) -> None:
        content, size = download.content, download.size
        media_type = "application/octet-stream" if "*" in declared else declared
        own = {
            "content-type": download.media_type or media_type,
            # An agent wrote these bytes: a browser must not run or frame them.
            "content-security-policy": "sandbox; frame-ancestors 'none'",
        }
        if download.filename:
            own["content-disposition"] = _disposition(download.filename)
        if isinstance(content, bytes):
            content, size = [content], len(content)
        if size is not None:
            own["content-length"] = str(size)
        try:
            await self._start(status, {**headers, **own})
            if isinstance(content, AsyncIterable):
                await self._relay(content, None)
            else:
                await self._relay(iterate_in_threadpool(content), None)
        finally:
            await _close(content)

    async def events(
        self,
        status: int,
        headers: Mapping[str, str],
        frames: AsyncIterator[bytes],
        keep_alive: float,
    ) -> None:
        own = {
            "content-type": "text/event-stream",
            "cache-control": "no-cache",
            "x-accel-buffering": "no",
        }
        await self._start(status, {**headers, **own})
        await self._relay(frames, keep_alive)

    async def _relay(
        self, chunks: AsyncIterable[bytes], keep_alive: float | None
    ) -> None:
        """Send chunks as they come, until they end or the client leaves."""

        async def copy() -> None:
            try:
                async for chunk in chunks:
                    await self._write(chunk)
            finally:
                await _close(chunks)

        async def notice_disconnect() -> None:
            while (await self._receive())["type"] != "http.disconnect":
                pass

        copying = asyncio.create_task(copy())
        tasks = (copying, asyncio.create_task(notice_disconnect()))
        try:
            while not any(task.done() for task in tasks):
                done, _ = await asyncio.wait(
                    tasks, timeout=keep_alive, return_when=asyncio.FIRST_COMPLETED
                )
                if not done:
                    await self._write(b": keep-alive\n\n")
            if copying.done():
                copying.result()
                await self._write(b"", more=False)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)


async def _close(source: object) -> None:
    if aclose := getattr(source, "aclose", None):
        await aclose()
    elif close := getattr(source, "close", None):
        close()


def _disposition(filename: str) -> str:
    escaped = quote(filename, safe="", errors="replace")
    if escaped == filename:
        return f'attachment; filename="{filename}"'
    return f"attachment; filename*=UTF-8''{escaped}"


async def frames(
    events: AsyncIterable[Any], json: Json, id_attribute: str | None
) -> AsyncIterator[bytes]:
    try:
        async for event in events:
            if not isinstance(event, RecordedEvents):
                first_id = getattr(event, id_attribute, None) if id_attribute else None
                event = RecordedEvents([json.dump(event)], first_id)
            if event.first_id is None:
                yield b"".join([b"data: %b\n\n" % each for each in event.payloads])
            else:
                numbered = enumerate(event.payloads, event.first_id)
                yield b"".join([b"id: %d\ndata: %b\n\n" % each for each in numbered])
    finally:
        await _close(events)
