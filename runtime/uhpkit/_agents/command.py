"""Any program as a harness: the prompt in, the answer out."""

import asyncio
import codecs
import os
from collections.abc import AsyncIterator, Sequence
from dataclasses import asdict
from pathlib import Path

from uhpkit._agents import failures
from uhpkit._harness_api.base import Base
from uhpkit._harness_api.task import Task, TaskFailed
from uhpkit._harness_api.updates import Text, Update
from uhpkit._sandbox import installs, processes
from uhpkit._util import filesystem, threads
from uhpkit._util.json import dumps


def command_harness(
    command: str | Sequence[str],
    *,
    name: str = "command",
    label: str | None = None,
    models: Sequence[str] = ("default",),
    env: Sequence[str] = (),
    paths: Sequence[str | os.PathLike[str]] = (),
) -> Base:
    """Make a harness of a program that reads the prompt, and prints its answer.

    It runs in the sandbox, with no shell, and gets the prompt on standard input. `env`
    lists its variables, each as NAME or NAME=VALUE, and `paths` what else it may read.
    """
    program = installs.find(command, env, paths)

    async def run(task: Task) -> AsyncIterator[Update]:
        variables = program.env | await threads.run_bulk(_write_task_files, task)
        starting = task.spawn(program.command, env=variables, paths=program.paths)
        async with starting as process:
            processes.send_input(process, task.prompt.encode())
            reading_stderr = asyncio.create_task(processes.read_tail(process.stderr))
            decoder = codecs.getincrementaldecoder("utf-8")("replace")
            while chunk := await process.stdout.read(64 * 1024):
                yield Text(decoder.decode(chunk))
            yield Text(decoder.decode(b"", final=True))
            status = await process.wait()
            stderr = await reading_stderr
        if status:
            failures.log(task, f"the command exited with status {status}", stderr)
            hint = failures.limit_hint(task, stderr)
            raise TaskFailed(f"The command exited with status {status}.{hint}")

    return Base(
        run, name=name, label=label, models=models, spawns=True, reports_tools=False
    )


def _write_task_files(task: Task) -> dict[str, str]:
    """Write what the prompt does not say, and return the variables that name it."""
    details = {
        "id": task.id,
        "session_id": task.session_id,
        "model": task.model,
        "files": task.files,
        "skills": task.skills,
        "mcp_servers": [asdict(each) for each in task.mcp_servers],
        "disabled_tools": task.disabled_tools,
        "metadata": task.metadata,
    }
    contents = {
        "instructions.txt": task.instructions.encode(),
        "history.json": dumps([asdict(turn) for turn in task.history]),
        "task.json": dumps(details),
    }
    folder = task.home / ".uhp"
    filesystem.write_tree(folder, contents)
    files = {f"UHP_{Path(name).stem.upper()}_FILE": folder / name for name in contents}
    return {name: str(file) for name, file in files.items()} | {"UHP_MODEL": task.model}
