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

from bench_sandbox import ROUNDS, STAMP, serving, start_milliseconds
from measure import report

from uhpkit_api import models
from uhpkit_api.client import Upload

FILES, LARGE_FILES, LARGE_FILE_BYTES = 10_000, 50, 10_000_000
HARNESS = f"--command=sh -c '{STAMP}'"


def _files_in(folder: Path) -> int:
    return sum(len(names) for _, _, names in os.walk(folder))


def _kilobytes(pid: int, field: str) -> int:
    [found] = re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found)


def attaching(root: Path) -> bool:
    for number in range(FILES):
        (folder := root / "project" / str(number // 100)).mkdir(
            parents=True, exist_ok=True
        )
        (folder / str(number)).write_bytes(os.urandom(1000))
    with serving(data := root / "data", HARNESS) as (client, _):
        build = client.push_environment(root / "project")
        assert build.files == FILES
        times: dict[str | None, list[float]] = {None: [], build.id: []}
        made = dict.fromkeys(times, 0)
        for chosen in [*times] * ROUNDS:
            before = _files_in(data)
            times[chosen].append(start_milliseconds(client, data, environment=chosen))
            made[chosen] += _files_in(data) - before
    plain, attached = map(statistics.median, times.values())
    print(f"to the program's start: {plain:.1f} ms plain, {attached:.1f} ms attached")
    is_quick = report("added by attaching, ms", attached - plain, 50)
    return (
        report("files copied by attaching", made[build.id] - made[None], 0) and is_quick
    )


def importing(root: Path) -> bool:
    (project := root / "large").mkdir()
    for number in range(LARGE_FILES):
        (project / str(number)).write_bytes(os.urandom(LARGE_FILE_BYTES))
    verdicts = []
    for kind in ("tar", "zip"):
        archive = Path(shutil.make_archive(str(root / "large"), kind, project))
        with serving(root / kind, HARNESS) as (client, pid), archive.open("rb") as file:
            made = client.create_environment(models.EnvironmentCreate(name="large"))
            before, start = _kilobytes(pid, "VmRSS"), time.monotonic()
            result = client.import_environment(made.id, Upload(file))
            extra = (_kilobytes(pid, "VmHWM") - before) / 1000
        print(f"{kind}: {result.bytes} bytes in {time.monotonic() - start:.1f} s")
        verdicts.append(report(f"{kind}: extra memory at the peak, MB", extra, 100))
        archive.unlink()
    return all(verdicts)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not all([attaching(Path(scratch)), importing(Path(scratch))]))
