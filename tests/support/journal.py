"""A harness that records each moment of its run, in the file that its prompt names."""

import asyncio

import uhpkit


async def agent(task):
    path, _, steps = task.prompt.rpartition("#")
    for number in range(int(steps)):
        with open(path, "a") as journal:  # noqa: ASYNC230
            journal.write(f"{task.session_id} {task.id} {number}\n")
        yield uhpkit.Text(f"{number} ")
        await asyncio.sleep(0.01)
    if int(steps) % 2:
        task.workspace.mkdir(parents=True, exist_ok=True)
        (task.workspace / "steps.txt").write_text(steps)
