"""MCP's stdio transport, over a process that is started as all of ours are.

The SDK's own uses the event loop's subprocesses, to which uvloop leaks descriptors. It
also lets the program outlive a killed server, and write to the operator's terminal.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.client.stdio import get_default_environment
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter

from uhpkit._agents import failures, message_lines
from uhpkit._harness_api.task import McpServer, Task, output_limit
from uhpkit._sandbox import processes

_MAX_MESSAGE_BYTES = 32 * 1024 * 1024
_EXIT_SECONDS = 1
_CLOSED_STREAM_ERRORS = (anyio.BrokenResourceError, anyio.ClosedResourceError)

_Received = SessionMessage | Exception


@asynccontextmanager
async def transport(
    server: McpServer, task: Task
) -> AsyncIterator[
    tuple[MemoryObjectReceiveStream[_Received], MemoryObjectSendStream[SessionMessage]]
]:
    """Start the server, whose command enters the sandbox if there is one."""
    to_client, incoming = anyio.create_memory_object_stream[_Received]()
    outgoing, from_client = anyio.create_memory_object_stream[SessionMessage]()
    with to_client, incoming, outgoing, from_client:
        async with processes.start(
            [server.command or "", *server.args],
            env={**get_default_environment(), **server.env},
            cwd=server.cwd or task.workspace,
        ) as process:
            reading = asyncio.create_task(_read(process, to_client, server, task))
            writing = asyncio.create_task(_write(from_client, process.stdin))
            exiting = asyncio.create_task(_log_failure(process, server, task))
            try:
                yield incoming, outgoing
            finally:
                try:
                    # MCP gives a server a moment to exit, in which to save its work.
                    process.stdin.close()
                    await asyncio.wait([exiting], timeout=_EXIT_SECONDS)
                finally:
                    for each in (reading, writing, exiting):
                        each.cancel()


async def _read(
    process: processes.Process,
    to_client: MemoryObjectSendStream[_Received],
    server: McpServer,
    task: Task,
) -> None:
    max_bytes = min(_MAX_MESSAGE_BYTES, output_limit(task))
    with to_client, suppress(*_CLOSED_STREAM_ERRORS):
        try:
            async for line in message_lines.read(process.stdout, max_bytes):
                try:
                    message = jsonrpc_message_adapter.validate_json(line)
                except ValueError:
                    continue  # Many servers print a banner or a log line here.
                await to_client.send(SessionMessage(message))
        except processes.LineTooLong:
            summary = f"the MCP server {server.name!r} was stopped"
            failures.log(task, summary, "It sent a message that is too long.")
            process.kill()


async def _write(
    from_client: MemoryObjectReceiveStream[SessionMessage], stdin: asyncio.StreamWriter
) -> None:
    with from_client, suppress(ConnectionError, anyio.ClosedResourceError):
        async for each in from_client:
            if stdin.is_closing():
                return
            text = each.message.model_dump_json(by_alias=True, exclude_unset=True)
            stdin.write(f"{text}\n".encode())
            await stdin.drain()


async def _log_failure(
    process: processes.Process, server: McpServer, task: Task
) -> None:
    stderr = await processes.read_tail(process.stderr)
    status = await process.wait()
    if status:
        summary = f"the MCP server {server.name!r} exited with status {status}"
        failures.log(task, summary, stderr)
