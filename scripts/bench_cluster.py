"""Compares two replicas and two workers on PostgreSQL with one server on SQLite.

Usage: .venv/bin/python scripts/bench_cluster.py postgresql://.../A_SPARE_DATABASE
"""

import asyncio
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psycopg
from bench_serve import Connection, Server, hold
from measure import PROGRAMS, report

KEY, ROUNDS, STREAMS, EVENTS = "bench", 100, 100, 500
_STAMP = re.compile(rb'"delta":"@(\d+)')


@contextmanager
def _process(*words: str) -> Iterator[Server]:
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(
            [PROGRAMS / "uhpkit", *words, "bench_apps:clock"],
            cwd=Path(__file__).parent,
            env=os.environ | {"UHP_API_KEY": KEY},
            stderr=log,
        )
        try:
            while not (greeting := os.pread(log.fileno(), 500, 0)).endswith(b"\n"):
                time.sleep(0.05)
            assert not greeting.startswith(b"error"), greeting
            port = re.search(rb"http://.+:(\d+)", greeting)
            server = Server(int(port[1]) if port else 0, process.pid)
            server.token = KEY.encode()
            yield server
        finally:
            process.terminate()
            process.wait()


async def _to_the_end(connection: Connection) -> None:
    await connection[0].readuntil(b"\r\n0\r\n\r\n")
    connection[1].close()


async def dispatch_and_cancel(one: Server, other: Server) -> tuple[float, float]:
    """Until the harness starts; and from a cancel until the first replica's stream ends."""
    dispatches, cancels, control = [], [], await other.connect()
    for _ in range(ROUNDS):
        start = time.time_ns()
        stream, seen = await hold(one)
        seen += await stream[0].readuntil(b"\n\n")
        dispatches.append((int(_STAMP.findall(seen)[0]) - start) / 1e6)
        path, start = re.findall(r"resp_\w+", seen.decode())[0], time.time_ns()
        assert b'"cancelled"' in await other.post(control, {}, f"/{path}/cancel")
        await _to_the_end(stream)
        cancels.append((time.time_ns() - start) / 1e6)
    return statistics.median(dispatches), statistics.median(cancels)


async def lags(servers: list[Server]) -> list[float]:
    found: list[float] = []

    async def read(server: Server, delay: float) -> None:
        await asyncio.sleep(delay)
        connection = await server.connect()
        await server.post(connection, {"input": str(EVENTS), "stream": True})
        while b"response.completed" not in (
            frame := await connection[0].readuntil(b"\n\n")
        ):
            found.extend((time.time_ns() - int(t)) / 1e6 for t in _STAMP.findall(frame))
        await _to_the_end(connection)

    await asyncio.gather(*(read(servers[n % 2], n * 0.0102) for n in range(STREAMS)))
    assert len(found) == STREAMS * EVENTS
    return found


async def tasks_a_second(servers: list[Server]) -> float:
    async def client(server: Server) -> None:
        connection = await server.connect()
        for _ in range(20):
            assert b'"completed"' in await server.post(connection, {"input": "0"})

    start = time.monotonic()
    await asyncio.gather(*map(client, servers * 16))
    return 32 * 20 / (time.monotonic() - start)


async def figures(label: str, servers: list[Server]) -> tuple[float, float, float]:
    dispatch, cancel = await dispatch_and_cancel(*servers)
    percentiles = statistics.quantiles(await lags(servers), n=100)
    print(
        f"{label}: dispatch {dispatch:.1f} ms, cancel {cancel:.1f} ms,"
        f" lag {percentiles[49]:.1f} ms (99th percentile {percentiles[98]:.0f}),"
        f" {await tasks_a_second(servers):.0f} tasks a second"
    )
    return dispatch, cancel, percentiles[49]


async def connections(url: str, servers: list[Server], streams: int) -> int:
    held = [await hold(servers[n % 2]) for n in range(streams)]
    async with await psycopg.AsyncConnection.connect(url) as observer:
        count = "SELECT 1 FROM pg_stat_activity WHERE application_name = 'uhpkit'"
        found = (await observer.execute(count)).rowcount
    print(f"{found} connections with {len(held)} open streams")
    return found


async def main(url: str, root: str) -> bool:
    with _process("serve", "--port=0", f"--data-dir={root}/solo") as solo:
        await figures("SQLite", [solo, solo])
    shared = (f"--database={url}", f"--data-dir={root}/shared", "--set=drain_seconds=0")
    with ExitStack() as stack:
        replicas = [
            stack.enter_context(_process("serve", "--port=0", *shared)) for _ in "ab"
        ]
        for _ in "ab":
            stack.enter_context(_process("worker", *shared))
        dispatch, cancel, lag = await figures("PostgreSQL", replicas)
        few, many = [await connections(url, replicas, count) for count in (2, 300)]
    return all(
        [
            report("dispatch, ms", dispatch, 50),
            report("cancel, ms", cancel, 250),
            report("event lag, ms", lag, 50),
            report("connections added by streams", many - few, 0),
        ]
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not asyncio.run(main(sys.argv[1], scratch)))
