"""The harness of `bench_isolation.py`."""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from pathlib import Path

from uhpkit import Base, Task, Text, Update


async def _heavy(task: Task) -> AsyncIterator[Update]:
    """A harness whose prompt is a command with numbers, such as "say 100 2"."""
    command, *words = task.prompt[:100].split()
    numbers = [int(each) for each in words if each.isdecimal()]
    match command, numbers:
        case "say", [size]:
            yield Text("x" * size)
        case "say", [size, pieces]:
            for _ in range(pieces):
                yield Text("x" * size)
        case "nul", [size]:
            yield Text("\0" * size)
        case "print", [size]:
            await task.run(["head", "-c", str(size), "/dev/zero"])
        case "block", [seconds]:
            await asyncio.to_thread(time.sleep, seconds)
        case "write", [size, count]:
            await asyncio.to_thread(_write_files, task.workspace, size, count)
        case "touch", []:
            await task.run(["find", ".", "-type", "f", "-exec", "touch", "{}", "+"])


def _write_files(folder: Path, size: int, count: int) -> None:
    for number in range(count):
        with (folder / f"{number}.bin").open("wb") as file:
            while file.tell() < size:
                file.write(os.urandom(min(size - file.tell(), 1024**2)))


HEAVY = Base(_heavy, name="heavy", reads_history=False)
