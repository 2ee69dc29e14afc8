"""A harness whose prompt is a JSON list of steps, such as [["text", "hi"], ["sleep", 1]]."""

import asyncio
import contextlib
import json
import threading
import time
from pathlib import Path

import uhpkit


def script(*steps):
    return json.dumps(steps)


def lag_until(event):
    """Make this process a busy one, which is late to hear that a commit went through."""
    if not event.is_set():
        time.sleep(0.2)
        asyncio.get_running_loop().call_soon(lag_until, event)


class Gate(threading.Event):
    """A harness that counts its runs, and finishes them once it is set."""

    runs = 0

    async def agent(self, task):
        self.runs += 1
        while not self.is_set():
            await asyncio.sleep(0.01)
        yield uhpkit.Text(task.prompt)


def describe(task):
    """All that a task was given."""

    def tree(folder):
        files = (each for each in sorted(folder.rglob("*")) if each.is_file())
        return {
            str(f.relative_to(folder)): f.read_bytes().decode("latin-1") for f in files
        }

    plain = (
        "state",
        "instructions",
        "model",
        "disabled_tools",
        "disabled_skills",
        "options",
    )
    return {name: getattr(task, name) for name in plain} | {
        "history": [vars(turn) for turn in task.history],
        "files": [file.name for file in task.files],
        "workspace": tree(task.workspace),
        "skills": {name: tree(folder) for name, folder in task.skills.items()},
        "mcp_servers": [vars(server) for server in task.mcp_servers],
    }


def steps_of(task):
    """The server's words go first in the prompt of a task that answers or resumes."""
    follows_up = task.answer or task.is_resumed
    text = task.prompt.rpartition("\n")[2] if follows_up else task.prompt
    return json.loads(text) if text.startswith("[") else [["text", task.prompt]]


async def agent(task):
    for step in steps_of(task):
        match step:
            case ["text", text]:
                yield uhpkit.Text(text)
            case ["reason", text]:
                yield uhpkit.Reasoning(text)
            case ["call", name, call_id]:
                yield uhpkit.ToolCall(name, {"n": 1}, call_id=call_id)
            case ["result", output, call_id]:
                yield uhpkit.ToolResult(output, call_id=call_id)
            case ["usage", given, made]:
                yield uhpkit.Usage(input_tokens=given, output_tokens=made)
            case ["state", value]:
                yield uhpkit.State(value)
            case ["notice", message]:
                yield uhpkit.Notice(message)
            case ["incomplete", reason]:
                yield uhpkit.Incomplete(reason)
            case ["count", count, pause]:
                for number in range(count):
                    yield uhpkit.Text(f"{number} ")
                    if pause:
                        await asyncio.sleep(pause)
            case ["ask", arguments]:
                yield uhpkit.Ask(**arguments)
            case ["answer"]:
                yield uhpkit.Text(task.answer.value)
            case ["describe"]:
                yield uhpkit.Text(json.dumps(describe(task), default=str))
            case ["write", name, text]:
                file = task.workspace / name
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(text)
            case ["sleep", seconds]:
                await asyncio.sleep(seconds)
            case ["await_file", path]:
                while not Path(path).exists():
                    await asyncio.sleep(0.01)
            case ["run", command]:
                yield uhpkit.Text((await task.run(command.split())).stdout)
            case ["resist", seconds]:
                deadline = time.monotonic() + seconds
                while time.monotonic() < deadline:
                    with contextlib.suppress(asyncio.CancelledError):
                        await asyncio.sleep(0.02)
            case ["fail", message]:
                raise uhpkit.TaskFailed(message)
            case ["raise", message]:
                raise RuntimeError(message)
            case _:
                raise AssertionError(f"unknown step {step}")
