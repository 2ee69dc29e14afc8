"""A harness that records each of its starts in the file that its prompt names."""

import asyncio

import uhpkit


async def agent(task):
    path, _, name = task.prompt.partition("#")
    with open(path, "a") as tally:  # noqa: ASYNC230
        tally.write(f"{name}\n")
    for number in range(25):
        yield uhpkit.Text(f"{number} ")
        await asyncio.sleep(0.02)
