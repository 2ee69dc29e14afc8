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

from measure import PROGRAMS, report

CLIENTS, TASKS, EVENTS, STREAMS, STORED = 32, 6400, 50_000, 1000, 100_000
Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class Server:
    def __init__(self, port: int, pid: int) -> None:
        self.port, self._proc = port, Path(f"/proc/{pid}")
        self.token = b"none"

    def megabytes(self) -> float:
        pages = int((self._proc / "statm").read_text().split()[1])
        return pages * resource.getpagesize() / 1024**2

    async def cpu_of(self, work: Awaitable[object]) -> float:
        def used() -> float:
            fields = (self._proc / "stat").read_text().rpartition(")")[2].split()
            return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

        before = used()
        await work
        return used() - before

    async def connect(self) -> Connection:
        return await asyncio.open_connection("127.0.0.1", self.port, limit=2**26)

    async def post(self, connection: Connection, body: object, path: str = "") -> bytes:
        """The answer's body, or nothing if that is a stream. A library would be slower."""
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
async def running(name: str) -> AsyncIterator[Server]:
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
            PROGRAMS / name,
            *(*arguments, "--port", str(port)),
            cwd=Path(__file__).parent,
            env=os.environ | {"UHP_API_KEY": ""},
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        try:
            server = Server(port, process.pid)
            if name == "uhpkit" and process.stdout:
                server.token = (await process.stdout.readline()).split(b"=")[-1].strip()
            for _ in range(200):
                with suppress(OSError):
                    (await server.connect())[1].close()
                    break
                await asyncio.sleep(0.05)
            await tasks(server, 10 * CLIENTS)
            yield server
        finally:
            process.kill()
            await process.wait()


async def tasks(server: Server, count: int) -> None:
    async def client() -> None:
        connection = await server.connect()
        for _ in range(count // CLIENTS):
            answer = await server.post(connection, {"input": "1"})
            assert b'"completed"' in answer
        connection[1].close()

    await asyncio.gather(*(client() for _ in range(CLIENTS)))


async def per_task(server: Server) -> float:
    return await server.cpu_of(tasks(server, TASKS)) / TASKS * 1e6


async def per_event(server: Server) -> float:
    async def burst() -> None:
        connection = await server.connect()
        await server.post(connection, {"input": str(EVENTS), "stream": True})
        stream = await connection[0].readuntil(b"\r\n0\r\n\r\n")
        assert stream.count(b"output_text.delta") == EVENTS
        connection[1].close()

    return await server.cpu_of(burst()) / EVENTS * 1e6


async def hold(server: Server) -> tuple[Connection, bytes]:
    connection = await server.connect()
    await server.post(connection, {"input": "hold", "stream": True})
    return connection, await connection[0].readuntil(b"output_text.delta")


async def per_stream(server: Server) -> float:
    before = server.megabytes()
    streams = [await hold(server) for _ in range(STREAMS)]
    return (server.megabytes() - before) / len(streams) * 1024


async def cancel_milliseconds(server: Server) -> float:
    connection, times = await server.connect(), []
    for _ in range(50):
        _stream, seen = await hold(server)
        response_id = re.findall(r"resp_\w+", seen.decode())[0]
        start = time.perf_counter()
        answer = await server.post(connection, {}, f"/{response_id}/cancel")
        times.append((time.perf_counter() - start) * 1000)
        assert b'"cancelled"' in answer
    print(f"cancel: median {statistics.median(times):.1f} ms")
    return max(times)


async def compare(
    label: str, measure: Callable[[Server], Awaitable[float]], rounds: int
) -> float:
    async with running("uhpkit") as ours, running("uvicorn") as bare:
        pairs = [(await measure(ours), await measure(bare)) for _ in range(rounds)]
    mine, theirs = map(statistics.median, zip(*pairs, strict=True))
    print(f"{label}: uhpkit {mine:.1f}, bare {theirs:.1f}")
    return float(mine / theirs)


async def main() -> bool:
    verdicts = [
        report("task ratio", await compare("CPU µs a task", per_task, 9), 4),
        report("event ratio", await compare("CPU µs an event", per_event, 5), 1),
        report("stream ratio", await compare("kB a stream", per_stream, 1), 2),
    ]
    async with running("uhpkit") as full, running("uhpkit") as empty:
        verdicts.append(
            report("slowest cancel, ms", await cancel_milliseconds(empty), 50)
        )
        await tasks(full, STORED // 5)
        early = full.megabytes()
        await tasks(full, STORED - STORED // 5)
        print(
            f"MB after {STORED // 5} and {STORED} tasks: {early:.0f}, {full.megabytes():.0f}"
        )
        verdicts.append(report("memory growth", full.megabytes() / early, 1.1))
        ratios = [await per_task(full) / await per_task(empty) for _ in range(3)]
        verdicts.append(
            report("full store against new", statistics.median(ratios), 1.2)
        )
    return all(verdicts)


if __name__ == "__main__":
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    sys.exit(not asyncio.run(main()))
