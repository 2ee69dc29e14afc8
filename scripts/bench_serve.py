"""Compares `uhpkit serve` with a bare Starlette app that stores nothing. Linux only.

Usage: .venv/bin/python scripts/bench_serve.py
"""

import asyncio
import json
import os
import re
import resource
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from measure import BIN_DIR, report_target

CLIENTS, TASKS, EVENTS, STREAMS, STORED = 32, 6400, 50_000, 1000, 100_000
Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class ServerProcess:
    """A running server, with a minimal HTTP client and its figures from /proc."""

    def __init__(self, port: int, pid: int, data: Path = Path()) -> None:
        self.data = data
        self.port, self.pid, self._proc = port, pid, Path(f"/proc/{pid}")
        self.token = b"none"

    def resident_megabytes(self) -> float:
        """Return the memory that the server holds now."""
        pages = int((self._proc / "statm").read_text().split()[1])
        return pages * resource.getpagesize() / 1024**2

    async def measure_cpu(self, work: Awaitable[object]) -> float:
        """Return the CPU seconds that the server uses while `work` runs."""

        def used() -> float:
            fields = (self._proc / "stat").read_text().rpartition(")")[2].split()
            return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

        before = used()
        await work
        return used() - before

    async def connect(self) -> Connection:
        """Open a connection to the server."""
        return await asyncio.open_connection("127.0.0.1", self.port, limit=2**26)

    async def post(self, connection: Connection, body: object, path: str = "") -> bytes:
        """Post under /v1/responses, and return the reply's body unless it is a stream.

        The request is written by hand, as an HTTP library would be slower.
        """
        reader, writer = connection
        content = json.dumps(body).encode()
        writer.write(
            b"POST /v1/responses%b HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer %b\r\n"
            b"Content-Length: %d\r\n\r\n%b"
            % (path.encode(), self.token, len(content), content)
        )
        head = await reader.readuntil(b"\r\n\r\n")
        assert head.startswith(b"HTTP/1.1 200"), head
        length = re.search(rb"content-length: (\d+)", head)
        return await reader.readexactly(int(length[1])) if length else b""


@asynccontextmanager
async def start_server(
    name: str, program: Path | None = None
) -> AsyncIterator[ServerProcess]:
    """Start and warm up "uhpkit", or the bare app under "uvicorn".

    `program` is the command to use in place of the one that is installed here.
    """
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as data:
        arguments = {
            "uhpkit": ["serve", "bench_apps:agent", "--data-dir", data],
            "uvicorn": [
                "bench_apps:bare",
                "--log-level",
                "critical",
                "--no-access-log",
            ],
        }[name]
        process = await asyncio.create_subprocess_exec(
            program or BIN_DIR / name,
            *(*arguments, "--port", str(port)),
            cwd=Path(__file__).parent,
            env=os.environ | {"UHP_API_KEY": ""},
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        try:
            server = ServerProcess(port, process.pid, Path(data))
            if name == "uhpkit" and process.stdout:
                server.token = (await process.stdout.readline()).split(b"=")[-1].strip()
            for _ in range(200):
                with suppress(OSError):
                    (await server.connect())[1].close()
                    break
                await asyncio.sleep(0.05)
            await run_tasks(server, 10 * CLIENTS)
            yield server
        finally:
            process.kill()
            await process.wait()


async def run_tasks(server: ServerProcess, count: int) -> None:
    """Run `count` tasks of one delta each, from several clients at once."""

    async def client() -> None:
        connection = await server.connect()
        for _ in range(count // CLIENTS):
            answer = await server.post(connection, {"input": "1"})
            assert b'"completed"' in answer
        connection[1].close()

    await asyncio.gather(*(client() for _ in range(CLIENTS)))


async def cpu_per_task(server: ServerProcess) -> float:
    """Return the server's CPU microseconds for one short task."""
    return await server.measure_cpu(run_tasks(server, TASKS)) / TASKS * 1e6


async def cpu_per_event(server: ServerProcess) -> float:
    """Return the server's CPU microseconds for one event of a long stream."""

    async def burst() -> None:
        connection = await server.connect()
        await server.post(connection, {"input": str(EVENTS), "stream": True})
        stream = await connection[0].readuntil(b"\r\n0\r\n\r\n")
        assert stream.count(b"output_text.delta") == EVENTS
        connection[1].close()

    return await server.measure_cpu(burst()) / EVENTS * 1e6


async def open_idle_stream(server: ServerProcess) -> tuple[Connection, bytes]:
    """Start a task that never ends, and return its connection and first events."""
    connection = await server.connect()
    await server.post(connection, {"input": "hold", "stream": True})
    return connection, await connection[0].readuntil(b"output_text.delta")


async def memory_per_stream(server: ServerProcess) -> float:
    """Return the server's kilobytes for one open stream."""
    before = server.resident_megabytes()
    streams = [await open_idle_stream(server) for _ in range(STREAMS)]
    return (server.resident_megabytes() - before) / len(streams) * 1024


async def time_slowest_cancel(server: ServerProcess) -> float:
    """Cancel 50 running tasks, and return the milliseconds of the slowest."""
    connection, times = await server.connect(), []
    for _ in range(50):
        _stream, seen = await open_idle_stream(server)
        response_id = re.findall(r"resp_\w+", seen.decode())[0]
        start = time.perf_counter()
        answer = await server.post(connection, {}, f"/{response_id}/cancel")
        times.append((time.perf_counter() - start) * 1000)
        assert b'"cancelled"' in answer
    print(f"cancel: median {statistics.median(times):.1f} ms")
    return max(times)


async def compare(
    label: str, measure: Callable[[ServerProcess], Awaitable[float]], rounds: int
) -> float:
    """Measure uhpkit and the bare app in turn, and return the ratio of the medians."""
    async with start_server("uhpkit") as ours, start_server("uvicorn") as bare:
        pairs = [(await measure(ours), await measure(bare)) for _ in range(rounds)]
    our_cost, peer_cost = map(statistics.median, zip(*pairs, strict=True))
    print(f"{label}: uhpkit {our_cost:.1f}, bare {peer_cost:.1f}")
    return float(our_cost / peer_cost)


async def main() -> bool:
    """Run the benchmark, and return whether it met every target."""
    targets_met = [
        report_target("task ratio", await compare("CPU µs a task", cpu_per_task, 9), 4),
        report_target(
            "event ratio", await compare("CPU µs an event", cpu_per_event, 5), 1
        ),
        report_target(
            "stream ratio", await compare("kB a stream", memory_per_stream, 1), 2
        ),
    ]
    async with start_server("uhpkit") as full, start_server("uhpkit") as empty:
        targets_met.append(
            report_target("slowest cancel, ms", await time_slowest_cancel(empty), 50)
        )
        await run_tasks(full, STORED // 5)
        early = full.resident_megabytes()
        await run_tasks(full, STORED - STORED // 5)
        print(
            f"MB after {STORED // 5} and {STORED} tasks: {early:.0f}, {full.resident_megabytes():.0f}"
        )
        targets_met.append(
            report_target("memory growth", full.resident_megabytes() / early, 1.1)
        )
        ratios = [
            await cpu_per_task(full) / await cpu_per_task(empty) for _ in range(3)
        ]
        targets_met.append(
            report_target("full store against new", statistics.median(ratios), 1.2)
        )
    return all(targets_met)


if __name__ == "__main__":
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    sys.exit(not asyncio.run(main()))
