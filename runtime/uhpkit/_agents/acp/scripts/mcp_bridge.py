"""Joins its standard streams to the Unix socket that its argument names.

Every agent can start a stdio MCP server, and a socket is in reach with no network.
"""

import os
import socket
import sys
import threading
from contextlib import suppress

PIECE_BYTES = 64 * 1024


def send_input(server: socket.socket) -> None:
    """Pass standard input on to the server, until either ends."""
    with suppress(OSError):
        while piece := os.read(0, PIECE_BYTES):
            server.sendall(piece)
        server.shutdown(socket.SHUT_WR)


if __name__ == "__main__":
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(sys.argv[1])
        threading.Thread(target=send_input, args=[connection], daemon=True).start()
        while reply := connection.recv(PIECE_BYTES):
            sys.stdout.buffer.write(reply)
            sys.stdout.buffer.flush()
