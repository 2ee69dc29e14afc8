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
from starlette.requests import Request
from starlette.types import Send

from . import disposition
from .api import JsonCodec, Operation, SuccessReply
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
    """A result that is JSON already, to be sent as it is."""

    payload: bytes


@dataclass(frozen=True, slots=True)
class PendingJson:
    """JSON that is still to come. The headers go now, and blank lines while it takes."""

    payload: Callable[[], Awaitable[bytes]]


class Responder:
    """Sends the HTTP answer to one request."""

    def __init__(
        self, request: Request, send: Send, version: str, keep_alive: float
    ) -> None:
        self._request = request
        self._send = send
        self._keep_alive = keep_alive
        self._is_read = request.method in ("GET", "HEAD")
        self._is_head = request.method == "HEAD"
        self._headers: dict[str, str] = {}
        self.error_headers: dict[str, str] = {}
        """Sent only if the request is refused."""
        self.version = version
        self.has_started = False

    async def send_error(self, error: APIError) -> None:
        """Refuse the request with the error envelope."""
        self._headers = self.error_headers
        if error.status == 401:
            self._headers["www-authenticate"] = "Bearer"
        if error.retry_after is not None:
            self._headers["retry-after"] = str(math.ceil(error.retry_after))
        # The OpenAI SDK would resend these with no idempotency key.
        if error.retry in ("never", "idle") or error.status == 500:
            self._headers["x-should-retry"] = "false"
        envelope: ErrorEnvelope = {
            "error": {
                "type": error.type,
                "code": error.code,
                "message": error.message,
                "param": error.param,
                "detail": error.detail,
            }
        }
        await self._send_json(error.status, to_json(envelope))

    async def send_result(
        self,
        operation: Operation[Any],
        result: object,
        status: int | None,
        headers: Mapping[str, str],
    ) -> None:
        """Send a result as the first of the operation's replies that can hold it."""
        self._headers = {name.lower(): value for name, value in headers.items()}
        for reply in operation.replies:
            if status in (None, reply.status):
                await self._send_if_it_fits(operation, reply, result)
            if self.has_started:
                return
        raise TypeError(f"{operation.id} declares no reply like {type(result)}")

    async def _send_if_it_fits(
        self, operation: Operation[Any], reply: SuccessReply, result: object
    ) -> None:
        match result:
            case RecordedJson() if reply.json:
                await self._send_json_result(reply.status, result.payload)
            case PendingJson() if reply.json:
                await self._send_pending_json(reply.status, result)
            case Download() if reply.binary:
                await self._send_download(reply.status, result, reply.binary)
            case AsyncIterable() if reply.events:
                frames = _frames(result, reply.events, operation.event_id)
                await self._send_events(reply.status, frames)
                if self._is_head:
                    await _close(result)
            case RecordedJson() | PendingJson() | Download() | AsyncIterable():
                return
            case _ if reply.json:
                try:
                    body = reply.json.dump(result)
                except ValueError:
                    if reply is operation.replies[-1]:
                        raise
                    return
                await self._send_json_result(reply.status, body)
            case None if not (reply.binary or reply.events):
                await self._send_whole(reply.status)

    async def _send_json_result(self, status: int, body: bytes) -> None:
        if self._is_read and "etag" in self._headers:
            conditions = Conditions(self._request, self._headers["etag"])
            conditions.check_read()
            if conditions.is_current():
                await self._send_whole(304)
                return
        await self._send_json(status, body)

    async def _send_json(self, status: int, body: bytes) -> None:
        self._headers["content-type"] = "application/json"
        self._headers["content-length"] = str(len(body))
        await self._send_whole(status, body)

    async def _send_pending_json(self, status: int, pending: PendingJson) -> None:
        async def body() -> AsyncIterator[bytes]:
            yield await pending.payload()

        self._headers["content-type"] = "application/json"
        self._headers["x-accel-buffering"] = "no"
        await self._send_stream(status, body(), filler=b"\n")

    async def _send_events(self, status: int, frames: AsyncIterator[bytes]) -> None:
        self._headers["content-type"] = "text/event-stream"
        self._headers["cache-control"] = "no-cache"
        self._headers["x-accel-buffering"] = "no"
        await self._send_stream(status, frames, filler=b": keep-alive\n\n")

    async def _send_download(
        self, status: int, download: Download, declared_type: str
    ) -> None:
        """Send all of a download, or what a read's conditions and range ask for."""
        self._headers = _cache_headers(download) | self._headers
        content, size = download.content, download.size
        if isinstance(content, bytes):
            size = len(content)
            content = io.BytesIO(content)
        try:
            conditions = None
            if self._is_read and status == 200:
                etag = self._headers.get("etag")
                conditions = Conditions(self._request, etag, download.modified_at)
                conditions.check_read()
                if conditions.is_current():
                    await self._send_whole(304)
                    return
            self._headers |= _content_headers(download, declared_type)
            chunks = content
            if size is not None and _is_seekable(content):
                part = self._choose_range(conditions, size) if conditions else None
                if part:
                    status, size = 206, len(part)
                chunks = _read_range(content, part or range(size))
            if size is not None:
                self._headers["content-length"] = str(size)
            if not isinstance(chunks, AsyncIterable):
                chunks = _in_threads(chunks)
            await self._send_stream(status, chunks)
        finally:
            await _close(content)

    def _choose_range(self, conditions: Conditions, size: int) -> range | None:
        """Set the headers for the part of a file that was asked for. None means all."""
        self._headers["accept-ranges"] = "bytes"
        part = conditions.wanted_bytes(size)
        if part:
            self._headers["content-range"] = f"bytes {part[0]}-{part[-1]}/{size}"
        elif part is not None:
            self.error_headers["content-range"] = f"bytes */{size}"
            raise InvalidRequestError(
                f"The range lies outside the file's {size} bytes.",
                code="uhpkit_range_not_satisfiable",
                status=416,
                param="Range",
            )
        return part

    async def _send_whole(self, status: int, body: bytes = b"") -> None:
        await self._start(status)
        await self._write(b"" if self._is_head else body, more=False)

    async def _send_stream(
        self, status: int, chunks: AsyncIterable[bytes], filler: bytes | None = None
    ) -> None:
        """Send chunks as they come, until they end or the client leaves.

        `filler` is sent whenever the stream has been open for another keep-alive period.
        Starlette's StreamingResponse cannot do that, and takes 1.6 times the CPU.
        """
        if self._is_head:
            await self._send_whole(status)
            return
        await self._start(status)

        async def copy() -> None:
            try:
                async for chunk in chunks:
                    await self._write(chunk)
            finally:
                await _close(chunks)

        async def notice_disconnect() -> None:
            while (await self._request.receive())["type"] != "http.disconnect":
                pass

        copying = asyncio.create_task(copy())
        tasks = (copying, asyncio.create_task(notice_disconnect()))
        timeout = self._keep_alive if filler else None
        try:
            while not any(task.done() for task in tasks):
                done, _ = await asyncio.wait(
                    tasks, timeout=timeout, return_when=asyncio.FIRST_COMPLETED
                )
                if filler and not done:
                    await self._write(filler)
            if copying.done():
                copying.result()
                await self._write(b"", more=False)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def _start(self, status: int) -> None:
        fields = [
            (b"uhp-version", self.version.encode()),
            (b"x-content-type-options", b"nosniff"),
        ]
        for name, value in self._headers.items():
            if not value.isprintable():
                raise ValueError(f"the {name} header holds a control character")
            fields.append((name.encode(), value.encode("latin-1")))
        self.has_started = True
        await self._send(
            {"type": "http.response.start", "status": status, "headers": fields}
        )

    async def _write(self, body: bytes, *, more: bool = True) -> None:
        await self._send(
            {"type": "http.response.body", "body": body, "more_body": more}
        )


async def _close(source: object) -> None:
    """Let go of what a download or a stream of events holds, read or not."""
    if hasattr(source, "aclose"):
        await source.aclose()
    elif hasattr(source, "close"):
        source.close()


async def _in_threads(chunks: Iterable[bytes]) -> AsyncIterator[bytes]:
    """Read a blocking iterable without blocking the loop.

    Once cancelled it waits for its thread, as a source in use cannot be closed.
    """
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


def _cache_headers(download: Download) -> dict[str, str]:
    headers = {}
    if download.etag:
        headers["etag"] = download.etag
    if download.modified_at is not None:
        headers["last-modified"] = formatdate(download.modified_at, usegmt=True)
    if headers:
        # Or a cache would guess how long its copy stays good, and outlive a deletion.
        headers["cache-control"] = "private, no-cache"
    return headers


def _content_headers(download: Download, declared_type: str) -> dict[str, str]:
    media_type = "application/octet-stream" if "*" in declared_type else declared_type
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


def _read_range(file: BinaryIO, part: range) -> Iterator[bytes]:
    """A part of a file, counted from its present position."""
    file.seek(part.start, io.SEEK_CUR)
    left = len(part)
    while chunk := file.read(min(left, _CHUNK_BYTES)):
        left -= len(chunk)
        yield chunk


async def _frames(
    events: AsyncIterable[Any], codec: JsonCodec, id_attribute: str | None
) -> AsyncIterator[bytes]:
    """Encode events as server-sent events, with one chunk for each batch."""
    try:
        async for event in events:
            if not isinstance(event, RecordedEvents):
                first_id = getattr(event, id_attribute, None) if id_attribute else None
                event = RecordedEvents([codec.dump(event)], first_id)
            if event.first_id is None:
                yield b"".join([b"data: %b\n\n" % each for each in event.payloads])
            else:
                numbered = enumerate(event.payloads, event.first_id)
                yield b"".join([b"id: %d\ndata: %b\n\n" % each for each in numbered])
    finally:
        await _close(events)
