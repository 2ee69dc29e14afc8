"""The MCP server that gives one task's agent the server's own tools.

It listens on a Unix socket that only this task's sandbox is shown, so it needs no token
and no network. The agent reaches it through `scripts/mcp_bridge.py`.
"""

import asyncio
import json
import os
import shutil
import sys
import tempfile
import traceback
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from importlib import resources
from pathlib import Path
from typing import Any

from uhpkit._agents import failures, message_lines
from uhpkit._agents.acp import scripts
from uhpkit._agents.acp.messages import dig
from uhpkit._harness_api.task import McpServer, Task
from uhpkit._harness_api.tools import ServerTool, ToolError
from uhpkit._sandbox.processes import LineTooLong
from uhpkit._util import threads

_BRIDGE = (resources.files(scripts) / "mcp_bridge.py").read_text()
# Oldest first. They do not differ in the little that is used here.
_PROTOCOL_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_MAX_MESSAGE_BYTES = 2 * 1024 * 1024
_MAX_CONNECTIONS = 32
# A socket's whole path may have only about 100 bytes.
_MAX_PARENT_BYTES = 70
_SOCKET_NAME = "socket"
_PARSE_ERROR, _INVALID_REQUEST = -32700, -32600
_METHOD_NOT_FOUND, _INVALID_PARAMS = -32601, -32602


class ToolServer:
    """Serves tools to one task's agent. With no tools, it offers nothing."""

    def __init__(self, task: Task, tools: Sequence[ServerTool]) -> None:
        self.name = "uhpkit"
        while any(each.name == self.name for each in task.mcp_servers):
            self.name += "0"
        self.mcp_servers: list[McpServer] = []
        """What the agent must start to reach it, while it listens."""
        self.paths: list[Path] = []
        """What the agent's sandbox must show, while it listens."""
        self._task = task
        self._tools = {t.name: t for t in tools if t.name not in task.disabled_tools}
        self._connections: set[asyncio.Task[None]] = set()

    def names_of(self, tool: str) -> set[str]:
        """Return the names under which agents report one of its tools, if it has it."""
        if tool not in self._tools:
            return set()
        server = self.name
        return {f"mcp__{server}__{tool}", f"mcp_{server}_{tool}", f"{server}_{tool}"}

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[None]:
        """Serve the tools until the block ends."""
        if not self._tools:
            yield
            return
        # Not in the session's folder, whose path may be too long or on a network volume.
        is_short = len(os.fsencode(tempfile.gettempdir())) <= _MAX_PARENT_BYTES
        folder = Path(
            tempfile.mkdtemp(prefix="uhpkit-", dir=None if is_short else "/tmp")
        )
        try:
            address = str(folder / _SOCKET_NAME)
            server = await asyncio.start_unix_server(self._accept, address)
            arguments = ["-I", "-S", "-c", _BRIDGE, address]
            bridge = McpServer(
                name=self.name,
                transport="stdio",
                command=sys.executable,
                args=arguments,
            )
            self.mcp_servers, self.paths = [bridge], [folder]
            try:
                yield
            finally:
                server.close()
                for connection in self._connections:
                    connection.cancel()
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _accept(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        if len(self._connections) >= _MAX_CONNECTIONS:
            writer.close()
            return
        connection = asyncio.create_task(self._converse(reader, writer))
        self._connections.add(connection)
        connection.add_done_callback(self._connections.discard)
        connection.add_done_callback(lambda _: writer.transport.abort())

    async def _converse(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        """Answer one connection's requests, one at a time."""
        writer.transport.set_write_buffer_limits(0)  # So that `drain` leaves nothing.
        with suppress(OSError, LineTooLong):
            async for line in message_lines.read(reader, _MAX_MESSAGE_BYTES):
                reply = await self._reply(line) if line.strip() else None
                if reply:
                    writer.write(
                        json.dumps({"jsonrpc": "2.0", **reply}).encode() + b"\n"
                    )
                    await writer.drain()

    async def _reply(self, line: bytearray) -> dict[str, Any] | None:
        try:
            message = await threads.compute(len(line), json.loads, line)
        except (ValueError, RecursionError):
            return {"id": None, **_error(_PARSE_ERROR, "That is not JSON.")}
        if isinstance(message, dict) and "id" not in message:
            return None
        request_id = dig(message, "id")
        if not isinstance(request_id, str | int):
            return {"id": None, **_error(_INVALID_REQUEST, "That is not a request.")}
        outcome = await self._outcome(message.get("method"), message.get("params"))
        return {"id": request_id, **outcome}

    async def _outcome(self, method: object, params: object) -> dict[str, Any]:
        match method:
            case "initialize":
                return {"result": self._introduction(dig(params, "protocolVersion"))}
            case "ping":
                return {"result": {}}
            case "tools/list":
                return {"result": {"tools": list(map(_describe, self._tools.values()))}}
            case "tools/call":
                tool = self._tools.get(str(dig(params, "name")))
                if not tool:
                    return _error(_INVALID_PARAMS, "There is no such tool.")
                return {
                    "result": await self._call(tool, dig(params, "arguments") or {})
                }
            case _:
                return _error(_METHOD_NOT_FOUND, "There is no such method.")

    def _introduction(self, version: object) -> dict[str, Any]:
        is_known = version in _PROTOCOL_VERSIONS
        return {
            "protocolVersion": version if is_known else _PROTOCOL_VERSIONS[-1],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": self.name, "version": "1"},
        }

    async def _call(self, tool: ServerTool, arguments: object) -> dict[str, Any]:
        if not isinstance(arguments, dict):
            return _result("The arguments must be an object.", is_error=True)
        try:
            return _result(await tool.handler(arguments), is_error=False)
        except ToolError as error:
            return _result(str(error), is_error=True)
        except Exception:  # noqa: BLE001  # ERR-2: the cause goes only to the log.
            cause = traceback.format_exc()
            failures.log(self._task, f"the tool {tool.name} failed", cause)
            return _result(f"The tool failed; {failures.SEE_LOG}", is_error=True)


def _describe(tool: ServerTool) -> dict[str, Any]:
    return {
        "name": tool.name,
        "description": tool.description,
        "inputSchema": tool.input_schema,
    }


def _result(text: str, *, is_error: bool) -> dict[str, Any]:
    return {"content": [{"type": "text", "text": text}], "isError": is_error}


def _error(code: int, message: str) -> dict[str, Any]:
    return {"error": {"code": code, "message": message}}
