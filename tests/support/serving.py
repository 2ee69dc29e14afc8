"""Serves an ASGI app on a real loopback socket."""

import asyncio
import socket
import threading
import time
from contextlib import contextmanager, suppress

import uvicorn


def wait_for(condition, seconds=20):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.01)
    return value


class _Server(uvicorn.Server):
    """Hears at once that it should stop, where uvicorn looks ten times a second."""

    async def startup(self, sockets=None):
        self._loop, self._woken = asyncio.get_running_loop(), asyncio.Event()
        await super().startup(sockets)

    async def main_loop(self):
        while not await self.on_tick(0):
            with suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), 1)

    def stop(self):
        self.should_exit = True
        if self.started:
            with suppress(RuntimeError):  # Its loop has closed already.
                self._loop.call_soon_threadsafe(self._woken.set)


@contextmanager
def serving(app):
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1)
    server = _Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        wait_for(lambda: server.started or not thread.is_alive())
        assert server.started
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    finally:
        server.stop()
        thread.join()
