"""The skills and MCP servers that a task gets: the harness's own, and its plugins'."""

import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from uhpkit import _bundles
from uhpkit._engine import workspace
from uhpkit._harness import McpServer
from uhpkit._plugins.servers import PLACEHOLDER
from uhpkit._server.installing import server_name
from uhpkit_api import models


def own_servers(config: models.HarnessCreate) -> Iterator[McpServer]:
    for server in config.mcp_servers or ():
        if server.enabled:  # HARN-9
            bearer = {"Authorization": f"Bearer {server.auth}"} if server.auth else {}
            yield McpServer(
                name=server_name(server.name),
                transport=server.transport,
                url=server.url,
                headers=(server.headers or {}) | bearer,
            )


def _unpack(folder: Path, files: Sequence[models.SkillFile] | None) -> Path:
    workspace.write_tree(
        folder, _bundles.decode(each.model_dump() for each in files or ())
    )
    return folder


def lay_out(
    session: Path, config: models.HarnessCreate
) -> tuple[dict[str, Path], list[McpServer]]:
    """Write what is enabled afresh (PLUG-10), giving all skills and plugins' servers."""
    for folder in ("skills", "plugins"):
        workspace.remove(session / folder)
    skills = {
        skill.name: _unpack(session / "skills" / skill.name, skill.files)
        for skill in config.skills or ()
        if skill.enabled  # HARN-11
    }
    servers: list[McpServer] = []
    for plugin in config.plugins or ():
        if plugin.enabled and plugin.name:
            root = _unpack(session / "plugins" / plugin.name, plugin.files)
            folders = {
                unicodedata.normalize("NFC", f.name): f for f in root.glob("skills/*")
            }
            skills |= {each.name: folders[each.name] for each in plugin.skills or ()}
            (data := session / "plugin-data" / plugin.name).mkdir(
                parents=True, exist_ok=True
            )
            servers += [
                _plugin_server(each, root, data) for each in plugin.mcp_servers or ()
            ]
    return skills, servers


def _plugin_server(server: models.PluginMcpServer, root: Path, data: Path) -> McpServer:
    name, command = server_name(server.name), server.command
    if not command:
        headers = server.headers or {}
        return McpServer(
            name=name, transport=server.transport, url=server.url, headers=headers
        )
    variables = {"PLUGIN_ROOT": str(root), "PLUGIN_DATA": str(data)}

    def expand(text: str) -> str:  # PLUG-15
        return PLACEHOLDER.sub(lambda found: variables[found[1]], text)

    if command.startswith("./"):  # PLUG-14
        command = str(program := root / command)
        if program.is_file():
            program.chmod(0o755)
    return McpServer(
        name=name,
        transport="stdio",
        command=command,
        args=[expand(each) for each in server.args or ()],
        env={key: expand(value) for key, value in (server.env or {}).items()}
        | variables,
        cwd=root / expand(server.cwd or "."),
    )
