"""A TCP proxy on loopback that delays a server's answers, and counts round trips."""

import asyncio
import multiprocessing
import socket
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.sharedctypes import Synchronized
from typing import NamedTuple


class Proxy(NamedTuple):
    """A running proxy."""

    port: int
    round_trips: "Synchronized[int]"
    """How often a client has spoken after its server did."""


async def _serve(
    listener: socket.socket, target: tuple[str, int], seconds: float, proxy: Proxy
) -> None:
    loop = asyncio.get_running_loop()

    async def relay(client: asyncio.StreamReader, back: asyncio.StreamWriter) -> None:
        server, forward = await asyncio.open_connection(*target)
        is_answered = True
        delayed: deque[bytes] = deque()

        async def pass_answers() -> None:
            nonlocal is_answered
            while data := await server.read(2**20):
                is_answered = True
                delayed.append(data)
                loop.call_later(seconds, lambda: back.write(delayed.popleft()))
            loop.call_later(seconds, back.close)

        answering = asyncio.create_task(pass_answers())
        try:
            while data := await client.read(2**20):
                proxy.round_trips.value += is_answered
                is_answered = False
                forward.write(data)
        finally:
            answering.cancel()
            forward.close()

    # Without this, Nagle's algorithm would add a delay of its own.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    await (await asyncio.start_server(relay, sock=listener)).serve_forever()


@contextmanager
def delaying(target: tuple[str, int], seconds: float) -> Iterator[Proxy]:
    """Run a proxy to a server, in a process of its own."""
    context = multiprocessing.get_context("fork")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        proxy = Proxy(listener.getsockname()[1], context.Value("q", 0))
        process = context.Process(
            target=lambda: asyncio.run(_serve(listener, target, seconds, proxy))
        )
        process.start()
    try:
        yield proxy
    finally:
        process.kill()
        process.join()
