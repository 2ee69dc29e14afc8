# uhpkit generated this calling.py. Do not edit it.
"""The two clients, which differ only in how they send and wait."""

import asyncio
import threading
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from typing import Any, ClassVar, Generic, Self, TypeVar

import httpx2

from . import encoding, exchange, receiving
from .api import ApiDescription, Operation, Upload
from .credentials import Credentials, Secret
from .failures import ArgumentError
from .receiving import AsyncByteStream, ByteStream
from .reply_forms import ResultKind
from .serializing import Field

T = TypeVar("T")
Http = TypeVar("Http", httpx2.Client, httpx2.AsyncClient)

_CHUNK_BYTES = 256 * 1024
# A stream holds its connection for as long as its task runs. Under any cap, the request
# that would cancel a task could be left waiting for that task to end.
_LIMITS = httpx2.Limits(max_connections=None, max_keepalive_connections=20)


class ClientCore(Generic[Http]):
    """What both clients share: the address, the headers and the HTTP client."""

    _api: ClassVar[ApiDescription]
    _http_class: type[Http]

    def __init__(
        self,
        base_url: str,
        api_key: str | None = None,
        *,
        credentials: Mapping[str, Secret] | None = None,
        protocol_version: str | None = None,
        timeout: float | None = None,
        http_client: Http | None = None,
    ) -> None:
        """Make a client of the server at `base_url`.

        `api_key` is the API's token or key. Where it has several security schemes,
        `credentials` has a secret for each, by the scheme's name.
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
        self._headers: dict[str, str] = {}
        if protocol_version or self._api.negotiates_version:
            self._headers["UHP-Version"] = protocol_version or self._api.default_version
        self._credentials = Credentials(self._api, api_key, credentials or {})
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
        self, operation: Operation[Any], arguments: dict[str, Any], kind: ResultKind
    ) -> httpx2.Request:
        outgoing = encoding.encode(operation, arguments, stream=kind == "stream")
        self._credentials.add_to(outgoing, operation)
        headers = self._headers | {"Accept": operation.accept[kind]} | outgoing.headers
        encoding.check_headers(headers)
        content: Any = outgoing.content
        if isinstance(content, Upload):
            content = iter(partial(content.file.read, _CHUNK_BYTES), b"")
        request = self._open().build_request(
            outgoing.method,
            self._base_url + outgoing.path,
            headers=headers,
            files=outgoing.parts or None,
            content=content,
        )
        _add_fields(request, outgoing)
        return request

    def _follows_redirects(self, http: Http, operation: Operation[Any]) -> bool:
        is_wanted = http.follow_redirects and not operation.returns_redirects
        return is_wanted and self._credentials.may_follow_redirects


def _add_fields(request: httpx2.Request, outgoing: encoding.OutgoingRequest) -> None:
    """Add the query and the cookies as they are written, to any of the HTTP client's own."""
    if outgoing.query:
        query = _merged(request.url.query.decode(), "&", outgoing.query)
        try:
            request.url = request.url.copy_with(query=query.encode())
        except httpx2.InvalidURL:
            raise ArgumentError("the query is too long for a URL") from None
    if outgoing.cookies:
        own = request.headers.get("cookie", "")
        request.headers["Cookie"] = _merged(own, "; ", outgoing.cookies)


def _merged(text: str, separator: str, fields: list[Field]) -> str:
    """Add fields to a text of `name=value` pairs, in place of those of the same names."""
    added = [str(each) for each in fields]
    names = {each.partition("=")[0] for each in added}
    kept = [p for p in text.split(separator) if p and p.partition("=")[0] not in names]
    return separator.join(kept + added)


def _has_files(operation: Operation[Any], arguments: dict[str, Any]) -> bool:
    has_parts = any(each.shape.has_files for each in operation.parameters)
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
        self,
        operation: Operation[Any],
        arguments: dict[str, Any],
        kind: ResultKind = "call",
    ) -> Iterator[httpx2.Response]:
        request = self._build(operation, arguments, kind)
        http = self._open()
        follows = self._follows_redirects(http, operation)
        with exchange.translated_errors():
            response = http.send(request, stream=True, follow_redirects=follows)
        try:
            if not exchange.is_success(operation, response):
                raise receiving.error_of(self._api, operation, response)
            yield response
        finally:
            response.close()

    def _call(self, operation: Operation[T], /, **arguments: Any) -> T:
        with self._send(operation, arguments) as response:
            return receiving.result_of(operation, response)

    @contextmanager
    def _download(
        self, operation: Operation[Any], /, **arguments: Any
    ) -> Iterator[ByteStream]:
        with self._send(operation, arguments, "download") as response:
            receiving.check_kind(operation, response, "download")
            yield ByteStream(response)

    @contextmanager
    def _stream(
        self, operation: Operation[Any], /, **arguments: Any
    ) -> Iterator[Iterator[Any]]:
        with self._send(operation, arguments, "stream") as response:
            receiving.check_kind(operation, response, "stream")
            yield receiving.events_of(operation, response)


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
        self,
        operation: Operation[Any],
        arguments: dict[str, Any],
        kind: ResultKind = "call",
    ) -> AsyncIterator[httpx2.Response]:
        http = await self._opened()
        if _has_files(operation, arguments):
            # Building the request asks each file for its size.
            request = await asyncio.to_thread(self._build, operation, arguments, kind)
            assert isinstance(request.stream, httpx2.SyncByteStream)
            request.stream = _ReadInThreads(request.stream)
        else:
            request = self._build(operation, arguments, kind)
        follows = self._follows_redirects(http, operation)
        with exchange.translated_errors():
            response = await http.send(request, stream=True, follow_redirects=follows)
        try:
            if not exchange.is_success(operation, response):
                raise await receiving.async_error_of(self._api, operation, response)
            yield response
        finally:
            await response.aclose()

    async def _call(self, operation: Operation[T], /, **arguments: Any) -> T:
        async with self._send(operation, arguments) as response:
            return await receiving.async_result_of(operation, response)

    @asynccontextmanager
    async def _download(
        self, operation: Operation[Any], /, **arguments: Any
    ) -> AsyncIterator[AsyncByteStream]:
        async with self._send(operation, arguments, "download") as response:
            await receiving.async_check_kind(operation, response, "download")
            yield AsyncByteStream(response)

    @asynccontextmanager
    async def _stream(
        self, operation: Operation[Any], /, **arguments: Any
    ) -> AsyncIterator[AsyncIterator[Any]]:
        async with self._send(operation, arguments, "stream") as response:
            await receiving.async_check_kind(operation, response, "stream")
            yield receiving.async_events_of(operation, response)
