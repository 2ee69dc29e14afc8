"""Helpers that the benchmarks share."""

import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

BIN_DIR = Path(sys.executable).parent


class CommandCost(NamedTuple):
    """The CPU time and peak memory of one command."""

    cpu_seconds: float
    peak_megabytes: float


def measure_command(
    command: Sequence[object], cwd: Path, statuses: Sequence[int] = (0,)
) -> CommandCost:
    """Run a command and return its cost. Exit unless its status is in `statuses`."""
    with tempfile.TemporaryFile() as log:
        arguments = [str(each) for each in command]
        process = subprocess.Popen(arguments, cwd=cwd, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in statuses:
            log.seek(0)
            sys.exit(f"{arguments} failed:\n{log.read()[-2000:].decode()}")
    unit = 1024**2 if sys.platform == "darwin" else 1024
    return CommandCost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / unit)


def summarize_costs(costs: Sequence[CommandCost]) -> CommandCost:
    """Combine several runs into their median CPU time and their highest peak."""
    return CommandCost(
        statistics.median(each.cpu_seconds for each in costs),
        max(each.peak_megabytes for each in costs),
    )


def report_target(label: str, value: float, limit: float) -> bool:
    """Print a figure beside its limit, and return whether it is within it."""
    outcome = "met" if value <= limit else "MISSED"
    print(f"{label}: {value:.2f} (at most {limit:g}: {outcome})")
    return value <= limit
