"""What a server's process and a worker's share: logs, signals and the metrics port."""

import asyncio
import gc
import math
import signal
import sys
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

import anyio.to_thread

from uhpkit._http.listener import HttpServer, listen, new_event_loop
from uhpkit._http.probes import Probes
from uhpkit._settings import Settings
from uhpkit._tasks.execution import exits
from uhpkit._tasks.resources import Resources
from uhpkit._telemetry import logs
from uhpkit._util import threads

_METRICS_CONNECTIONS = 64


def run(main: Coroutine[Any, Any, None], settings: Settings) -> None:
    """Set up logging, and run a process's main coroutine."""
    logs.to_standard_error(settings.log_format, settings.log_level)
    # The loop and its threads wait for the interpreter lock after each system call.
    sys.setswitchinterval(0.0005)
    # Not asyncio.run: that would wait for ever for a harness that ignores cancellation.
    exits.run_despite_exits(new_event_loop(), _with_fair_threads(main))


async def _with_fair_threads(main: Coroutine[Any, Any, None]) -> None:
    """Keep one principal's blocked harnesses from taking the threads of another's."""
    asyncio.get_running_loop().set_default_executor(threads.executor_for_harnesses())
    # AnyIO, which runs pydantic-ai's tools, has no way to share out its 40 threads.
    anyio.to_thread.current_default_thread_limiter().total_tokens = math.inf
    await main


def operate(resources: Resources, stop: Callable[[float], Awaitable[None]]) -> None:
    """Serve the metrics port, and on a signal call `stop` with the seconds that it has."""
    settings = resources.settings

    async def drain(seconds: float) -> None:
        logs.info("draining", seconds=seconds)
        await stop(seconds)

    def on_signal() -> None:
        # A second signal stops the waiting.
        seconds = 0 if resources.is_draining else settings.drain_seconds
        resources.background.spawn(drain(seconds))

    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, on_signal)
    if settings.metrics_port is not None:
        listener = listen(settings.metrics_host, settings.metrics_port)
        probes = Probes(lambda: resources, settings.metrics_token, is_public=False)
        limits = settings.model_copy(update={"max_connections": _METRICS_CONNECTIONS})
        resources.background.spawn(HttpServer(probes, limits).serve([listener]))
        logs.info("serving metrics", port=listener.getsockname()[1])
    gc.freeze()  # What has been loaded by now lives until the end.
