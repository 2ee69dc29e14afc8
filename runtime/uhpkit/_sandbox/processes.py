"""Starts a program so that neither it nor its children can outlive us."""

import asyncio
import codecs
import os
import signal
import subprocess
from collections.abc import AsyncIterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import IO

from uhpkit._sandbox.limits import LimitExceeded
from uhpkit._util import descriptors

_CHUNK_BYTES = 64 * 1024
# The watchdog holds one end of a pipe, and kills the group that the program leads when
# the other end closes. The system closes that for us, however we die.
_WATCHDOG_SCRIPT = (
    '{ read -r _ <"/dev/fd/$0"; kill -s KILL -- "-$$"; } </dev/null >/dev/null 2>&1 &'
    ' exec "$@"'
)


class Process:
    """A running program, with a pipe to each of its standard streams."""

    def __init__(
        self,
        group: int,
        exit_status: asyncio.Future[int],
        stdin: asyncio.StreamWriter,
        stdout: asyncio.StreamReader,
        stderr: asyncio.StreamReader,
    ) -> None:
        self.stdin = stdin
        self.stdout = stdout
        self.stderr = stderr
        self._group = group
        self._exit_status = exit_status
        self._is_killed = False
        # What it leaves behind would keep its output open.
        exit_status.add_done_callback(lambda _: self.kill())

    async def wait(self) -> int:
        """Wait for it to exit, and return its status."""
        return await asyncio.shield(self._exit_status)

    def kill(self) -> None:
        """End it, with all that it started."""
        if not self._is_killed:  # Afterwards, the group's id could be another's.
            self._is_killed = True
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._group, signal.SIGKILL)


def _pipe_for_loop(pipe: IO[bytes]) -> IO[bytes]:
    """Return the pipe in a form that the running loop closes exactly once.

    uvloop closes a pipe's descriptor and then the pipe, by when another may have it.
    """
    if isinstance(asyncio.get_running_loop(), asyncio.BaseEventLoop):
        return pipe
    with pipe:
        return open(os.dup(pipe.fileno()), pipe.mode, 0, closefd=False)


async def _reader(pipe: IO[bytes], cleanup: ExitStack) -> asyncio.StreamReader:
    reader = asyncio.StreamReader()
    transport, _ = await asyncio.get_running_loop().connect_read_pipe(
        lambda: asyncio.StreamReaderProtocol(reader), _pipe_for_loop(pipe)
    )
    cleanup.callback(reader.feed_eof)
    cleanup.callback(transport.close)
    return reader


async def _writer(pipe: IO[bytes], cleanup: ExitStack) -> asyncio.StreamWriter:
    loop = asyncio.get_running_loop()
    transport, protocol = await loop.connect_write_pipe(
        lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader()),
        _pipe_for_loop(pipe),
    )

    @cleanup.callback
    def abort() -> None:
        if not transport.is_closing() or transport.get_write_buffer_size():
            transport.abort()

    return asyncio.StreamWriter(transport, protocol, None, loop)


@asynccontextmanager
async def start(
    command: Sequence[str], env: Mapping[str, str], cwd: Path, fds: Sequence[int] = ()
) -> AsyncIterator[Process]:
    """Start a program that inherits `fds`. Its process group ends with the block."""
    script = descriptors.with_original_limit(_WATCHDOG_SCRIPT)
    with ExitStack() as cleanup:
        read_end, write_end = os.pipe()
        cleanup.callback(os.close, write_end)
        try:
            # Not the loop's own subprocesses: uvloop leaks descriptors into those.
            child = subprocess.Popen(  # noqa: ASYNC220
                ["/bin/sh", "-c", script, str(read_end), *command],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=env,
                cwd=cwd,
                pass_fds=[read_end, *fds],
                # With no terminal, it cannot type into the operator's.
                start_new_session=True,
            )
        finally:
            os.close(read_end)
        waiter = ThreadPoolExecutor(1)
        exit_status = asyncio.wrap_future(waiter.submit(child.wait))
        waiter.shutdown(wait=False)
        assert child.stdin and child.stdout and child.stderr
        process = Process(
            child.pid,
            exit_status,
            await _writer(child.stdin, cleanup),
            await _reader(child.stdout, cleanup),
            await _reader(child.stderr, cleanup),
        )
        try:
            yield process
        finally:
            process.kill()
            await process.wait()


def send_input(process: Process, content: bytes) -> None:
    """Give a program all of its input, of which it need read none."""
    if not process.stdin.is_closing():
        process.stdin.write(content)
        process.stdin.close()


async def read_tail(stream: asyncio.StreamReader, size: int = 2000) -> str:
    """Read a stream to its end, and return the text of its last bytes."""
    kept = bytearray()
    while chunk := await stream.read(_CHUNK_BYTES):
        kept += chunk
        del kept[:-size]
    return kept.decode(errors="replace")


async def read_output(process: Process, max_bytes: int) -> tuple[str, str]:
    """Return the text of a program's two streams, or stop it once they pass `max_bytes`."""
    size = 0

    async def read(stream: asyncio.StreamReader) -> str:
        nonlocal size
        # In pieces, since decoding all of it at once would stall the loop.
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        pieces = []
        while chunk := await stream.read(_CHUNK_BYTES):
            size += len(chunk)
            if size > max_bytes:
                raise LimitExceeded("max_output_bytes")
            pieces.append(decoder.decode(chunk))
        return "".join([*pieces, decoder.decode(b"", final=True)])

    return await asyncio.gather(read(process.stdout), read(process.stderr))


class LineTooLong(Exception):
    """A program printed a line that is over its reader's limit."""


async def read_line(stream: asyncio.StreamReader, max_bytes: int) -> bytearray:
    """Read a line that may be longer than the stream's buffer, with its line break.

    At the end of the stream, it returns what is left, and after that nothing.
    """
    line = bytearray()
    is_whole = False
    while not is_whole:
        try:
            piece, is_whole = await stream.readuntil(), True
        except asyncio.LimitOverrunError as error:
            piece = await stream.readexactly(error.consumed)
        except asyncio.IncompleteReadError as error:
            piece, is_whole = error.partial, True
        if len(line) + len(piece) > max_bytes:
            raise LineTooLong
        line += piece
    return line
