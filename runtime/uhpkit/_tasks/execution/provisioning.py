"""The skills and MCP servers that a task gets: the harness's own, and its plugins'."""

import logging
import os
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from uhpkit._harness_api.task import McpServer
from uhpkit._harnesses.installed_plugins import server_name
from uhpkit._plugins.servers import PLACEHOLDER
from uhpkit._tasks import workspace
from uhpkit._util import bundles, filesystem
from uhpkit_api import models

log = logging.getLogger("uhpkit")

READ_ONLY = ("skills", "plugins")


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
    filesystem.write_tree(
        folder, bundles.decode(each.model_dump() for each in files or ())
    )
    return folder


def lay_out(
    session: Path, config: models.HarnessCreate
) -> tuple[dict[str, Path], list[McpServer]]:
    """Write what is enabled afresh (PLUG-10), giving all skills and plugins' servers."""
    for folder in READ_ONLY:
        filesystem.remove(session / folder)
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
            data = _folder(_folder(session / workspace.PLUGIN_DATA) / plugin.name)
            for each in plugin.mcp_servers or ():
                server = _plugin_server(each, root, data)
                if not server.cwd or _make_inside(server.cwd, root, data):
                    servers.append(server)
                else:
                    log.warning(
                        "Server %r of plugin %r is left out: its cwd leads elsewhere",
                        each.name,
                        plugin.name,
                    )
    return skills, servers


def _folder(path: Path) -> Path:
    """A real folder, whatever an earlier turn put in its place."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        path.mkdir()
    return path


def _make_inside(cwd: Path, *roots: Path) -> bool:
    """Data starts empty and the wire form has no empty folders, so `cwd` may be absent."""
    if "\0" in str(cwd):
        return False
    real = Path(os.path.realpath(cwd))
    if not any(real.is_relative_to(root.resolve()) for root in roots):  # PLUG-14
        return False
    with suppress(OSError):  # PLUG-16: that server will not start, but the task does.
        os.makedirs(real, exist_ok=True)
    return True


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
        if os.path.isfile(program):  # Unlike Path's, it allows any length of name.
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
