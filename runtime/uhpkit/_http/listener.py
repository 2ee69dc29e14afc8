"""Serves an ASGI app on a socket, with uvicorn."""

import asyncio
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from uhpkit._http.connections import Connection, ConnectionTable
from uhpkit._settings import Settings
from uhpkit_api.errors import ArgumentError

CLOSING_SECONDS = 3
_TICKS_PER_SWEEP = 5  # uvicorn ticks ten times a second.


class HttpServer(uvicorn.Server):
    """Answers HTTP, and leaves the app's lifespan, logs and signals to its caller."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._connections = ConnectionTable(settings)
        protocol: Any = partial(Connection, self._connections)
        config = uvicorn.Config(
            app,
            interface="asgi3",
            http=protocol,
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=CLOSING_SECONDS,
        )
        super().__init__(config)

    async def on_tick(self, counter: int) -> bool:
        if counter % _TICKS_PER_SWEEP == 0:
            self._connections.sweep()
        return await super().on_tick(counter)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        # uvicorn would stop listening at once, but clients need us while tasks drain.
        yield


def listen(host: str, port: int) -> socket.socket:
    """Return a listening socket, so that a port in use is known before anything starts."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise ArgumentError(
            f"cannot listen on {host}:{port}: {error.strerror}"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def new_event_loop() -> asyncio.AbstractEventLoop:
    """Return the loop that uvicorn would choose: uvloop's, where that is installed."""
    make_loop = uvicorn.Config("", log_config=None).get_loop_factory()
    return (make_loop or asyncio.new_event_loop)()
