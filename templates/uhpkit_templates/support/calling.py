"""The two clients, which differ only in how they send and wait."""

import asyncio
import threading
from collections.abc import AsyncGenerator, AsyncIterator, Generator, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from typing import Any, ClassVar, Generic, Self, TypeVar

import httpx2

from . import disposition, encoding, exchange
from .api import ApiDescription, Operation, Upload
from .failures import ArgumentError

T = TypeVar("T")
Http = TypeVar("Http", httpx2.Client, httpx2.AsyncClient)

_CHUNK_BYTES = 256 * 1024
# A terminal event holds the whole response.
_EVENT_BYTES = 256 * 1024 * 1024
# A stream holds its connection for as long as its task runs. Under any cap, the request
# that would cancel a task could be left waiting for that task to end.
_LIMITS = httpx2.Limits(max_connections=None, max_keepalive_connections=20)


class _ByteStreamBase:
    def __init__(self, response: httpx2.Response) -> None:
        self._response = response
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


def _event_source(response: httpx2.Response) -> httpx2.EventSource:
    response.encoding = "utf-8-sig"  # SSE is always UTF-8, and may start with a mark.
    return httpx2.EventSource(response, max_event_size=_EVENT_BYTES)


def result_of(operation: Operation[T], response: httpx2.Response) -> T:
    """Read a successful answer whole, and return its typed result."""
    with exchange.translated_errors():
        response.read()
    return exchange.decode_result(operation, response)


async def async_result_of(operation: Operation[T], response: httpx2.Response) -> T:
    """Read a successful answer whole, and return its typed result."""
    with exchange.translated_errors():
        await response.aread()
    return exchange.decode_result(operation, response)


def events_of(
    operation: Operation[Any], response: httpx2.Response
) -> Generator[Any, None, None]:
    """Yield the typed events of a streamed answer as they arrive."""
    version = response.headers.get("uhp-version")
    with exchange.translated_errors():
        for message in _event_source(response):
            yield from exchange.decode_event(operation, message.data, version)
            del message  # It and the next may each hold the whole output.


async def async_events_of(
    operation: Operation[Any], response: httpx2.Response
) -> AsyncGenerator[Any, None]:
    """Yield the typed events of a streamed answer as they arrive."""
    version = response.headers.get("uhp-version")
    with exchange.translated_errors():
        async for message in _event_source(response):
            for event in exchange.decode_event(operation, message.data, version):
                yield event
            del message


class ClientCore(Generic[Http]):
    """What both clients share: the address, the headers and the HTTP client."""

    _api: ClassVar[ApiDescription]
    _http_class: type[Http]

    def __init__(
        self,
        base_url: str,
        api_key: str | None = None,
        *,
        protocol_version: str | None = None,
        timeout: float | None = None,
        http_client: Http | None = None,
    ) -> None:
        """Make a client of the server at `base_url`.

        `timeout` bounds each wait for bytes. By default only connecting is bounded.
        An `http_client` that you pass keeps its own timeout and its own cap on
        connections, and is yours to close.
        """
        try:
            url = httpx2.URL(base_url)
        except httpx2.InvalidURL as error:
            raise ArgumentError(f"base_url is not a URL: {error}") from None
        if url.scheme not in ("http", "https") or not url.host:
            raise ArgumentError("base_url must start with http:// or https://")
        self._base_url = base_url.rstrip("/")
        self._headers = {"UHP-Version": protocol_version or self._api.default_version}
        if api_key:
            self._headers["Authorization"] = f"Bearer {api_key}"
        self._owns_http = http_client is None
        self._timeout = httpx2.Timeout(timeout, connect=timeout or 10)
        self._http: Http | None = http_client
        self._is_closed = False
        self._opening = threading.Lock()

    def _open(self) -> Http:
        """The HTTP client. Making it blocks, as that reads the trusted certificates."""
        with self._opening:
            if self._is_closed:
                raise RuntimeError(
                    "Cannot send a request, as the client has been closed."
                )
            if self._http is None:
                self._http = self._http_class(timeout=self._timeout, limits=_LIMITS)
            return self._http

    def _release(self) -> Http | None:
        """Refuse further requests, and give the HTTP client if there is one to close."""
        if not self._owns_http:
            return None
        with self._opening:
            self._is_closed = True
            return self._http

    def _build(
        self, operation: Operation[Any], arguments: dict[str, Any], stream: bool
    ) -> httpx2.Request:
        outgoing = encoding.encode(operation, arguments, stream=stream)
        headers = self._headers | outgoing.headers
        encoding.check_headers(headers)
        content: Any = outgoing.content
        if isinstance(content, Upload):
            content = iter(partial(content.file.read, _CHUNK_BYTES), b"")
        return self._open().build_request(
            outgoing.method,
            self._base_url + outgoing.path,
            params=outgoing.query or None,
            headers=headers,
            files=outgoing.parts or None,
            content=content,
        )


def _has_files(operation: Operation[Any], arguments: dict[str, Any]) -> bool:
    has_parts = any(each.location == "file" for each in operation.parameters)
    return has_parts or isinstance(arguments.get("body"), Upload)


class _ReadInThreads(httpx2.AsyncByteStream):
    """A request body that comes from files, which httpx2 would read on the loop."""

    def __init__(self, body: httpx2.SyncByteStream) -> None:
        self._body = body

    async def __aiter__(self) -> AsyncIterator[bytes]:
        chunks = iter(self._body)
        while (chunk := await asyncio.to_thread(next, chunks, None)) is not None:
            yield chunk


class BaseClient(ClientCore[httpx2.Client]):
    """Sends the requests of the generated `Client`."""

    _http_class = httpx2.Client

    def close(self) -> None:
        """Close the connections, unless the HTTP client is the caller's."""
        http = self._release()
        if http:
            http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @contextmanager
    def _send(
        self, operation: Operation[Any], arguments: dict[str, Any], stream: bool = False
    ) -> Iterator[httpx2.Response]:
        request = self._build(operation, arguments, stream)
        with exchange.translated_errors():
            response = self._open().send(request, stream=True)
        try:
            if not response.is_success:
                with exchange.translated_errors():
                    response.read()
                raise exchange.decode_error(self._api, response)
            yield response
        finally:
            response.close()

    def _call(self, operation: Operation[T], /, **arguments: Any) -> T:
        with self._send(operation, arguments) as response:
            return result_of(operation, response)

    @contextmanager
    def _download(
        self, operation: Operation[Any], /, **arguments: Any
    ) -> Iterator[ByteStream]:
        with self._send(operation, arguments) as response:
            yield ByteStream(response)

    @contextmanager
    def _stream(
        self, operation: Operation[Any], /, **arguments: Any
    ) -> Iterator[Iterator[Any]]:
        with self._send(operation, arguments, stream=True) as response:
            yield events_of(operation, response)


class AsyncBaseClient(ClientCore[httpx2.AsyncClient]):
    """Sends the requests of the generated `AsyncClient`."""

    _http_class = httpx2.AsyncClient

    async def aclose(self) -> None:
        """Close the connections, unless the HTTP client is the caller's."""
        # Another thread may hold the lock, while it makes the HTTP client.
        http = self._release() if self._http else await asyncio.to_thread(self._release)
        if http:
            await http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    async def _opened(self) -> httpx2.AsyncClient:
        return self._http or await asyncio.to_thread(self._open)

    @asynccontextmanager
    async def _send(
        self, operation: Operation[Any], arguments: dict[str, Any], stream: bool = False
    ) -> AsyncIterator[httpx2.Response]:
        http = await self._opened()
        if _has_files(operation, arguments):
            # Building the request asks each file for its size.
            request = await asyncio.to_thread(self._build, operation, arguments, stream)
            assert isinstance(request.stream, httpx2.SyncByteStream)
            request.stream = _ReadInThreads(request.stream)
        else:
            request = self._build(operation, arguments, stream)
        with exchange.translated_errors():
            response = await http.send(request, stream=True)
        try:
            if not response.is_success:
                with exchange.translated_errors():
                    await response.aread()
                raise exchange.decode_error(self._api, response)
            yield response
        finally:
            await response.aclose()

    async def _call(self, operation: Operation[T], /, **arguments: Any) -> T:
        async with self._send(operation, arguments) as response:
            return await async_result_of(operation, response)

    @asynccontextmanager
    async def _download(
        self, operation: Operation[Any], /, **arguments: Any
    ) -> AsyncIterator[AsyncByteStream]:
        async with self._send(operation, arguments) as response:
            yield AsyncByteStream(response)

    @asynccontextmanager
    async def _stream(
        self, operation: Operation[Any], /, **arguments: Any
    ) -> AsyncIterator[AsyncIterator[Any]]:
        async with self._send(operation, arguments, stream=True) as response:
            yield async_events_of(operation, response)
