# uhpkit generated this replying.py. Do not edit it.
"""Writes an operation's result, or its refusal, as an HTTP answer."""

import asyncio
import io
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
from string import punctuation
from typing import Any, BinaryIO, TypeAlias, TypeGuard
from urllib.parse import quote

from starlette.requests import Request
from starlette.types import Send

from . import disposition, negotiation
from .api import Operation
from .conditions import Conditions
from .failures import APIError, InvalidRequestError
from .refusals import ErrorBody, error_reply
from .reply_forms import (
    JSON,
    BytesReply,
    EmptyReply,
    JsonReply,
    Redirect,
    RedirectReply,
    Reply,
    StreamReply,
    with_status,
)
from .threads import run_on_thread
from .versioning import version_header

_CHUNK_BYTES = 256 * 1024

_Chunk: TypeAlias = bytes | AsyncIterable[bytes]
"""Part of a stream, in one write or in several with no filler between them."""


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


@dataclass(frozen=True, slots=True, kw_only=True)
class ChunkedEvent(RecordedEvents):
    """One recorded event that is too large to hold, and is sent as its chunks come."""

    payloads: Sequence[bytes] = ()
    chunks: AsyncIterable[bytes]


@dataclass(frozen=True, slots=True, kw_only=True)
class ChunkedJson(RecordedJson):
    """Recorded JSON that is too large to hold, and is sent as its chunks come."""

    payload: bytes = b""
    chunks: AsyncIterable[bytes]
    size: int | None = None


@dataclass(frozen=True, slots=True)
class PendingJson:
    """JSON that is still to come. The headers go now, and blank lines while it takes."""

    payload: Callable[[], Awaitable[RecordedJson]]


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
        self.operation: Operation[Any] | None = None
        """Once it is known, so that an error can have the body which it declares."""
        self.has_started = False

    async def send_error(
        self, error: APIError, error_body: ErrorBody | None = None
    ) -> None:
        """Refuse the request. If the body cannot be written, raise and send nothing."""
        declared = self.operation.errors if self.operation else ()
        headers, body = error_reply(error, declared, error_body)
        self._headers = headers | self.error_headers
        await self._send_json(error.status, body, headers["content-type"])

    async def send_result(
        self,
        operation: Operation[Any],
        result: object,
        status: int | None,
        headers: Mapping[str, str],
    ) -> None:
        """Send a result as the first of the operation's replies that can hold it."""
        self._headers = {name.lower(): value for name, value in headers.items()}
        replies: Sequence[Reply] = operation.replies
        if status:
            replies = with_status(replies, status)
        if operation.is_negotiated:
            replies = negotiation.by_preference(
                replies, self._request.headers.get("accept", "")
            )
            self._headers.setdefault("vary", "Accept")
        failure = None
        for reply in replies:
            try:
                await self._send_if_it_fits(
                    operation,
                    reply,
                    status or negotiation.status_of(operation, reply),
                    result,
                )
            except ValueError as error:
                if self.has_started:
                    raise
                failure = error  # A later reply's schema may allow the result.
            if self.has_started:
                return
        raise failure or TypeError(
            f"{operation.id} declares no reply like {type(result)}"
        )

    async def _send_if_it_fits(
        self, operation: Operation[Any], reply: Reply, status: int, result: object
    ) -> None:
        match result:
            case ChunkedJson() if isinstance(reply, JsonReply):
                self._headers["content-type"] = reply.media_type
                if result.size is not None:
                    self._headers["content-length"] = str(result.size)
                await self._send_stream(status, result.chunks)
            case RecordedJson() if isinstance(reply, JsonReply):
                await self._send_json_result(status, result.payload, reply.media_type)
            case PendingJson() if isinstance(reply, JsonReply):
                await self._send_pending_json(status, result)
            case Download() if isinstance(reply, BytesReply):
                media_type = negotiation.download_type(operation, reply)
                await self._send_download(status, result, media_type)
            case AsyncIterable() if isinstance(reply, StreamReply):
                await self.send_events(status, result, reply, operation.event_id)
            case Redirect() if isinstance(reply, RedirectReply):
                self._headers["location"] = quote(result.location, safe=punctuation)
                await self._send_whole(status)
            case (
                RecordedJson()
                | PendingJson()
                | Download()
                | AsyncIterable()
                | Redirect()
            ):
                return
            case _ if isinstance(reply, JsonReply):
                body = reply.codec.dump(result)
                await self._send_json_result(status, body, reply.media_type)
            case None if isinstance(reply, EmptyReply):
                await self._send_whole(status)

    async def _send_json_result(
        self, status: int, body: bytes, media_type: str
    ) -> None:
        if self._is_read and "etag" in self._headers:
            conditions = Conditions(self._request, self._headers["etag"])
            conditions.check_read()
            if conditions.is_current():
                await self._send_whole(304)
                return
        await self._send_json(status, body, media_type)

    async def _send_json(self, status: int, body: bytes, media_type: str) -> None:
        self._headers["content-type"] = media_type
        self._headers["content-length"] = str(len(body))
        await self._send_whole(status, body)

    async def _send_pending_json(self, status: int, pending: PendingJson) -> None:
        async def body() -> AsyncIterator[_Chunk]:
            result = await pending.payload()
            yield result.chunks if isinstance(result, ChunkedJson) else result.payload

        self._headers["content-type"] = JSON
        self._headers["x-accel-buffering"] = "no"
        await self._send_stream(status, body(), filler=b"\n")

    async def send_events(
        self,
        status: int,
        events: AsyncIterable[Any],
        reply: StreamReply,
        id_attribute: str | None,
    ) -> None:
        """Send the items of a stream as they come, and then close their source."""
        self._headers["content-type"] = reply.media_type
        self._headers["cache-control"] = "no-cache"
        self._headers["x-accel-buffering"] = "no"
        # JSON Lines has no comments, and allows no empty line.
        filler = b": keep-alive\n\n" if reply.is_event_stream else None
        await self._send_stream(status, _frames(events, reply, id_attribute), filler)
        if self._is_head:
            await _close(events)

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
        self, status: int, chunks: AsyncIterable[_Chunk], filler: bytes | None = None
    ) -> None:
        """Send chunks as they come, until they end or the client leaves.

        `filler` is sent whenever the stream has been open for another keep-alive period.
        Starlette's StreamingResponse cannot do that, and takes 1.6 times the CPU.
        """
        if self._is_head:
            await self._send_whole(status)
            return
        await self._start(status)
        writing = asyncio.Lock()

        async def copy() -> None:
            try:
                async for chunk in chunks:
                    if isinstance(chunk, bytes) or not isinstance(chunk, AsyncIterable):
                        await self._write(chunk)
                        continue
                    async with writing:
                        async for part in chunk:
                            await self._write(part)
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
                if filler and not done and not writing.locked():
                    async with writing:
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
            (b"uhp-version", version_header(self.version).encode()),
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
    """Read a blocking iterable without blocking the loop."""
    read = partial(next, iter(chunks), None)
    while (chunk := await run_on_thread(read)) is not None:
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
    events: AsyncIterable[Any], reply: StreamReply, id_attribute: str | None
) -> AsyncIterator[_Chunk]:
    """Encode the items of a stream, with one chunk for each batch."""
    try:
        async for event in events:
            if isinstance(event, ChunkedEvent):
                yield _framed_chunks(event, reply)
            elif isinstance(event, RecordedEvents):
                yield reply.frame(event.payloads, event.first_id)
            else:
                yield reply.encode(event, _event_id(event, id_attribute))
    finally:
        await _close(events)


async def _framed_chunks(
    event: ChunkedEvent, reply: StreamReply
) -> AsyncIterator[bytes]:
    before, after = reply.frame([b"\0"], event.first_id).split(b"\0")
    yield before
    async for chunk in event.chunks:
        yield chunk
    yield after


def _event_id(event: object, attribute: str | None) -> Any:
    if attribute is None:
        return None
    if isinstance(event, dict):
        return event.get(attribute)
    return getattr(event, attribute, None)
