"""The heavy loads of `bench_isolation.py`. Each asserts that it had its intended effect."""

import json
import socket
import sqlite3
import statistics
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

import httpx2

MEGABYTE = 1000 * 1000


class Server(httpx2.Client):
    """A running server, as the heavy principal calls it."""

    def __init__(self, port: int, token: str, pid: int, data: Path) -> None:
        self.url = f"http://127.0.0.1:{port}"
        headers = {"authorization": f"Bearer {token}"}
        super().__init__(base_url=self.url, headers=headers, timeout=600)
        self.port, self.token, self.pid, self.data = port, token, pid, data

    def wait_until_ready(self) -> None:
        """Return once the server answers."""
        for _ in range(600):
            with suppress(httpx2.TransportError):
                self.get("/readyz").raise_for_status()
                return
            time.sleep(0.05)
        raise TimeoutError("the server did not start")

    def run(self, prompt: object, **fields: object) -> Any:
        """Run a task, and return its response."""
        reply = self.post("/v1/responses", json={"input": prompt, **fields})
        return reply.raise_for_status().json()

    def read_all(self, path: str) -> int:
        """Read a reply without keeping it, and return its size."""
        with self.stream("GET", path) as reply:
            return sum(map(len, reply.raise_for_status().iter_raw()))

    def connect(self) -> socket.socket:
        """Open a bare connection."""
        return socket.create_connection(("127.0.0.1", self.port))

    def delete_session(self, response: Any) -> None:
        """Delete the session of a response."""
        session_id = response["metadata"]["session_id"]
        self.delete(f"/v1/sessions/{session_id}").raise_for_status()


def say(server: Server, size: int, pieces: int = 1) -> Any:
    """Run a task whose output is this large, and return its response."""
    response = server.run(f"say {size // pieces} {pieces}")
    assert response["status"] == "completed", response["status"]
    return response


def _send_list(server: Server, item: object, megabytes: int) -> int:
    encoded = json.dumps(item, separators=(",", ":")).encode()
    items = b",".join([encoded] * (megabytes * MEGABYTE // (len(encoded) + 1)))
    headers = {"content-type": "application/json"}
    body = b'{"input":[%b]}' % items
    return server.post("/v1/responses", content=body, headers=headers).status_code


def _invalid_items(server: Server, megabytes: int) -> None:
    assert _send_list(server, 1, megabytes) in (400, 413)


def _valid_items(server: Server, megabytes: int) -> None:
    message = {"role": "user", "content": "word " * 200}
    assert _send_list(server, message, megabytes) in (200, 413)


def _long_prompt(server: Server, megabytes: int) -> None:
    response = server.run("x" * (megabytes * MEGABYTE))
    assert server.read_all(f"/v1/responses/{response['id']}/input_items") > MEGABYTE
    server.run("say 1", previous_response_id=response["id"])
    server.delete_session(response)


def _output(server: Server, megabytes: int, pieces: int = 1) -> None:
    size = megabytes * MEGABYTE
    response = say(server, size, pieces)
    session = f"/v1/sessions/{response['metadata']['session_id']}"
    stored = f"/v1/responses/{response['id']}"
    for path in (stored, f"{stored}?stream=true", f"{session}/turns"):
        assert server.read_all(path) > size
    server.delete_session(response)


def _many_deltas(server: Server, megabytes: int) -> None:
    _output(server, megabytes, pieces=megabytes * 1000)


def _escaped_output(server: Server, megabytes: int) -> None:
    assert server.run(f"nul {megabytes * MEGABYTE}")["status"] != "in_progress"


def _program_output(server: Server, megabytes: int) -> None:
    assert server.run(f"print {megabytes * MEGABYTE}")["status"] != "in_progress"


def _deletion_under_a_reader(server: Server, megabytes: int) -> None:
    with closing(sqlite3.connect(server.data / "store.sqlite3")) as outside:
        outside.execute("BEGIN")
        outside.execute("SELECT count(*) FROM sessions").fetchone()
        server.delete_session(say(server, megabytes * MEGABYTE))
        time.sleep(2)


def _blocked_threads(server: Server, count: int) -> None:
    for _ in range(count):
        assert server.run("block 2", background=True)["status"] == "in_progress"
    time.sleep(2)


def _artifacts(server: Server, files: int, size: int) -> None:
    response = server.run(f"write {size} {files}")
    session = f"/v1/sessions/{response['metadata']['session_id']}"
    server.run("touch", previous_response_id=response["id"])
    assert len(server.get(f"{session}/files").json()["files"]) == files
    server.delete_session(response)


def _large_file(server: Server, megabytes: int) -> None:
    _artifacts(server, 1, megabytes * MEGABYTE)


def _many_files(server: Server, count: int) -> None:
    _artifacts(server, count, 100)


def _long_headers(server: Server, megabytes: int) -> None:
    with server.connect() as connection, suppress(ConnectionError):
        connection.sendall(b"GET /v1/uhp HTTP/1.1\r\nHost: bench\r\n")
        for _ in range(megabytes * 100):
            connection.sendall(b"X-Filler: %b\r\n" % (b"x" * 10_000))
        connection.sendall(b"\r\n")
        assert not connection.recv(12).endswith(b"200")


def _silent_connections(server: Server, count: int) -> None:
    with ExitStack() as connections:
        for _ in range(count):
            connections.enter_context(server.connect())
        say(server, 1)
        time.sleep(1)


def _stalled_feeds(server: Server, count: int) -> None:
    harness_id = say(server, 1)["metadata"]["harness_id"]
    request = (
        f"GET /v1/harnesses/{harness_id}/events HTTP/1.1\r\nHost: bench\r\n"
        f"Authorization: Bearer {server.token}\r\n\r\n"
    )
    with ExitStack() as connections:
        for _ in range(count):
            connection = connections.enter_context(server.connect())
            connection.sendall(request.encode())
            assert connection.recv(12).endswith(b"200")
        say(server, 10 * MEGABYTE, pieces=10_000)


def cost_of_late_turn(server: Server, turns: int) -> float:
    """Hold a long session, and return the time of its last turns over that around its tenth."""
    previous_id, seconds = say(server, 1)["id"], []
    for _ in range(turns):
        start = time.perf_counter()
        previous_id = server.run("say 2000", previous_response_id=previous_id)["id"]
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[-11:]) / statistics.median(seconds[4:15])


class Case(NamedTuple):
    """A load, and its usual size."""

    load: Callable[[Server, int], object]
    size: int
    unit: str


CASES = {
    "invalid-items": Case(_invalid_items, 3, "MB"),
    "valid-items": Case(_valid_items, 3, "MB"),
    "long-prompt": Case(_long_prompt, 3, "MB"),
    "output": Case(_output, 3, "MB"),
    "many-deltas": Case(_many_deltas, 3, "MB"),
    "escaped-output": Case(_escaped_output, 5, "MB"),
    "program-output": Case(_program_output, 50, "MB"),
    "outside-reader": Case(_deletion_under_a_reader, 3, "MB"),
    "blocked-threads": Case(_blocked_threads, 6, "tasks"),
    "large-file": Case(_large_file, 100, "MB"),
    "many-files": Case(_many_files, 1000, "files"),
    "long-headers": Case(_long_headers, 18, "MB"),
    "silent-connections": Case(_silent_connections, 110, "connections"),
    "stalled-feeds": Case(_stalled_feeds, 10, "readers"),
    "long-session": Case(cost_of_late_turn, 100, "turns"),
}
