"""Measures attaching an environment, and importing a large one. Needs bubblewrap.

Usage: .venv/bin/python scripts/bench_environments.py
"""

import os
import re
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from bench_sandbox import RECORD_TIME, ROUNDS, serve, time_task_start
from measure import report_target

from uhpkit_api import models
from uhpkit_api.client import Upload

FILES, LARGE_FILES, LARGE_FILE_BYTES = 10_000, 50, 10_000_000
HARNESS = f"--command=sh -c '{RECORD_TIME}'"


def _count_files(folder: Path) -> int:
    return sum(len(names) for _, _, names in os.walk(folder))


def _kilobytes(pid: int, field: str) -> int:
    [found] = re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found)


def measure_attaching(root: Path) -> bool:
    """Report the time and the files that an environment adds to a task's start."""
    for number in range(FILES):
        (folder := root / "project" / str(number // 100)).mkdir(
            parents=True, exist_ok=True
        )
        (folder / str(number)).write_bytes(os.urandom(1000))
    with serve(data := root / "data", HARNESS) as (client, _):
        build = client.push_environment(root / "project")
        assert build.files == FILES
        times: dict[str | None, list[float]] = {None: [], build.id: []}
        files_added = dict.fromkeys(times, 0)
        for chosen in [*times] * ROUNDS:
            before = _count_files(data)
            times[chosen].append(time_task_start(client, data, environment=chosen))
            files_added[chosen] += _count_files(data) - before
    plain, attached = map(statistics.median, times.values())
    print(f"to the program's start: {plain:.1f} ms plain, {attached:.1f} ms attached")
    is_quick = report_target("added by attaching, ms", attached - plain, 50)
    return (
        report_target(
            "files copied by attaching", files_added[build.id] - files_added[None], 0
        )
        and is_quick
    )


def measure_importing(root: Path) -> bool:
    """Report the server's extra memory while it imports a large tar and zip."""
    (project := root / "large").mkdir()
    for number in range(LARGE_FILES):
        (project / str(number)).write_bytes(os.urandom(LARGE_FILE_BYTES))
    targets_met = []
    for kind in ("tar", "zip"):
        archive = Path(shutil.make_archive(str(root / "large"), kind, project))
        with serve(root / kind, HARNESS) as (client, pid), archive.open("rb") as file:
            environment = client.create_environment(
                models.EnvironmentCreate(name="large")
            )
            before, start = _kilobytes(pid, "VmRSS"), time.monotonic()
            result = client.import_environment(environment.id, Upload(file))
            extra = (_kilobytes(pid, "VmHWM") - before) / 1000
        print(f"{kind}: {result.bytes} bytes in {time.monotonic() - start:.1f} s")
        targets_met.append(
            report_target(f"{kind}: extra memory at the peak, MB", extra, 100)
        )
        archive.unlink()
    return all(targets_met)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(
            not all(
                [measure_attaching(Path(scratch)), measure_importing(Path(scratch))]
            )
        )
