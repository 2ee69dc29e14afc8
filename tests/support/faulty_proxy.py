"""A TCP proxy on loopback that breaks each request in the way that a seed says.

A `Trial` numbers its client's requests in a header, and the proxy keeps no place of its
own, so a request meets the same fault however the others are scheduled.
"""

import asyncio
import json
import random
import re
import socket
import struct
import threading
from collections import Counter
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

KINDS = (
    "request cut",
    "answer cut",
    "answer reset",
    "stall",
    "5xx before",
    "5xx after",
    "429",
)
# Only a request that will stall is this impatient, so load cannot add faults.
_STALL_SECONDS = 0.2
_END_OF_HEAD = b"\r\n\r\n"


class Fault(NamedTuple):
    kind: str
    offset: int
    status: int


def faults_of(seed, lane):
    """Fewer in a row than a client with the default bounds puts up with."""
    rng = random.Random(f"{seed} {lane}")
    count = rng.choice([0, 0, 0, 0, 1, 2]) if lane == "discovery" else rng.randint(1, 5)
    return [
        Fault(
            rng.choice([*KINDS, "answer cut", "answer reset"]),
            rng.randrange(rng.choice([700, 3000, 6000])),
            rng.choice([500, 502, 503, 504]),
        )
        for _ in range(count)
    ]


def _fault(seed, lane, number):
    faults = faults_of(seed, lane)
    return faults[number] if number < len(faults) else Fault("none", 0, 0)


class Trial:
    """One run's side of the proxy. `mark` is a request hook for its HTTP client."""

    def __init__(self, seed):
        self.seed = seed
        self.keys = set()
        self._sent = Counter()

    def mark(self, request):
        lane = "tasks" if "/responses" in request.url.path else "discovery"
        number = self._sent[lane]
        self._sent[lane] += 1
        request.headers["x-trial"] = f"{self.seed} {lane} {number}"
        if request.method == "POST":
            self.keys.add(request.headers.get("idempotency-key"))
        if _fault(self.seed, lane, number).kind == "stall":
            timeout = request.extensions["timeout"]
            request.extensions["timeout"] = timeout | {"read": _STALL_SECONDS}

    async def async_mark(self, request):
        self.mark(request)


def _refusal(status, fault):
    error = {"type": "server_error", "code": "proxy_trouble", "message": "Not now."}
    headers = "connection: close\r\n"
    if status == 429:
        error |= {"type": "rate_limit_error", "code": "rate_limited"}
        headers += "retry-after: 0\r\n"
    body = json.dumps({"error": error}) if fault.offset % 2 else "<h1>Sorry</h1>"
    head = f"HTTP/1.1 {status} No\r\n{headers}content-length: {len(body)}"
    return head.encode() + _END_OF_HEAD + body.encode()


class Proxy:
    """`occurred` counts the faults that were met: an answer may end before its cut."""

    def __init__(self, server_port):
        self._server_port = server_port
        self._handlers = set()
        self.occurred = Counter()

    def accept(self, reader, writer):
        # asyncio lets go of a handler whose client has left, even in mid-flight.
        self._handlers.add(handler := asyncio.create_task(self._serve(reader, writer)))
        handler.add_done_callback(self._handlers.discard)

    async def _serve(self, reader, writer):
        with closing(writer), suppress(OSError, asyncio.IncompleteReadError):
            head = await reader.readuntil(_END_OF_HEAD)
            length = re.search(rb"(?i)content-length: (\d+)", head)
            body = await reader.readexactly(int(length[1]) if length else 0)
            seed, lane, number = re.search(r"x-trial: (.+)\r", head.decode())[1].split()
            fault = _fault(seed, lane, int(number))
            request = head.replace(b"keep-alive", b"close") + body
            if await self._pass_on(request, fault, reader, writer):
                self.occurred[lane, fault.kind] += 1

    async def _pass_on(self, request, fault, reader, writer):
        if fault.kind in ("429", "5xx before"):
            writer.write(_refusal(429 if fault.kind == "429" else fault.status, fault))
            return True
        answer, server = await asyncio.open_connection("127.0.0.1", self._server_port)
        with closing(server):
            if fault.kind == "request cut":
                server.write(request[: fault.offset % len(request)])
                return True
            server.write(request)
            if fault.kind == "5xx after":
                await answer.readuntil(_END_OF_HEAD)
                writer.write(_refusal(fault.status, fault))
                return True
            room = 2**62 if fault.kind == "none" else fault.offset
            while chunk := await answer.read(2**16):
                writer.write(chunk[:room])
                if (room := room - len(chunk)) < 0:
                    await self._break_off(fault, reader, writer)
                    return True
                await writer.drain()
        return False

    async def _break_off(self, fault, reader, writer):
        if fault.kind == "stall":
            await reader.read()  # Until the client hangs up.
        elif fault.kind == "answer reset":
            at_once = struct.pack("ii", 1, 0)
            connection = writer.get_extra_info("socket")
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, at_once)


@contextmanager
def proxying(server_url):
    proxy = Proxy(int(server_url.rpartition(":")[2]))
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    proxy.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    is_over = threading.Event()

    async def serve():
        async with await asyncio.start_server(
            proxy.accept, sock=listener, backlog=1024
        ):
            await asyncio.to_thread(is_over.wait)

    thread = threading.Thread(target=asyncio.run, args=(serve(),), daemon=True)
    thread.start()
    try:
        yield proxy
    finally:
        is_over.set()
        thread.join()
