"""Runs a server or a worker as a process: its sockets, its logs and its signals."""

import asyncio
import gc
import signal
import socket
import sys
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from uhpkit._harness_api.base import Base
from uhpkit._http.app import App
from uhpkit._http.context import DEFAULT_PRINCIPAL, Context
from uhpkit._http.probes import Probes
from uhpkit._settings import Settings
from uhpkit._store import opening, principals
from uhpkit._store.folder import DataFolder
from uhpkit._tasks.execution.launcher import preparer
from uhpkit._tasks.resources import Resources
from uhpkit._telemetry import logs
from uhpkit_api.errors import ArgumentError

Ready = Callable[[str, str | None], None]
"""Is told the server's URL and, if one was just made, the first token."""

_CLOSING_SECONDS = 3


class HttpServer(uvicorn.Server):
    """Answers HTTP, and leaves the app's lifespan, logs and signals to its caller."""

    def __init__(self, app: ASGIApp) -> None:
        config = uvicorn.Config(
            app,
            interface="asgi3",
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=_CLOSING_SECONDS,
        )
        super().__init__(config)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        # uvicorn would stop listening at once, but clients need us while tasks drain.
        yield


def listen(host: str, port: int) -> socket.socket:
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
    """The loop that uvicorn would choose: uvloop's, where that is installed."""
    make_loop = uvicorn.Config("", log_config=None).get_loop_factory()
    return (make_loop or asyncio.new_event_loop)()


def _run(main: Coroutine[Any, Any, None], settings: Settings) -> None:
    logs.to_standard_error(settings.log_format, settings.log_level)
    if settings.database:
        # Its threads wait for the interpreter lock after each statement.
        sys.setswitchinterval(0.0005)
    # Not asyncio.run: that would wait for ever for a harness that ignores cancellation.
    new_event_loop().run_until_complete(main)


@asynccontextmanager
async def _operated(
    site: Resources, stop: Callable[[float], None]
) -> AsyncIterator[None]:
    """Serves the operator's port. A signal drains, and then calls `stop`."""
    settings, loop = site.settings, asyncio.get_running_loop()

    async def drain(seconds: float) -> None:
        logs.note("draining", seconds=seconds)
        stop(await site.drain(seconds))

    def on_signal() -> None:
        # A second signal stops the waiting.
        site.spawn(drain(0 if site.is_draining else settings.drain_seconds))

    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, on_signal)
    if settings.metrics_port is not None:
        listener = listen(settings.metrics_host, settings.metrics_port)
        probes = Probes(lambda: site, settings.metrics_token, is_public=False)
        site.spawn(HttpServer(probes).serve([listener]))
        logs.note("serving metrics", port=listener.getsockname()[1])
    gc.freeze()  # What has been loaded by now lives until the end.
    yield


def serve(bases: Sequence[Base], settings: Settings, ready: Ready) -> None:
    with listen(settings.host, settings.port) as listener:
        settings = settings.model_copy(update={"port": listener.getsockname()[1]})
        _run(_serve(Context(bases, settings), listener, ready), settings)


async def _serve(context: Context, listener: socket.socket, ready: Ready) -> None:
    server, settings = HttpServer(App(context)), context.settings

    def stop(seconds: float) -> None:
        server.config.timeout_graceful_shutdown = max(int(seconds), _CLOSING_SECONDS)
        server.force_exit, server.should_exit = server.should_exit, True

    async with context.opened(), _operated(engine := context.running.engine, stop):
        token = None
        if not settings.api_key:
            write = engine.database.write
            token = await write(principals.create_first_token, DEFAULT_PRINCIPAL)
        ready(settings.local_url, token)
        await server.serve([listener])


def work(bases: Sequence[Base], settings: Settings, ready: Callable[[], None]) -> None:
    if not settings.database:
        raise ArgumentError(
            "a worker needs --database; SQLite's server runs its own tasks"
        )
    _run(_work(bases, settings, settings.database, ready), settings)


async def _work(
    bases: Sequence[Base], settings: Settings, url: str, ready: Callable[[], None]
) -> None:
    prepare, is_drained = preparer(bases, settings), asyncio.Event()
    async with opening.postgres(url, is_patient=True) as database:
        from uhpkit._cluster.worker import Worker  # It needs the extra.

        worker = Worker(database, DataFolder(settings.data_dir), settings, prepare)
        try:
            async with _operated(worker, lambda _: is_drained.set()):
                await worker.start()
                ready()
                await is_drained.wait()
        finally:
            await worker.close()
