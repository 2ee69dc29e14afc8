"""Runs a server as a process: its socket, its first token and its signals."""

import asyncio
import gc
import signal
import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import uvicorn

from uhpkit._harness import Base
from uhpkit._server.app import App
from uhpkit._server.context import DEFAULT_PRINCIPAL, Context
from uhpkit._settings import Settings
from uhpkit._store import principals
from uhpkit_api.errors import ArgumentError

Ready = Callable[[str, str | None], None]
"""Is told the server's URL and, if one was just made, the first token."""


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        # uvicorn would stop listening at once, but clients need us while tasks drain.
        yield


def serve(bases: Sequence[Base], settings: Settings, ready: Ready) -> None:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server(
            (settings.host, settings.port), family=family, backlog=2048
        )
    except OSError as error:
        address = f"{settings.host}:{settings.port}"
        raise ArgumentError(f"cannot listen on {address}: {error.strerror}") from None
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        settings = settings.model_copy(update={"port": listener.getsockname()[1]})
        context = Context(bases, settings)
        config = uvicorn.Config(
            App(context),
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=3,
        )
        # Not asyncio.run: that would wait for ever for a harness that ignores cancellation.
        loop = (config.get_loop_factory() or asyncio.new_event_loop)()
        loop.run_until_complete(_serve(_Server(config), listener, context, ready))


async def _serve(
    server: _Server, listener: socket.socket, context: Context, ready: Ready
) -> None:
    settings, loop = context.settings, asyncio.get_running_loop()
    drains: list[asyncio.Task[None]] = []

    async def drain(seconds: float) -> None:
        await engine.drain(seconds)
        server.should_exit = True

    def on_signal() -> None:
        # A second signal stops the waiting.
        drains.append(loop.create_task(drain(0 if drains else settings.drain_seconds)))

    async with context.opened():
        engine = context.running.engine
        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, on_signal)
        token = None
        existing = await engine.database.read(principals.tokens)
        if not (settings.api_key or existing):
            token = await engine.database.write(
                principals.create_token, DEFAULT_PRINCIPAL
            )
        # Tasks make many short-lived objects and few cycles.
        gc.freeze()
        gc.set_threshold(20_000)
        ready(settings.local_url, token)
        await server.serve([listener])
