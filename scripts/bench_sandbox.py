"""Times the way from a request to the start of its program. Needs bubblewrap.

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
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from measure import PROGRAMS, report

import uhpkit

ROUNDS, KEY = 50, "bench"
STAMP = "date +%s%N >started"


@contextmanager
def serving(data: Path, *arguments: str) -> Iterator[tuple[uhpkit.Client, int]]:
    """A client of a new server, and that server's process id."""
    with subprocess.Popen(
        [PROGRAMS / "uhpkit", "serve", "--port=0", f"--data-dir={data}", *arguments],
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


def _since(start: int, folder: Path) -> float:
    return (int((folder / "started").read_text()) - start) / 1e6


def start_milliseconds(client: uhpkit.Client, data: Path, **fields: Any) -> float:
    start = time.time_ns()
    metadata = client.run("-", **fields).metadata
    assert metadata and metadata.session_id
    return _since(start, data / "sessions" / metadata.session_id / "workspace")


def direct_milliseconds(folder: Path) -> float:
    start = time.time_ns()
    subprocess.run(["sh", "-c", STAMP], cwd=folder, check=True)
    return _since(start, folder)


def main(root: Path) -> bool:
    direct = statistics.median(direct_milliseconds(root) for _ in range(ROUNDS))
    print(f"started directly: {direct:.1f} ms")
    verdicts = []
    for kind in ("command", "acp"):
        with serving(data := root / kind, f"--{kind}=sh -c '{STAMP}'") as (client, _):
            times = [start_milliseconds(client, data) for _ in range(ROUNDS)]
        print(f"{kind}: median {statistics.median(times):.1f}, worst {max(times):.1f}")
        overhead = statistics.median(times) - direct
        verdicts.append(report(f"{kind} overhead, ms", overhead, 100))
    return all(verdicts)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(Path(scratch)))
