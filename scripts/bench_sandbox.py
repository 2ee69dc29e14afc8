"""Measures the time from a request to the start of its program. Needs bubblewrap.

Usage: .venv/bin/python scripts/bench_sandbox.py
"""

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
from typing import Any

from measure import BIN_DIR, report_target

import uhpkit

ROUNDS, KEY = 50, "bench"
RECORD_TIME = "date +%s%N >started"


@contextmanager
def serve(data: Path, *arguments: str) -> Iterator[tuple[uhpkit.Client, int]]:
    """Start a server, and yield a client of it and its process id."""
    with subprocess.Popen(
        [BIN_DIR / "uhpkit", "serve", "--port=0", f"--data-dir={data}", *arguments],
        env=os.environ | {"UHP_API_KEY": KEY},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as server:
        try:
            assert server.stdout
            [url] = re.findall(r"http://\S+", server.stdout.readline())
            with uhpkit.Client(url, KEY) as client:
                yield client, server.pid
        finally:
            server.kill()


def _milliseconds_since(start: int, folder: Path) -> float:
    return (int((folder / "started").read_text()) - start) / 1e6


def time_task_start(client: uhpkit.Client, data: Path, **fields: Any) -> float:
    """Run a task, and return the milliseconds until its program started."""
    start = time.time_ns()
    metadata = client.run("-", **fields).metadata
    assert metadata and metadata.session_id
    return _milliseconds_since(
        start, data / "sessions" / metadata.session_id / "workspace"
    )


def time_direct_start(folder: Path) -> float:
    """Return the milliseconds until the same program starts with no server."""
    start = time.time_ns()
    subprocess.run(["sh", "-c", RECORD_TIME], cwd=folder, check=True)
    return _milliseconds_since(start, folder)


def time_each_network(root: Path, harness: str) -> dict[str, float]:
    """Return the median start for each kind of network. Their tasks run by turns."""
    times: dict[str, list[float]] = {"shared": [], "allowlist": []}
    with ExitStack() as stack:
        clients = {
            network: stack.enter_context(
                serve(root / network, harness, f"--set=sandbox_network={network}")
            )[0]
            for network in times
        }
        for _ in range(ROUNDS):
            for network, client in clients.items():
                times[network].append(time_task_start(client, root / network))
    return {network: statistics.median(each) for network, each in times.items()}


def main(root: Path) -> bool:
    """Run the benchmark, and return whether it met every target."""
    direct = statistics.median(time_direct_start(root) for _ in range(ROUNDS))
    print(f"started directly: {direct:.1f} ms")
    targets_met = []
    for kind in ("command", "acp"):
        medians = time_each_network(root / kind, f"--{kind}=sh -c '{RECORD_TIME}'")
        for network, median in medians.items():
            print(f"{kind}, {network}: median {median:.1f}")
        overhead = medians["shared"] - direct
        added = medians["allowlist"] - medians["shared"]
        targets_met.append(report_target(f"{kind} overhead, ms", overhead, 100))
        targets_met.append(report_target(f"{kind} own network, ms", added, 50))
    return all(targets_met)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(Path(scratch)))
