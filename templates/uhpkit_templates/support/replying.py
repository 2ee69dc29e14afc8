"""Writes an operation's result, or its refusal, as an HTTP answer."""

import asyncio
import io
import math
from collections.abc import (
    AsyncIterable,
    AsyncIterator,
    Awaitable,
    Callable,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from dataclasses import dataclass
from email.utils import formatdate
from functools import partial
from typing import TYPE_CHECKING, Any, BinaryIO, TypeGuard

from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool
from starlette.types import Receive, Send

from . import disposition
from .api import Json
from .conditions import Conditions
from .failures import APIError, InvalidRequestError

if TYPE_CHECKING:
    from .schemas import ErrorEnvelope

_CHUNK_BYTES = 256 * 1024


@dataclass(frozen=True)
class Download:
    """Bytes for the caller. A plain iterable is read in a thread, so it may block.

    A caller can ask for a range of `bytes`, or of an open file whose `size` is given.
    """

    content: bytes | Iterable[bytes] | AsyncIterable[bytes]
    media_type: str | None = None
    filename: str | None = None
    size: int | None = None
    etag: str | None = None
    """With its quotes, as the header has it."""
    modified_at: int | None = None
    """In Unix seconds. Give it only if the bytes cannot change twice in a second."""


@dataclass(frozen=True, slots=True)
class RecordedEvents:
    """Events that are one-line JSON already, to be sent in a single write."""

    payloads: Sequence[bytes]
    first_id: int | None = None


@dataclass(frozen=True, slots=True)
class RecordedJson:
    """A result that is JSON already, as the stored end of recorded events is."""

    payload: bytes


@dataclass(frozen=True, slots=True)
class PendingJson:
    """JSON that is still to come. The headers go now, and blank lines while it takes."""

    payload: Callable[[], Awaitable[bytes]]


class Answer:
    """One HTTP answer in the making."""

    def __init__(
        self, receive: Receive, send: Send, version: str, *, is_head: bool = False
    ) -> None:
        self._receive = receive
        self._send = send
        self.version = version
        self.is_head = is_head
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
            {
                "type": "http.response.body",
                "body": b"" if self.is_head else body,
                "more_body": more,
            }
        )

    async def empty(self, status: int, headers: Mapping[str, str]) -> None:
        await self._start(status, headers)
        await self._write(b"", more=False)

    async def json(self, status: int, headers: Mapping[str, str], body: bytes) -> None:
        own = {"content-type": "application/json", "content-length": str(len(body))}
        await self._start(status, {**headers, **own})
        await self._write(body, more=False)

    async def pending_json(
        self,
        status: int,
        headers: Mapping[str, str],
        pending: PendingJson,
        keep_alive: float,
    ) -> None:
        async def body() -> AsyncIterator[bytes]:
            yield await pending.payload()

        own = {"content-type": "application/json", "x-accel-buffering": "no"}
        await self._start(status, {**headers, **own})
        await self._relay(body(), keep_alive, filler=b"\n")

    async def error(self, error: APIError, headers: Mapping[str, str]) -> None:
        headers = dict(headers)
        if error.status == 401:
            headers["www-authenticate"] = "Bearer"
        if error.retry_after is not None:
            headers["retry-after"] = str(math.ceil(error.retry_after))
        # The OpenAI SDK would resend these with no idempotency key.
        if error.retry in ("never", "idle") or error.status == 500:
            headers["x-should-retry"] = "false"
        envelope: ErrorEnvelope = {
            "error": {
                "type": error.type,
                "code": error.code,
                "message": error.message,
                "param": error.param,
                "detail": error.detail,
            }
        }
        await self.json(error.status, headers, to_json(envelope))

    async def settle(
        self,
        conditions: Conditions,
        headers: Mapping[str, str],
        modified_at: int | None = None,
    ) -> bool:
        """Judge a read's conditions. True if that answered it, with a 304."""
        fields = {name.lower(): value for name, value in headers.items()}
        conditions.check_read(fields.get("etag"), modified_at)
        if not conditions.is_current(fields.get("etag"), modified_at):
            return False
        await self.empty(304, fields)
        return True

    async def download(
        self,
        status: int,
        headers: Mapping[str, str],
        download: Download,
        declared: str,
        conditions: Conditions | None = None,
    ) -> None:
        """Send all of a download or, given a read's `conditions`, what they ask for."""
        headers = _validators(download) | {k.lower(): v for k, v in headers.items()}
        content, size = download.content, download.size
        if isinstance(content, bytes):
            size = len(content)
            content = io.BytesIO(content)
        try:
            modified_at = download.modified_at
            if conditions and await self.settle(conditions, headers, modified_at):
                return
            headers |= _description(download, declared)
            chunks = content
            if size is not None and _is_seekable(content):
                part = None
                if conditions:
                    headers["accept-ranges"] = "bytes"
                    etag = headers.get("etag")
                    part = conditions.wanted_bytes(size, etag, modified_at)
                if part is None:
                    part = range(size)
                elif not part:
                    return await self._refuse_range(size)
                else:
                    status = 206
                    headers["content-range"] = f"bytes {part[0]}-{part[-1]}/{size}"
                chunks, size = _read(content, part), len(part)
            if size is not None:
                headers["content-length"] = str(size)
            await self._start(status, headers)
            if isinstance(chunks, AsyncIterable):
                await self._relay(chunks, None)
            else:
                await self._relay(_in_threads(chunks), None)
        finally:
            await close(content)

    async def _refuse_range(self, size: int) -> None:
        error = InvalidRequestError(
            f"The range lies outside the file's {size} bytes.",
            code="uhpkit_range_not_satisfiable",
            status=416,
            param="Range",
        )
        await self.error(error, {"content-range": f"bytes */{size}"})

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
        self,
        chunks: AsyncIterable[bytes],
        keep_alive: float | None,
        filler: bytes = b": keep-alive\n\n",
    ) -> None:
        """Send chunks as they come, until they end or the client leaves."""
        if self.is_head:
            return await self._write(b"", more=False)

        async def copy() -> None:
            try:
                async for chunk in chunks:
                    await self._write(chunk)
            finally:
                await close(chunks)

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
                    await self._write(filler)
            if copying.done():
                copying.result()
                await self._write(b"", more=False)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)


async def close(source: object) -> None:
    """Let go of what a download or a stream of events holds, read or not."""
    if aclose := getattr(source, "aclose", None):
        await aclose()
    elif plain_close := getattr(source, "close", None):
        plain_close()


async def _in_threads(chunks: Iterable[bytes]) -> AsyncIterator[bytes]:
    """Once cancelled it waits for its thread, as a source in use cannot be closed."""
    read = partial(next, iter(chunks), None)
    while True:
        reading = asyncio.create_task(run_in_threadpool(read))
        try:
            chunk = await asyncio.shield(reading)
        except asyncio.CancelledError:
            await asyncio.gather(reading, return_exceptions=True)
            raise
        if chunk is None:
            return
        yield chunk


def _validators(download: Download) -> dict[str, str]:
    headers = {}
    if download.etag:
        headers["etag"] = download.etag
    if download.modified_at is not None:
        headers["last-modified"] = formatdate(download.modified_at, usegmt=True)
    if headers:
        # Or a cache would guess how long its copy stays good, and outlive a deletion.
        headers["cache-control"] = "private, no-cache"
    return headers


def _description(download: Download, declared: str) -> dict[str, str]:
    media_type = "application/octet-stream" if "*" in declared else declared
    headers = {
        "content-type": download.media_type or media_type,
        # An agent wrote these bytes: a browser must not run or frame them.
        "content-security-policy": "sandbox; frame-ancestors 'none'",
    }
    if download.filename:
        headers["content-disposition"] = disposition.attachment(download.filename)
    return headers


def _is_seekable(content: object) -> TypeGuard[BinaryIO]:
    return isinstance(content, io.IOBase) and content.seekable()


def _read(file: BinaryIO, part: range) -> Iterator[bytes]:
    """A part of a file, counted from its present position."""
    file.seek(part.start, io.SEEK_CUR)
    left = len(part)
    while chunk := file.read(min(left, _CHUNK_BYTES)):
        left -= len(chunk)
        yield chunk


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
        await close(events)
