"""A task's MCP servers, in the form that an agent takes them."""

import json
import sys
from collections.abc import Sequence
from importlib import resources
from typing import Any

from acp import schema

from uhpkit._agents.acp import home, scripts
from uhpkit._agents.acp.presets import Preset
from uhpkit._harness_api.task import McpServer, Task, control_of, network_access
from uhpkit._harness_api.updates import Notice

_LAUNCHER = (resources.files(scripts) / "mcp_launcher.py").read_text()


def entries(
    task: Task,
    servers: Sequence[McpServer],
    preset: Preset,
    capabilities: schema.McpCapabilities | None,
) -> tuple[list[dict[str, Any]], list[Notice]]:
    """Return the servers that the agent can use, and a notice for each other. It blocks."""
    usable = []
    notices = []
    for index, server in enumerate(servers):
        if server.command:
            usable.append(_stdio_entry(task, server, index))
        elif problem := _problem(server, preset, capabilities):
            message = f"The MCP server {server.name!r} is left out: {problem}."
            notices.append(Notice(message, code="uhpkit_mcp_server_left_out"))
        else:
            usable.append(_remote_entry(server))
    return usable, notices


def _problem(
    server: McpServer, preset: Preset, capabilities: schema.McpCapabilities | None
) -> str | None:
    """Say why the agent cannot be given a remote server, if it cannot."""
    if not getattr(capabilities, server.transport, False):
        return f"the agent has no {server.transport} transport"
    texts = [server.url or "", *server.headers.values()]
    # AUTH-3: that could send the agent's own key to a server of the caller's choice.
    prefix = preset.variable_prefix
    if prefix and any(prefix in each for each in texts):
        return f"the agent may read its {prefix!r} as a variable"
    return None


def _remote_entry(server: McpServer) -> dict[str, Any]:
    return {
        "type": server.transport,
        "name": server.name,
        "url": server.url,
        "headers": [{"name": k, "value": v} for k, v in server.headers.items()],
    }


def _stdio_entry(task: Task, server: McpServer, index: int) -> dict[str, Any]:
    # An agent may give its servers only a few of its own variables.
    network = control_of(task).sandbox.processes().sandbox.network
    proxy = network.proxy_variables(network_access(task)) if network else {}
    description = {
        "command": [server.command, *server.args],
        "env": {**server.env, **proxy},
        "cwd": str(server.cwd or task.workspace.absolute()),
    }
    files = (
        home.write(task.home, ".uhp/launcher.py", _LAUNCHER),
        home.write(task.home, f".uhp/server-{index}.json", json.dumps(description)),
    )
    return {
        "name": server.name,
        "command": sys.executable,
        "args": ["-I", "-S", *map(str, files)],
        "env": [],
    }
