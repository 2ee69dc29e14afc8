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
from bench_serve import Connection, ServerProcess, open_idle_stream
from measure import BIN_DIR, report_target

KEY, ROUNDS, STREAMS, EVENTS = "bench", 100, 100, 500
CLOCK = "bench_apps:clock"
_TIME_DELTA = re.compile(rb'"delta":"@(\d+)')


@contextmanager
def start_process(
    *words: str, program: Path = BIN_DIR / "uhpkit"
) -> Iterator[ServerProcess]:
    """Start a replica or a worker, and wait for its first line."""
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(
            [program, *words],
            cwd=Path(__file__).parent,
            env=os.environ | {"UHP_API_KEY": KEY},
            stderr=log,
        )
        try:
            while not (first_line := os.pread(log.fileno(), 500, 0)).endswith(b"\n"):
                time.sleep(0.05)
            assert not first_line.startswith(b"error"), first_line
            port = re.search(rb"http://.+:(\d+)", first_line)
            server = ServerProcess(int(port[1]) if port else 0, process.pid)
            server.token = KEY.encode()
            yield server
        finally:
            process.terminate()
            process.wait()


async def _read_to_end(connection: Connection) -> None:
    await connection[0].readuntil(b"\r\n0\r\n\r\n")
    connection[1].close()


async def time_dispatch_and_cancel(
    one: ServerProcess, other: ServerProcess
) -> tuple[float, float]:
    """Return the median milliseconds of a dispatch and of a cancellation.

    A dispatch lasts until the harness starts. A cancellation goes to `other`, and lasts
    until the stream from `one` ends.
    """
    dispatches, cancels, control = [], [], await other.connect()
    for _ in range(ROUNDS):
        start = time.time_ns()
        stream, seen = await open_idle_stream(one)
        seen += await stream[0].readuntil(b"\n\n")
        dispatches.append((int(_TIME_DELTA.findall(seen)[0]) - start) / 1e6)
        path, start = re.findall(r"resp_\w+", seen.decode())[0], time.time_ns()
        assert b'"cancelled"' in await other.post(control, {}, f"/{path}/cancel")
        await _read_to_end(stream)
        cancels.append((time.time_ns() - start) / 1e6)
    return statistics.median(dispatches), statistics.median(cancels)


async def measure_event_lags(servers: list[ServerProcess]) -> list[float]:
    """Return each event's milliseconds from harness to reader, with many streams open."""
    found: list[float] = []

    async def read(server: ServerProcess, delay: float) -> None:
        await asyncio.sleep(delay)
        connection = await server.connect()
        await server.post(connection, {"input": str(EVENTS), "stream": True})
        while b"response.completed" not in (
            frame := await connection[0].readuntil(b"\n\n")
        ):
            found.extend(
                (time.time_ns() - int(t)) / 1e6 for t in _TIME_DELTA.findall(frame)
            )
        await _read_to_end(connection)

    await asyncio.gather(*(read(servers[n % 2], n * 0.0102) for n in range(STREAMS)))
    assert len(found) == STREAMS * EVENTS
    return found


async def measure_deployment(
    label: str, servers: list[ServerProcess]
) -> tuple[float, float, float]:
    """Print all figures, and return the median dispatch, cancellation and event lag."""
    dispatch, cancel = await time_dispatch_and_cancel(*servers)
    percentiles = statistics.quantiles(await measure_event_lags(servers), n=100)
    print(
        f"{label}: dispatch {dispatch:.1f} ms, cancel {cancel:.1f} ms,"
        f" lag {percentiles[49]:.1f} ms (99th percentile {percentiles[98]:.0f})"
    )
    return dispatch, cancel, percentiles[49]


async def count_connections(
    url: str, servers: list[ServerProcess], streams: int
) -> int:
    """Open that many streams, and count our connections to the database."""
    held = [await open_idle_stream(servers[n % 2]) for n in range(streams)]
    async with await psycopg.AsyncConnection.connect(url) as observer:
        count = "SELECT 1 FROM pg_stat_activity WHERE application_name = 'uhpkit'"
        found = (await observer.execute(count)).rowcount
    print(f"{found} connections with {len(held)} open streams")
    return found


async def main(url: str, root: str) -> bool:
    """Run the benchmark, and return whether it met every target."""
    with start_process("serve", "--port=0", f"--data-dir={root}/solo", CLOCK) as single:
        await measure_deployment("SQLite", [single, single])
    shared = (
        CLOCK,
        f"--database={url}",
        f"--data-dir={root}/shared",
        "--set=drain_seconds=0",
    )
    with ExitStack() as stack:
        replicas = [
            stack.enter_context(start_process("serve", "--port=0", *shared))
            for _ in "ab"
        ]
        for _ in "ab":
            stack.enter_context(start_process("worker", *shared))
        dispatch, cancel, lag = await measure_deployment("PostgreSQL", replicas)
        few, many = [
            await count_connections(url, replicas, count) for count in (2, 300)
        ]
    return all(
        [
            report_target("dispatch, ms", dispatch, 50),
            report_target("cancel, ms", cancel, 250),
            report_target("event lag, ms", lag, 50),
            report_target("connections added by streams", many - few, 0),
        ]
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not asyncio.run(main(sys.argv[1], scratch)))
