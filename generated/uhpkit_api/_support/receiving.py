# uhpkit generated this receiving.py. Do not edit it.
"""Takes an answer off the connection: as a value, as events, as bytes or as an error."""

from collections.abc import AsyncGenerator, AsyncIterator, Generator, Iterator
from typing import Any, TypeVar

import httpx2

from . import disposition, exchange
from .api import ApiDescription, Operation
from .error_bodies import MAX_ERROR_BYTES, decode_error
from .failures import APIError
from .reply_forms import MAX_EVENT_BYTES, InvalidItemError, ResultKind, StreamReply

T = TypeVar("T")


class _ByteStreamBase:
    def __init__(self, response: httpx2.Response) -> None:
        self._response = response
        self.status: int = response.status_code
        self.media_type: str | None = response.headers.get("content-type")
        header = response.headers.get("content-disposition", "")
        self.filename = disposition.filename_in(header)
        """As the server gave it, so not yet safe to use as a path."""


class ByteStream(_ByteStreamBase):
    """A download: iterate over its chunks, or read it whole."""

    def __iter__(self) -> Iterator[bytes]:
        with exchange.translated_errors():
            yield from self._response.iter_bytes()

    def read(self) -> bytes:
        """Read what is left of the download."""
        return b"".join(self)


class AsyncByteStream(_ByteStreamBase):
    """A download: iterate over its chunks, or read it whole."""

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with exchange.translated_errors():
            async for chunk in self._response.aiter_bytes():
                yield chunk

    async def read(self) -> bytes:
        """Read what is left of the download."""
        return b"".join([chunk async for chunk in self])


def error_of(
    api: ApiDescription, operation: Operation[Any], response: httpx2.Response
) -> APIError:
    """Read the start of a refusal, and return its typed error."""
    content = bytearray()
    for chunk in ByteStream(response):
        content += chunk
        if len(content) >= MAX_ERROR_BYTES:
            break
    return decode_error(api, operation, response, bytes(content[:MAX_ERROR_BYTES]))


async def async_error_of(
    api: ApiDescription, operation: Operation[Any], response: httpx2.Response
) -> APIError:
    """Read the start of a refusal, and return its typed error."""
    content = bytearray()
    async for chunk in AsyncByteStream(response):
        content += chunk
        if len(content) >= MAX_ERROR_BYTES:
            break
    return decode_error(api, operation, response, bytes(content[:MAX_ERROR_BYTES]))


def result_of(operation: Operation[T], response: httpx2.Response) -> T:
    """Read a successful answer whole, and return its typed result."""
    _read_whole(operation, response)
    return exchange.decode_result(operation, response)


async def async_result_of(operation: Operation[T], response: httpx2.Response) -> T:
    """Read a successful answer whole, and return its typed result."""
    await _async_read_whole(operation, response)
    return exchange.decode_result(operation, response)


def check_kind(
    operation: Operation[Any], response: httpx2.Response, kind: ResultKind
) -> None:
    """Raise an error that holds an answer, unless it is the stream or download wanted."""
    if not exchange.find_reply(operation, response, kind):
        _read_whole(operation, response)
        raise exchange.unexpected_reply(operation, response)


async def async_check_kind(
    operation: Operation[Any], response: httpx2.Response, kind: ResultKind
) -> None:
    """Raise an error that holds an answer, unless it is the stream or download wanted."""
    if not exchange.find_reply(operation, response, kind):
        await _async_read_whole(operation, response)
        raise exchange.unexpected_reply(operation, response)


def _read_whole(operation: Operation[Any], response: httpx2.Response) -> None:
    if exchange.is_stream(operation, response):
        raise exchange.unexpected_reply(operation, response)
    with exchange.translated_errors():
        response.read()


async def _async_read_whole(
    operation: Operation[Any], response: httpx2.Response
) -> None:
    if exchange.is_stream(operation, response):
        raise exchange.unexpected_reply(operation, response)
    with exchange.translated_errors():
        await response.aread()


def events_of(
    operation: Operation[Any], response: httpx2.Response
) -> Generator[Any, None, None]:
    """Yield the typed items of a streamed answer as they arrive. A 204 has none."""
    reply = exchange.find_reply(operation, response, "stream")
    if not isinstance(reply, StreamReply):
        return
    decoder = reply.decoder(response.headers.get("uhp-version"))
    pieces = _event_source(response) if reply.is_event_stream else response.iter_bytes()
    try:
        with exchange.translated_errors():
            for piece in pieces:
                yield from decoder.feed(piece)
                del piece  # It and the next may each hold the whole output.
        yield from decoder.finish()
    except InvalidItemError as error:
        raise exchange.invalid_item(operation, error) from error.failure


async def async_events_of(
    operation: Operation[Any], response: httpx2.Response
) -> AsyncGenerator[Any, None]:
    """Yield the typed items of a streamed answer as they arrive. A 204 has none."""
    reply = exchange.find_reply(operation, response, "stream")
    if not isinstance(reply, StreamReply):
        return
    decoder = reply.decoder(response.headers.get("uhp-version"))
    is_events = reply.is_event_stream
    pieces = _event_source(response) if is_events else response.aiter_bytes()
    try:
        with exchange.translated_errors():
            async for piece in pieces:
                for item in decoder.feed(piece):
                    yield item
                del piece
        for item in decoder.finish():
            yield item
    except InvalidItemError as error:
        raise exchange.invalid_item(operation, error) from error.failure


def _event_source(response: httpx2.Response) -> httpx2.EventSource:
    response.encoding = "utf-8-sig"  # SSE is always UTF-8, and may start with a mark.
    return httpx2.EventSource(response, max_event_size=MAX_EVENT_BYTES)
