"""Accepts the connections of one task's or build's programs, within that task's bounds."""

import asyncio
import logging
import os
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import TypeAlias

import h11

from uhpkit._proxy.relaying import Stream

log = logging.getLogger("uhpkit")

MAX_CONNECTIONS = 64
IDLE_SECONDS = 15 * 60.0
_MAX_LOGGED = 50
_RETRY_SECONDS = 0.1
# Each connection takes two descriptors, and half of them all are left for callers.
_DESCRIPTORS_PER_CONNECTION = 4

Handler: TypeAlias = Callable[[Stream], Awaitable[None]]

_all_connections: set[asyncio.Task[None]] = set()


class TaskProxy:
    """What the programs of one task share: a number of connections, and room in the log."""

    def __init__(self) -> None:
        self._places = asyncio.Semaphore(MAX_CONNECTIONS)
        self._count = 0
        self._logged: set[str] = set()

    def log_refusal(self, message: str) -> None:
        """Log a refusal once, however often a program tries again."""
        if message not in self._logged and len(self._logged) < _MAX_LOGGED:
            self._logged.add(message)
            log.warning("The sandbox's proxy: %s", message)

    async def serve(self, listener: socket.socket, handler: Handler) -> None:
        """Serve a port until cancelled. Past the limit, connections wait their turn."""
        loop = asyncio.get_running_loop()
        connections: set[asyncio.Task[None]] = set()
        listener.setblocking(False)
        try:
            while True:
                try:
                    accepted, _ = await loop.sock_accept(listener)
                except OSError:  # Such as for want of descriptors.
                    await asyncio.sleep(_RETRY_SECONDS)
                    continue
                try:
                    await self._take_place()
                except asyncio.CancelledError:
                    accepted.close()
                    raise
                connection = asyncio.create_task(_converse(accepted, handler))
                for group in (connections, _all_connections):
                    group.add(connection)
                    connection.add_done_callback(group.discard)
                connection.add_done_callback(partial(self._leave_place, accepted))
        finally:
            for connection in connections:
                connection.cancel()

    async def _take_place(self) -> None:
        most = os.sysconf("SC_OPEN_MAX") // _DESCRIPTORS_PER_CONNECTION
        # A task's first connection never waits for other tasks.
        while self._count and len(_all_connections) >= most > 0:
            await asyncio.sleep(_RETRY_SECONDS)
        if self._places.locked():
            self.log_refusal(f"a task has {MAX_CONNECTIONS} connections, so more wait")
        await self._places.acquire()
        self._count += 1

    def _leave_place(self, accepted: socket.socket, _: object) -> None:
        accepted.close()  # In case it was cancelled before a transport took this over.
        self._count -= 1
        self._places.release()


async def _converse(accepted: socket.socket, handler: Handler) -> None:
    """Run a handler until it is done, either side breaks off, or both are long silent."""
    loop = asyncio.get_running_loop()
    with suppress(OSError, h11.ProtocolError):
        owned = socket.socket(fileno=accepted.detach())
        reader, writer = await asyncio.open_connection(sock=owned)
        writer.transport.set_write_buffer_limits(0)  # So that `drain` leaves nothing.
        try:
            async with asyncio.timeout(IDLE_SECONDS) as idle:

                def on_activity() -> None:
                    if not idle.expired():
                        idle.reschedule(loop.time() + IDLE_SECONDS)

                await handler(Stream(reader, writer, on_activity))
        finally:
            writer.transport.abort()
