"""Reads a program's JSON messages, one on each line, at a bounded cost to the server."""

import asyncio
from collections.abc import AsyncIterator

from uhpkit._sandbox.processes import LineTooLong, read_line

# Parsing takes time and memory for each value, and cannot be interrupted.
_MAX_VALUES = 200_000
_PIECE_BYTES = 256 * 1024
_LINES_PER_TURN = 64


async def read(
    stream: asyncio.StreamReader, max_bytes: int
) -> AsyncIterator[bytearray]:
    """Yield each line. One with too many bytes or values raises `LineTooLong`."""
    count = 0
    while line := await read_line(stream, max_bytes):
        if len(line) > _MAX_VALUES:
            await _check_values(line)
        yield line
        count += 1
        # A full buffer holds many thousand short lines, and reading it never waits.
        if count % _LINES_PER_TURN == 0:
            await asyncio.sleep(0)


async def _check_values(line: bytearray) -> None:
    """Count the commas and brackets outside strings, and let other work run meanwhile."""
    count = quotes = 0
    open_escape = b""
    for start in range(0, len(line), _PIECE_BYTES):
        piece = open_escape + line[start : start + _PIECE_BYTES]
        piece = piece.replace(b"\\\\", b"").replace(b'\\"', b"")
        open_escape = b"\\" if piece.endswith(b"\\") else b""
        parts = piece.split(b'"')
        outside = b"".join(parts[quotes % 2 :: 2])
        quotes += len(parts) - 1
        count += sum(map(outside.count, b",[{"))
        if count > _MAX_VALUES:
            raise LineTooLong
        await asyncio.sleep(0)
