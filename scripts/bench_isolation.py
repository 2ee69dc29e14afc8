"""Shows what one principal's heavy use costs another. Linux only.

Each case runs at its usual size and at ten times that, on a new server whose memory is
capped, while a second principal sends trivial tasks.

Usage: .venv/bin/python scripts/bench_isolation.py [CASE ...]
"""

import multiprocessing
import os
import re
import resource
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from pathlib import Path

import httpx2
from bench_loads import CASES, MEGABYTE, Case, Server, cost_of_late_turn, say
from measure import BIN_DIR, report_target

MEMORY_CAP = 1536 * MEGABYTE
MAX_WAIT_MS = 250
OUTPUT_MEGABYTES = 30


def _cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


@contextmanager
def start_server() -> Iterator[tuple[Server, str]]:
    """Start a capped server, and yield it with a second principal's token."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as data:
        uhpkit, folder = BIN_DIR / "uhpkit", ("--data-dir", data)
        token = subprocess.check_output([uhpkit, "token", "create", "other", *folder])
        process = subprocess.Popen(
            [uhpkit, "serve", "bench_heavy:HEAVY", "--port", str(port), *folder],
            cwd=Path(__file__).parent,
            env=os.environ | {"UHP_API_KEY": "heavy"},
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            preexec_fn=_cap_memory,  # noqa: PLW1509  # No thread runs here.
        )
        try:
            with Server(port, "heavy", process.pid, Path(data)) as server:
                server.wait_until_ready()
                yield server, token.decode().strip()
        finally:
            process.kill()
            process.wait()


def send_trivial_tasks(url: str, token: str, pipe: Connection) -> None:
    """Start and continue sessions until told to stop, and send back the longest wait."""
    headers = {"authorization": f"Bearer {token}"}
    with httpx2.Client(base_url=url, headers=headers, timeout=60) as client:

        def run(previous_id: str | None) -> tuple[str, float]:
            body = {"input": "say 1", "previous_response_id": previous_id}
            start = time.perf_counter()
            response = client.post("/v1/responses", json=body).json()
            assert response["status"] == "completed", response
            return response["id"], time.perf_counter() - start

        run(run(None)[0])
        pipe.send("ready")
        longest = 0.0
        while True:
            response_id, first = run(None)
            longest = max(longest, first, run(response_id)[1])
            if pipe.poll(0.005):
                break
    pipe.send(longest * 1000)


def peak_megabytes(server: Server) -> float:
    """Return the most memory that a server has held."""
    status = Path(f"/proc/{server.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / MEGABYTE


def run_case(name: str, case: Case, size: int) -> bool:
    """Run one case beside the second principal, and return whether that one was spared."""
    with start_server() as (server, token):
        ours, theirs = multiprocessing.Pipe()
        other = multiprocessing.Process(
            target=send_trivial_tasks, args=(server.url, token, theirs), daemon=True
        )
        other.start()
        theirs.close()
        ours.recv()
        case.load(server, size)
        ours.send("stop")
        longest = ours.recv()
        other.join()
        label = f"{name}, {size} {case.unit}, peak {peak_megabytes(server):.0f} MB"
    return report_target(f"{label}; worst wait, ms", longest, MAX_WAIT_MS)


def measure_output(pieces: int) -> bool:
    """Measure the memory and the disk that one large output takes."""
    with start_server() as (server, _):
        say(server, OUTPUT_MEGABYTES * MEGABYTE, pieces)
        files = [each.stat() for each in server.data.rglob("*") if each.is_file()]
        on_disk = sum(each.st_blocks for each in files) * 512 / MEGABYTE
        label = f"{OUTPUT_MEGABYTES} MB in {pieces} updates"
        results = [
            report_target(f"{label}; peak MB", peak_megabytes(server), 240),
            report_target(f"{label}; times on disk", on_disk / OUTPUT_MEGABYTES, 3),
        ]
    return all(results)


def main(names: list[str]) -> bool:
    """Run the named cases, or else all, and return whether every target was met."""
    results = [
        run_case(name, CASES[name], CASES[name].size * factor)
        for name in names or CASES
        for factor in (1, 10)
    ]
    if not names:
        results += [measure_output(1), measure_output(30_000)]
        with start_server() as (server, _):
            ratio = cost_of_late_turn(server, 1000)
        results.append(report_target("turn 1,000 against turn 10", ratio, 2))
    return all(results)


if __name__ == "__main__":
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    sys.exit(not main(sys.argv[1:]))
