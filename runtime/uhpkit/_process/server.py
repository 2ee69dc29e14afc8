"""Runs a server as a process."""

import socket
from collections.abc import Callable, Sequence

from uhpkit._harness_api.base import Base
from uhpkit._http.app import App
from uhpkit._http.authentication import DEFAULT_PRINCIPAL
from uhpkit._http.context import AppContext
from uhpkit._http.listener import CLOSING_SECONDS, HttpServer, listen
from uhpkit._process import lifetime
from uhpkit._sandbox import availability
from uhpkit._settings import Settings
from uhpkit._store import principals

OnReady = Callable[[str, str | None], None]
"""Is told the server's URL and, if one was just made, the first token."""


def serve(bases: Sequence[Base], settings: Settings, on_ready: OnReady) -> None:
    """Serve until a signal comes, and then drain."""
    with listen(settings.host, settings.port) as listener:
        settings = settings.model_copy(update={"port": listener.getsockname()[1]})
        lifetime.run(_serve(AppContext(bases, settings), listener, on_ready), settings)


async def _serve(
    context: AppContext, listener: socket.socket, on_ready: OnReady
) -> None:
    server, settings = HttpServer(App(context)), context.settings
    async with context.started() as components:

        async def stop(seconds: float) -> None:
            left = await components.drain(seconds)
            server.config.timeout_graceful_shutdown = max(int(left), CLOSING_SECONDS)
            server.force_exit = server.should_exit  # On a second signal.
            server.should_exit = True

        lifetime.operate(components.resources, stop)
        token = None
        if not settings.api_key:
            write = components.resources.database.write
            token = await write(principals.create_first_token, DEFAULT_PRINCIPAL)
        on_ready(settings.local_url, token)
        availability.warn_if_missing(
            settings
        )  # Scripts read the URL from the first line.
        await server.serve([listener])
