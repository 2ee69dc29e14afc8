"""Runs a server as a process."""

import logging
import socket
from collections.abc import Callable, Sequence

from uhpkit._harness_api.base import Base
from uhpkit._http.app import App
from uhpkit._http.authentication.names import DEFAULT_PRINCIPAL
from uhpkit._http.context import AppContext
from uhpkit._http.listener import CLOSING_SECONDS, HttpServer, listen
from uhpkit._http.pages.routing import console_url
from uhpkit._process import lifetime
from uhpkit._sandbox import availability
from uhpkit._settings import Limits, Settings
from uhpkit._store import tokens
from uhpkit._telemetry import logs
from uhpkit._util import descriptors
from uhpkit._util.requirements import require_posix

_log = logging.getLogger("uhpkit")

OnReady = Callable[[str, str | None, str | None], None]
"""Is told the server's URL, the first token if one was just made, and any console to name."""


def serve(bases: Sequence[Base], settings: Settings, on_ready: OnReady) -> None:
    """Serve until a signal comes, and then drain."""
    require_posix()
    wanted_connections = settings.max_connections
    settings = _within_file_limit(settings, descriptors.raise_limit())

    def announce(url: str, token: str | None) -> None:
        console = console_url(settings) if settings.pages else None
        # Scripts read the URL from the first line, and may take the rest for JSON.
        is_for_a_person = token or not logs.is_json(settings.log_format)
        on_ready(url, token, console if is_for_a_person else None)
        availability.warn_if_missing(settings)
        if settings.max_connections < wanted_connections:
            _log.warning(
                "the hard limit on open files lowers max_connections to %d",
                settings.max_connections,
            )
        if console and not is_for_a_person:
            logs.info("console", url=console)

    with listen(settings.host, settings.port) as listener:
        settings = settings.model_copy(update={"port": listener.getsockname()[1]})
        lifetime.run(_serve(AppContext(bases, settings), listener, announce), settings)


def _within_file_limit(settings: Settings, max_files: int) -> Settings:
    """Keep half of the files for tasks and the store, and some connections for others."""
    connections = min(settings.max_connections, max_files // 2)
    most_readers = max(connections * 3 // 4, 1)

    def readers(limits: Limits) -> dict[str, int]:
        return {"max_open_readers": min(limits.max_open_readers, most_readers)}

    principals = {
        name: limits.model_copy(update=readers(limits))
        for name, limits in settings.principals.items()
    }
    lowered = {"max_connections": connections, "principals": principals}
    return settings.model_copy(update=lowered | readers(settings))


async def _serve(
    context: AppContext,
    listener: socket.socket,
    announce: Callable[[str, str | None], None],
) -> None:
    settings = context.settings
    server = HttpServer(App(context), settings)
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
            token = await write(tokens.create_first, DEFAULT_PRINCIPAL)
        announce(settings.local_url, token)
        await server.serve([listener])
