"""Bounds what a connection can cost before, between and beside its requests.

A connection is *waiting* while the app has no request of it: it is new, is sending
headers, or is idle. It is *stalled* while a request waits for its client to send or
to read. Both kinds have a deadline, and both give way when the server is full.
"""

import asyncio
import re
import time
from collections import OrderedDict
from dataclasses import dataclass
from typing import Any

from uvicorn.protocols.http.httptools_impl import (
    STATUS_LINE,
    HttpToolsProtocol,
    RequestResponseCycle,
)

from uhpkit._settings import Settings
from uhpkit_api import errors
from uhpkit_api._support.refusals import error_reply

_MAX_PIPELINED = 64
# A body has moved on once this much more of it has come, so that a trickle is a stall.
_PROGRESS_BYTES = 1024
# After a read this large, other connections get a turn before the next one.
_LARGE_READ_BYTES = 64 * 1024
# Closing on unread data resets the connection, and the client might lose our refusal.
_LINGER_BYTES = 1024 * 1024
_LINGER_SECONDS = 2
_HAS_SMALL_BODY = re.compile(rb"\r\ncontent-length: [1-9]\d{0,4}\r\n")


@dataclass(slots=True)
class _Progress:
    """How far a connection had come when it was last seen to move."""

    seen_at: float
    received: int = 0
    unsent: int = 0


class ConnectionTable:
    """The connections to one port, and the order in which they give way."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._open: set[Connection] = set()
        self._waiting: OrderedDict[Connection, float] = OrderedDict()
        """Since when each has waited, with the longest first."""
        self._stalled: list[Connection] = []
        """As of the last sweep, with the longest stalled at the end."""

    def admit(self, connection: "Connection") -> bool:
        """Add a connection, in place of a silent one if need be, or return False."""
        if len(self._open) >= self.settings.max_connections and not self._shed():
            return False
        self._open.add(connection)
        return True

    def remove(self, connection: "Connection") -> None:
        """Forget a connection that is closed."""
        self._open.discard(connection)
        self._waiting.pop(connection, None)

    def mark_waiting(self, connection: "Connection") -> None:
        """Note that the app has no request of a connection."""
        self._waiting.setdefault(connection, time.monotonic())

    def mark_working(self, connection: "Connection") -> None:
        """Note that a connection has a request or a reply under way."""
        self._waiting.pop(connection, None)

    def sweep(self) -> None:
        """Close the connections that are past a deadline, and find the stalled ones."""
        now = time.monotonic()
        seconds = {each: each.check(now) for each in list(self._open)}
        stalled = (each for each in seconds if seconds[each])
        self._stalled = sorted(stalled, key=seconds.__getitem__)

    def _shed(self) -> bool:
        """Close the connection that has been silent the longest, if there is one."""
        now = time.monotonic()
        oldest, since = next(iter(self._waiting.items()), (None, now))
        while self._stalled:
            connection = self._stalled[-1]
            seconds = connection.check(now) if connection in self._open else 0
            if seconds:
                oldest = connection if now - seconds < since else oldest
                break
            self._stalled.pop()
        if oldest:
            oldest.abort()
        return oldest is not None


class _JoiningTransport:
    """Sends a small reply's headers with its body, which saves a system call.

    It stands in for a request's transport until the first thing has been sent.
    """

    def __init__(self, cycle: RequestResponseCycle) -> None:
        self._cycle = cycle
        self._transport = cycle.transport
        self._headers = b""

    def write(self, data: bytes) -> None:
        if not self._headers and _HAS_SMALL_BODY.search(data):
            self._headers = data
        else:
            self._cycle.transport = self._transport
            self._transport.write(self._headers + data)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)


class Connection(HttpToolsProtocol):
    """uvicorn's HTTP protocol, with limits. It sets no timer: its table sweeps."""

    def __init__(self, table: ConnectionTable, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._table = table
        self._settings = table.settings
        self._served: RequestResponseCycle | None = None
        """The request that the app has. `cycle` is the last that was pipelined."""
        self._deadline: float | None = None
        """When the next request's headers are due."""
        self._is_in_headers = False
        self._is_refused = False
        self._pending_bytes = 0
        """What has come since the last headers or piece of a body, and may be held."""
        self._received = 0
        self._progress = _Progress(time.monotonic())

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        if self._table.admit(self):
            self._deadline = time.monotonic() + self._settings.max_header_seconds
            self._table.mark_waiting(self)
            return
        busy = errors.ServerError(
            "The server has as many connections as it can take.",
            code="uhpkit_too_many_connections",
            status=503,
        )
        transport.write(_raw_reply(busy))
        transport.close()

    def connection_lost(self, exc: Exception | None) -> None:
        self._table.remove(self)
        self.cycle = self._served or self.cycle  # This is the one to tell.
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._received += len(data)
        if self._is_refused:
            self._pending_bytes += len(data)
            if self._pending_bytes > _LINGER_BYTES:
                self.abort()
            return
        self._parse(data)
        if len(data) >= _LARGE_READ_BYTES and not self.transport.is_closing():
            self._give_way()

    def _parse(self, data: bytes) -> None:
        """Feed the parser no more than it may hold, as it keeps a header until its end."""
        most, start = self._settings.max_header_bytes, 0
        while start < len(data):
            piece = data[start : start + most - self._pending_bytes]
            start += len(piece)
            self._pending_bytes += len(piece)
            super().data_received(piece)
            if self._is_refused or self.transport.is_closing():
                return
            if self._pending_bytes >= most:
                self._refuse_size()
                return
            if self.headers and len(self.headers) > self._settings.max_headers:
                self._refuse_count()
                return

    def _give_way(self) -> None:
        """Read no more until the loop's next turn. uvloop would read 8 MB in a row."""

        def resume() -> None:
            if not (self.flow.read_paused or self.transport.is_closing()):
                self.transport.resume_reading()

        self.transport.pause_reading()
        self.loop.call_soon(resume)

    def on_message_begin(self) -> None:
        if len(self.pipeline) >= _MAX_PIPELINED:
            self.abort()
            raise ConnectionAbortedError  # It stops the parser.
        self._is_in_headers = True
        if self._served is None:
            self._deadline = time.monotonic() + self._settings.max_header_seconds
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        if len(self.headers) > self._settings.max_headers:
            self._refuse_count()
            raise ConnectionAbortedError
        self._is_in_headers = False
        self._pending_bytes = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._pending_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._pending_bytes = 0
        if self._served is None:  # It was answered early, and is only now idle.
            self._deadline = time.monotonic() + self._settings.max_idle_seconds
        super().on_message_complete()

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        self._served, self._deadline = cycle, None
        self._progress.seen_at = time.monotonic()
        self._table.mark_working(self)
        if cycle.scope["method"] == "POST":
            cycle.transport = _JoiningTransport(cycle)  # type: ignore[assignment]
        super()._start_asgi_task(cycle, app)

    def on_response_complete(self) -> None:
        self._served = None
        if self.pipeline:
            super().on_response_complete()
        elif not self.transport.is_closing():
            # uvicorn would do this too, and also set a timer, where we have the sweep.
            self.flow.resume_reading()
            if not self.transport.get_write_buffer_size():
                self._table.mark_waiting(self)

    def resume_writing(self) -> None:
        self._progress.seen_at = time.monotonic()
        super().resume_writing()

    def send_400_response(self, msg: str) -> None:
        if not (self._is_refused or self.transport.is_closing()):
            super().send_400_response(msg)

    def abort(self) -> None:
        """Close at once, with whatever is unsent."""
        self._table.remove(self)
        self.transport.abort()

    def check(self, now: float) -> float:
        """Close the connection if it is overdue. Return for how long it has stalled."""
        unsent = self.transport.get_write_buffer_size()
        if unsent or self._served:
            seconds = self._stalled_seconds(now, unsent)
            if seconds > self._settings.max_stall_seconds:
                self.abort()
            return seconds
        self._table.mark_waiting(self)  # The last of a reply may have gone only now.
        if self._deadline is None:
            self._deadline = now + self._settings.max_idle_seconds
        elif now > self._deadline and self._is_in_headers and not self._is_refused:
            message = "The request's headers took too long to arrive."
            self._refuse(408, "uhpkit_request_timeout", message)
        elif now > self._deadline:
            self.abort()
        return 0

    def _stalled_seconds(self, now: float, unsent: int) -> float:
        last, request = self._progress, self._served
        if unsent:
            has_moved = unsent != last.unsent
        elif request and request.more_body and not request.waiting_for_100_continue:
            has_come = self._received - last.received >= _PROGRESS_BYTES
            has_moved = has_come or self.flow.read_paused
        else:
            has_moved = True  # It is the client that waits.
        if has_moved:
            last.seen_at, last.received, last.unsent = now, self._received, unsent
        return now - last.seen_at

    def _refuse_size(self) -> None:
        most = self._settings.max_header_bytes
        if self._is_in_headers and len(self.url) > most // 2:
            status, subject = 414, "The URL is"
        else:
            status, subject = 431, "The headers are"
        message = f"{subject} too long for the limit of {most} bytes."
        self._refuse(status, "uhpkit_headers_too_large", message)

    def _refuse_count(self) -> None:
        message = f"The request has more than {self._settings.max_headers} headers."
        self._refuse(431, "uhpkit_headers_too_large", message)

    def _refuse(self, status: int, code: str, message: str) -> None:
        """Answer a request that the app will never see, and end the connection."""
        self._is_refused, self._pending_bytes = True, 0
        if self._served:  # Its reply would be cut by ours.
            self.abort()
            return
        error = errors.InvalidRequestError(message, code=code, status=status)
        self.transport.write(_raw_reply(error))
        self.transport.write_eof()
        self._deadline = time.monotonic() + _LINGER_SECONDS


def _raw_reply(error: errors.APIError) -> bytes:
    """An HTTP reply that holds the error envelope."""
    headers, body = error_reply(error)
    headers |= {"content-length": str(len(body)), "connection": "close"}
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return b"".join([STATUS_LINE[error.status], lines.encode(), b"\r\n", body])
