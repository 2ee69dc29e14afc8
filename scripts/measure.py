"""What the benchmarks share."""

import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

PROGRAMS = Path(sys.executable).parent


class Cost(NamedTuple):
    cpu_seconds: float
    peak_megabytes: float


def cost_of(
    command: Sequence[object], cwd: Path, statuses: Sequence[int] = (0,)
) -> Cost:
    """Run a command to its end, which must be one of `statuses`."""
    with tempfile.TemporaryFile() as log:
        arguments = [str(each) for each in command]
        process = subprocess.Popen(arguments, cwd=cwd, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in statuses:
            log.seek(0)
            sys.exit(f"{arguments} failed:\n{log.read()[-2000:].decode()}")
    unit = 1024**2 if sys.platform == "darwin" else 1024
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / unit)


def typical(costs: Sequence[Cost]) -> Cost:
    """The median CPU time, and the highest peak."""
    return Cost(
        statistics.median(each.cpu_seconds for each in costs),
        max(each.peak_megabytes for each in costs),
    )


def report(label: str, value: float, most: float) -> bool:
    verdict = "met" if value <= most else "MISSED"
    print(f"{label}: {value:.2f} (at most {most:g}: {verdict})")
    return value <= most
