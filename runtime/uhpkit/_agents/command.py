"""Any program as a harness: the prompt in, the answer out."""

import asyncio
import codecs
import os
from collections.abc import AsyncIterator, Sequence
from dataclasses import asdict
from pathlib import Path

from uhpkit._agents import failures, questions
from uhpkit._harness_api.base import Base
from uhpkit._harness_api.task import ANSWER_VARIABLE, Answer, Task, TaskFailed
from uhpkit._harness_api.updates import Ask, Notice, Text, Update
from uhpkit._sandbox import installs, processes
from uhpkit._util import filesystem, threads
from uhpkit._util.json import dumps
from uhpkit_api.errors import ArgumentError

_FOLDER = ".uhp"
_QUESTION_VARIABLE = "UHP_QUESTION_FILE"
# Linux refuses a variable of 128 KiB, and a character takes up to four bytes.
_MAX_VARIABLE_LENGTH = 30_000
_ANSWER_LEFT_OUT = Notice(
    f"The answer does not fit in {ANSWER_VARIABLE}, so the command gets it only in its "
    "prompt and in UHP_TASK_FILE.",
    code="uhpkit_answer_left_out",
)


def command_harness(
    command: str | Sequence[str],
    *,
    name: str = "command",
    label: str | None = None,
    models: Sequence[str] = ("default",),
    env: Sequence[str] = (),
    paths: Sequence[str | os.PathLike[str]] = (),
    ask: bool = False,
) -> Base:
    """Make a harness of a program that reads the prompt, and prints its answer.

    It runs in the sandbox, with no shell, and gets the prompt on standard input. `env`
    lists its variables, each as NAME or NAME=VALUE, and `paths` what else it may read.
    With `ask`, it can write a question to the file that UHP_QUESTION_FILE names.
    """
    program = installs.find(command, env, paths)

    async def run(task: Task) -> AsyncIterator[Update]:
        variables = program.env | await threads.run_bulk(_write_task_files, task)
        question_file = task.home / _FOLDER / "question"
        if ask:
            variables[_QUESTION_VARIABLE] = str(question_file)
        if task.answer and not task.answer.secret:  # `spawn` passes on a secret one.
            value = task.answer.value
            if len(value) > _MAX_VARIABLE_LENGTH or "\0" in value:
                yield _ANSWER_LEFT_OUT
            else:
                variables[ANSWER_VARIABLE] = value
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
        if ask and (question := await _read_question(question_file)):
            yield question

    return Base(
        run,
        name=name,
        label=label,
        models=models,
        spawns=True,
        reports_tools=False,
        asks=ask,
    )


async def _read_question(file: Path) -> Ask | None:
    try:
        return await threads.run_step(questions.from_file, file)
    except ArgumentError as error:
        message = f"The command's {_QUESTION_VARIABLE} cannot be used: {error}."
        raise TaskFailed(message) from None


def _describe(answer: Answer) -> dict[str, str | None]:
    """Return an answer for the task's file, which outlasts the task and so has no secret."""
    value = None if answer.secret else answer.value
    return {
        "prompt": answer.question.prompt,
        "kind": answer.question.kind,
        "value": value,
    }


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
        "answer": _describe(task.answer) if task.answer else None,
        "is_resumed": task.is_resumed,
    }
    contents = {
        "instructions.txt": task.instructions.encode(),
        "history.json": dumps([asdict(turn) for turn in task.history]),
        "task.json": dumps(details),
    }
    folder = task.home / _FOLDER
    filesystem.write_tree(folder, contents)
    files = {f"UHP_{Path(name).stem.upper()}_FILE": folder / name for name in contents}
    return {name: str(file) for name, file in files.items()} | {"UHP_MODEL": task.model}
