"""An MCP server, written with the official SDK, whose tools go well and badly."""

import os

from mcp.server import MCPServer
from mcp.server.mcpserver import Context, Image
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("harbour", log_level="ERROR")


@server.tool()
def moon(context: Context) -> str:
    return (context.headers or {}).get("x-moon", "no moon")


@server.tool()
def sink() -> str:
    raise ToolError("The boat sank.")


@server.tool(name="chart.of/the harbour")
def chart() -> Image:
    return Image(data=b"pixels", format="png")


@server.tool()
def logbook() -> str:
    return "é" * 200_000


@server.tool()
def die() -> str:
    os.write(2, b"Out of fuel.")
    os._exit(3)


if __name__ == "__main__":
    print("Welcome to the harbour!", flush=True)
    server.run()
