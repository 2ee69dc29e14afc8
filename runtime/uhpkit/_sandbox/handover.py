"""Gets the sockets that listen in a sandbox's own network, from `network_script.py`.

The server accepts connections on them itself, so nothing has to relay inside the sandbox.
"""

import asyncio
import os
import secrets
import socket
import struct
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from uhpkit._util.destinations import Destination

VARIABLE_PREFIX = "UHPKIT_FOR_PROGRAM_"
_SCRIPT = Path(__file__).with_name("network_script.py").read_text(encoding="utf-8")
_CREDENTIALS = struct.Struct("iII")


class Handover(NamedTuple):
    """The ports to open in a sandbox, and the descriptor over which it sends them."""

    descriptor: int
    ports: Sequence[Destination]

    def inner_prefix(self) -> list[str]:
        """Return the words that go before the program's command line."""
        ports = ",".join(f"{host}:{port}" for host, port in self.ports)
        return _script("listen", self.descriptor, ports)


def _script(action: str, descriptor: int, argument: str) -> list[str]:
    return [
        sys.executable,
        "-I",
        "-S",
        "-c",
        _SCRIPT,
        action,
        str(descriptor),
        argument,
    ]


async def receive(channel: socket.socket, count: int) -> list[socket.socket]:
    """Wait for a sandbox's listening sockets. There are none if it failed to start."""
    loop, is_readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(channel.fileno(), is_readable.set)
    try:
        await is_readable.wait()
    finally:
        loop.remove_reader(channel.fileno())
    _, descriptors, _, _ = socket.recv_fds(channel, 1, count)
    for descriptor in descriptors:
        os.set_inheritable(descriptor, False)
    return [socket.socket(fileno=each) for each in descriptors]


class Rendezvous:
    """Where a sandbox that someone else starts finds the server.

    It is an abstract socket, which belongs to the server's network and so is out of
    every sandbox's reach.
    """

    DESCRIPTOR = 9

    def __init__(self) -> None:
        self._name = f"uhpkit-{secrets.token_hex(16)}"
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(f"\0{self._name}")
        self._listener.listen()
        self._listener.setblocking(False)

    def outer_prefix(self) -> list[str]:
        """Return the words that go before bubblewrap's command line."""
        return _script("connect", self.DESCRIPTOR, self._name)

    async def accept(self) -> socket.socket:
        """Return the next connection from a process of our own user."""
        while True:
            channel, _ = await asyncio.get_running_loop().sock_accept(self._listener)
            peer = channel.getsockopt(
                socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size
            )
            if _CREDENTIALS.unpack(peer)[1] == os.geteuid():
                return channel
            channel.close()
            await asyncio.sleep(0)

    def close(self) -> None:
        """Stop listening."""
        self._listener.close()
