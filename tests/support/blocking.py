"""A harness that fills the threads which harnesses are advised to use."""

import asyncio
import threading

import anyio.to_thread

from uhpkit import Text

_gate = threading.Event()


async def agent(task):
    if task.prompt == "block":
        calls = [
            asyncio.create_task(run(_gate.wait, 60))
            for run in (asyncio.to_thread, anyio.to_thread.run_sync)
            for _ in range(50)
        ]
        await asyncio.sleep(0)
        yield Text("blocked")
        await asyncio.gather(*calls)
        _gate.clear()
    elif task.prompt == "release":
        _gate.set()
    elif task.prompt == "use threads":
        yield Text(await asyncio.to_thread(str, "asyncio "))
        yield Text(await anyio.to_thread.run_sync(str, "anyio"))
    else:
        (task.workspace / "note.txt").write_text(task.prompt)
