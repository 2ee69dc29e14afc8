"""Moves bytes, or one HTTP request and its response, between two connections."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import h11

MAX_HEAD_BYTES = 64 * 1024
_CHUNK_BYTES = 64 * 1024
_MAX_ERROR_BYTES = 1024 * 1024
_OF_ONE_HOP = frozenset(
    b"connection keep-alive te trailer upgrade host"
    b" proxy-connection proxy-authorization proxy-authenticate".split()
)

Headers: TypeAlias = list[tuple[bytes, bytes]]


class Stream(NamedTuple):
    """An open connection. `on_activity` is called whenever something arrives."""

    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    on_activity: Callable[[], None]

    async def read(self) -> bytes:
        """Return the next bytes, or none at the end."""
        chunk = await self.reader.read(_CHUNK_BYTES)
        self.on_activity()
        return chunk

    async def write(self, chunk: bytes) -> None:
        """Send bytes, and wait while the other side is slow to take them."""
        if self.writer.is_closing():  # uvloop would raise a RuntimeError.
            raise ConnectionResetError
        self.writer.write(chunk)
        await self.writer.drain()


class HttpPeer:
    """One side of an HTTP connection. `role` is ours: h11's CLIENT or SERVER."""

    def __init__(self, stream: Stream, role: type[h11.CLIENT | h11.SERVER]) -> None:
        self.stream = stream
        self.state = h11.Connection(role, max_incomplete_event_size=MAX_HEAD_BYTES)

    async def receive(self) -> object:
        """Return the next of h11's events."""
        await asyncio.sleep(0)  # One read may hold thousands of tiny chunks.
        while (event := self.state.next_event()) is h11.NEED_DATA:
            self.state.receive_data(await self.stream.read())
        return event

    async def send(self, *events: h11.Event) -> None:
        """Send some of h11's events."""
        await self.stream.write(b"".join(self.state.send(e) or b"" for e in events))


def passed_on(headers: Iterable[tuple[bytes, bytes]]) -> Headers:
    """Return a message's headers for its next hop, on which it is the only message."""
    kept = [(name, value) for name, value in headers if name not in _OF_ONE_HOP]
    # With both, the next server might see another end of the body than we do.
    if any(name == b"transfer-encoding" for name, _ in kept):
        kept = [(name, value) for name, value in kept if name != b"content-length"]
    return [*kept, (b"connection", b"close")]


async def tunnel(program: Stream, remote: Stream) -> None:
    """Copy bytes both ways, until both sides have no more."""
    await _run(asyncio.FIRST_EXCEPTION, _copy(program, remote), _copy(remote, program))


async def _copy(source: Stream, target: Stream) -> None:
    while chunk := await source.read():
        await target.write(chunk)
    if not target.writer.is_closing():
        target.writer.write_eof()


async def exchange(
    program: HttpPeer, remote: HttpPeer, request: h11.Request, secrets: Sequence[bytes]
) -> None:
    """Send a request with the program's body, and stream the response back.

    An error may quote the key that it refuses, so `secrets` are masked in one.
    """
    await remote.send(request)
    sending, answering = _send_body(program, remote), _answer(remote, program, secrets)
    await _run(asyncio.FIRST_COMPLETED, sending, answering)


async def _send_body(program: HttpPeer, remote: HttpPeer) -> None:
    """Pass the request's body on, and return once the program hangs up."""
    try:
        while isinstance(event := await program.receive(), h11.Data):
            await remote.send(event)
        await remote.send(h11.EndOfMessage())
    except ConnectionError:
        pass  # A server may answer, and close, before it has read the body.
    while await program.stream.read():
        pass


async def _answer(
    remote: HttpPeer, program: HttpPeer, secrets: Sequence[bytes]
) -> None:
    while isinstance(head := await remote.receive(), h11.InformationalResponse):
        if head.status_code == 100 and program.state.they_are_waiting_for_100_continue:
            await program.send(h11.InformationalResponse(status_code=100, headers=[]))
    if not isinstance(head, h11.Response):
        raise ConnectionResetError
    headers = [(name, _masked(value, secrets)) for name, value in head.headers]
    await program.send(
        h11.Response(
            status_code=head.status_code,
            reason=_masked(head.reason, secrets),
            headers=passed_on(headers),
        )
    )
    held = bytearray()
    while isinstance(event := await remote.receive(), h11.Data):
        if secrets and head.status_code >= 300:
            held += event.data
            if len(held) > _MAX_ERROR_BYTES:
                return
        else:
            await program.send(event)
    if held:
        await program.send(h11.Data(_masked(bytes(held), secrets)))
    await program.send(h11.EndOfMessage())


def _masked(content: bytes, secrets: Sequence[bytes]) -> bytes:
    """Hide secrets, and keep the length that a header may have announced."""
    for secret in secrets:
        content = content.replace(secret, b"*" * len(secret))
    return content


async def _run(until: str, *work: Coroutine[Any, Any, None]) -> None:
    """Run coroutines together until `asyncio.wait` returns, and raise what one raised."""
    tasks = [asyncio.create_task(each) for each in work]
    try:
        done, _ = await asyncio.wait(tasks, return_when=until)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in done:
        task.result()
