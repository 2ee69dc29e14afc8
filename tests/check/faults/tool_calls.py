"""An agent that calls MCP tools, and faults of the server that runs it."""

import asyncio
import itertools
import json
import os
from contextlib import asynccontextmanager
from subprocess import PIPE

import uhpkit
from tests.check.faults.core import CREATE_HARNESS, TASK
from tests.check.faults.injection import ignoring
from uhpkit._check.fixtures.prompts import CALL_ONCE


@asynccontextmanager
async def connected(server):
    """Gives a function that sends a request to a stdio server, and gives its result."""
    process = await asyncio.create_subprocess_exec(
        server.command,
        *server.args,
        env={"PATH": os.environ["PATH"], **server.env},
        stdin=PIPE,
        stdout=PIPE,
    )
    numbers = itertools.count()

    async def ask(method, **params):
        number = next(numbers)
        request = {"jsonrpc": "2.0", "method": method, "params": params, "id": number}
        process.stdin.write(f"{json.dumps(request)}\n".encode())
        reply = json.loads(await process.stdout.readline())
        assert reply["id"] == number
        return reply["result"]

    try:
        await ask("initialize")
        process.stdin.write(b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n')
        yield ask
    finally:
        process.stdin.close()
        await process.wait()


async def tool_calling_agent(task):
    if not task.mcp_servers:
        yield uhpkit.Text("missing-42")
        return
    async with connected(task.mcp_servers[0]) as ask:
        [tool] = (await ask("tools/list"))["tools"]
        ticket = "start"
        while ticket != "Done.":
            arguments = {"ticket": ticket}
            yield uhpkit.ToolCall(tool["name"], arguments, call_id=ticket)
            result = await ask("tools/call", name=tool["name"], arguments=arguments)
            yield uhpkit.ToolResult(result["content"][0]["text"], call_id=ticket)
            ticket = result["content"][0]["text"]
            if task.prompt == CALL_ONCE:
                break
    yield uhpkit.Text("ok")


FAULTS = {
    "plugins.tool-call": ("lacks the tool", ignoring(CREATE_HARNESS, "plugins")),
    "tasks.step-budget": ("a second and was completed", ignoring(TASK, "max_step")),
}
