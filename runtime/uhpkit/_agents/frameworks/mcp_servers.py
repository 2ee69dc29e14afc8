"""Connects to a task's MCP servers, and offers their tools as plain ones.

Each framework has an MCP client too, but with those a caller's server fails the task when
it is unreachable, dies, or has a tool with the name of another (HARN-9, PLUG-16).
"""

import asyncio
import hashlib
import json
import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import Any

import httpx2
import mcp
from mcp import types
from mcp.client import Transport
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from uhpkit._agents import failures
from uhpkit._agents.frameworks import mcp_stdio
from uhpkit._agents.frameworks.reporting import Reporter
from uhpkit._agents.frameworks.tools import (
    TaskTool,
    ToolImage,
    ToolOutput,
    from_server,
    skill_reader,
)
from uhpkit._harness_api.secrets import without_secrets
from uhpkit._harness_api.task import McpServer, Task, control_of
from uhpkit._harness_api.updates import Notice

_CONNECT_SECONDS = 30
_CALL_SECONDS = 300
_CLOSE_SECONDS = 5
# What providers allow in a tool's name.
_MAX_NAME_LENGTH = 64
_NOT_IN_NAMES = re.compile(r"[^A-Za-z0-9_-]")


@asynccontextmanager
async def connect_tools(
    task: Task, reporter: Reporter
) -> AsyncIterator[list[TaskTool]]:
    """Connect to the task's servers, and give their enabled tools and ours."""
    connections = [_McpConnection(server, task) for server in task.mcp_servers]
    try:
        tools = [skill_reader(task.skills)] if task.skills else []
        tools += map(from_server, control_of(task).tools)
        for connection in connections:
            tools += await connection.tools(reporter)
        by_name = {tool.name: tool for tool in tools}
        yield [by_name[name] for name in by_name if name not in task.disabled_tools]
    finally:
        await asyncio.gather(*(connection.close() for connection in connections))


class _McpConnection:
    """One server's session, in an asyncio task that a broken transport may cancel."""

    def __init__(self, server: McpServer, task: Task) -> None:
        self._server = server
        self._task = task
        self._client: mcp.Client | None = None
        self._listed: list[types.Tool] = []
        self._has_tried = asyncio.Event()
        self._is_closing = asyncio.Event()
        self._session = asyncio.create_task(self._hold_session())

    async def tools(self, reporter: Reporter) -> list[TaskTool]:
        """Return the server's enabled tools, or report that it could not be reached."""
        await self._has_tried.wait()
        if not self._client:
            name = self._server.name
            message = f"The MCP server {name!r} is left out: it could not be reached."
            await reporter.send(Notice(message, code="uhpkit_mcp_server_left_out"))
            return []
        return [
            TaskTool(
                name=_tool_name(self._server.name, each.name),
                description=each.description or "",
                schema={"properties": {}} | each.input_schema,
                call=partial(self._call, self._client, each.name),
            )
            for each in self._listed
            if each.name not in self._task.disabled_tools
        ]

    async def close(self) -> None:
        """End the session, by force if the server is slow."""
        self._is_closing.set()
        try:
            if self._client:
                await asyncio.wait([self._session], timeout=_CLOSE_SECONDS)
        finally:
            self._session.cancel()
        await asyncio.wait([self._session])

    async def _hold_session(self) -> None:
        try:
            async with (
                asyncio.timeout(_CONNECT_SECONDS) as deadline,
                self._connect() as client,
            ):
                self._listed = await _list_tools(client)
                deadline.reschedule(None)
                self._client = client
                self._has_tried.set()
                await self._is_closing.wait()
        except Exception as error:  # noqa: BLE001  # It must not fail the task.
            self._log(error)
        finally:
            self._has_tried.set()

    @asynccontextmanager
    async def _connect(self) -> AsyncIterator[mcp.Client]:
        server = self._server
        headers = dict(server.headers)
        transport: Transport
        async with AsyncExitStack() as stack:
            if not server.url:
                transport = mcp_stdio.transport(server, self._task)
            elif server.transport == "sse":
                transport = sse_client(server.url, headers)
            else:
                http = httpx2.AsyncClient(headers=headers, timeout=_CALL_SECONDS)
                await stack.enter_async_context(http)
                transport = streamable_http_client(server.url, http_client=http)
            yield await stack.enter_async_context(mcp.Client(transport))

    async def _call(
        self, client: mcp.Client, name: str, arguments: dict[str, Any]
    ) -> ToolOutput:
        try:
            return _output(await client.call_tool(name, arguments, _CALL_SECONDS))
        except mcp.MCPError as error:
            problem = without_secrets(str(error), self._task)
            return ToolOutput(f"The tool failed: {problem}", is_error=True)
        except Exception as error:  # noqa: BLE001  # It must not fail the task.
            self._log(error)
            return ToolOutput("The tool failed: its server is lost.", is_error=True)

    def _log(self, error: Exception) -> None:
        summary = f"the MCP server {self._server.name!r} failed"
        failures.log(self._task, summary, repr(error))


async def _list_tools(client: mcp.Client) -> list[types.Tool]:
    if client.server_capabilities.tools is None:
        return []
    page = await client.list_tools()
    tools = list(page.tools)
    while page.next_cursor:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    return tools


def _tool_name(server: str, tool: str) -> str:
    """Return a name that providers accept, and that no other server's tool has."""
    name = f"mcp__{server}__{tool}"
    if len(name) <= _MAX_NAME_LENGTH and not _NOT_IN_NAMES.search(name):
        return name
    suffix = "_" + hashlib.sha256(name.encode()).hexdigest()[:6]
    return _NOT_IN_NAMES.sub("_", name)[: _MAX_NAME_LENGTH - len(suffix)] + suffix


def _output(result: types.CallToolResult) -> ToolOutput:
    texts = []
    images = []
    for block in result.content:
        match block:
            case types.TextContent():
                texts.append(block.text)
            case types.ImageContent():
                images.append(ToolImage(block.mime_type, block.data))
                texts.append(f"[{block.mime_type}]")
            case types.EmbeddedResource(resource=types.TextResourceContents() as file):
                texts.append(file.text)
            case types.ResourceLink():
                texts.append(f"[{block.name}]({block.uri})")
            case _:
                texts.append(f"[{block.type}, which cannot be shown]")
    if not texts and result.structured_content is not None:
        texts.append(json.dumps(result.structured_content, ensure_ascii=False))
    return ToolOutput("\n".join(texts), bool(result.is_error), images)
