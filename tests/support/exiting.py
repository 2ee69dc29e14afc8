"""A harness whose code tries to end the process, in the way that its prompt names."""

import asyncio

from uhpkit import Text


async def agent(task):
    place, name = task.prompt.split()

    def leave():
        raise {"exit": SystemExit(3), "interrupt": KeyboardInterrupt()}[name]

    async def subtask():
        leave()

    match place:
        case "subtask":
            await asyncio.create_task(subtask())
        case "group":
            async with asyncio.TaskGroup() as group:
                group.create_task(subtask())
        case "thread":
            await asyncio.gather(asyncio.to_thread(leave))
        case "callback":
            asyncio.get_running_loop().call_soon(leave)
            await asyncio.sleep(0)
    yield Text("survived")
