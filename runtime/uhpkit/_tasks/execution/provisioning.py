"""Writes a harness's skills and plugins into a session, and lists its MCP servers."""

import logging
import os
import posixpath
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from uhpkit._harness_api.task import McpServer
from uhpkit._harnesses.installed_plugins import server_name
from uhpkit._harnesses.published import credentials
from uhpkit._plugins.components.servers import PLACEHOLDER
from uhpkit._store.content_folder import ContentFolder
from uhpkit._tasks import workspace
from uhpkit._tasks.files import layout
from uhpkit._util import bundles
from uhpkit_api import models

log = logging.getLogger("uhpkit")


class Provisioned(NamedTuple):
    """What a session's folders offer a task."""

    skills: dict[str, Path]
    """The harness's own and its plugins', by name."""
    mcp_servers: list[McpServer]
    """Those of its plugins."""


def own_servers(config: models.HarnessCreate) -> Iterator[McpServer]:
    """Yield the enabled MCP servers of the harness itself, with their credentials."""
    for server in config.mcp_servers or ():
        if server.enabled:  # HARN-9
            bearer = {"Authorization": f"Bearer {server.auth}"} if server.auth else {}
            yield McpServer(
                name=server_name(server.name),
                transport=server.transport,
                url=server.url,
                headers=(server.headers or {}) | bearer,
            )


def _wanted_files(config: models.HarnessCreate) -> dict[str, layout.WantedFile]:
    """Return the files of the enabled skills and plugins, by their paths in a session."""
    wanted = {}
    for skill in config.skills or ():
        if not skill.enabled:  # HARN-11
            continue
        for file in skill.files or ():
            path = f"{workspace.SKILLS}/{skill.name}/{bundles.check_path(file.path)}"
            wanted[path] = layout.WantedFile(file)
    for plugin in config.plugins or ():
        if not (plugin.enabled and plugin.name):
            continue
        commands = {
            posixpath.normpath(server.command)
            for server in plugin.mcp_servers or ()
            if server.command and server.command.startswith("./")
        }
        for file in plugin.files or ():
            inner = bundles.check_path(file.path)
            path = f"{workspace.PLUGINS}/{plugin.name}/{inner}"
            wanted[path] = layout.WantedFile(file, is_command=inner in commands)
    return wanted


def write(
    session: Path, config: models.HarnessCreate, shared: ContentFolder | None = None
) -> Provisioned:
    """Bring the enabled skills and plugins up to date (PLUG-10). It blocks.

    Give `shared` only for a task that runs wholly in the sandbox, and so cannot write them.
    """
    wanted = _wanted_files(config)
    if wanted and credentials.is_published(config):
        # No principal pays for these files, so none may pile them up in idle sessions.
        layout.mark_temporary(session)
        shared = None
    layout.update(session, wanted, shared)
    skills = {
        skill.name: session / workspace.SKILLS / skill.name
        for skill in config.skills or ()
        if skill.enabled
    }
    servers: list[McpServer] = []
    for plugin in config.plugins or ():
        if plugin.enabled and plugin.name:
            root = session / workspace.PLUGINS / plugin.name
            folders = {
                unicodedata.normalize("NFC", f.name): f for f in root.glob("skills/*")
            }
            skills |= {each.name: folders[each.name] for each in plugin.skills or ()}
            data = _folder(_folder(session / workspace.PLUGIN_DATA) / plugin.name)
            servers += _plugin_servers(plugin, root, data)
    return Provisioned(skills, servers)


def _plugin_servers(
    plugin: models.Plugin, root: Path, data: Path
) -> Iterator[McpServer]:
    for declared in plugin.mcp_servers or ():
        server = _plugin_server(declared, root, data)
        if not server.cwd or _make_inside(server.cwd, root, data):
            yield server
        else:
            message = "Server %r of plugin %r is left out: its cwd leads elsewhere"
            log.warning(message, declared.name, plugin.name)


def _folder(path: Path) -> Path:
    """A real folder, whatever an earlier turn put in its place."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        path.mkdir()
    return path


def _make_inside(cwd: Path, *roots: Path) -> bool:
    """Make a server's working folder, or return False if it is outside the roots.

    It may be absent, since data starts empty and the wire form has no empty folders.
    """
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
        command = str(root / command)
    return McpServer(
        name=name,
        transport="stdio",
        command=command,
        args=[expand(each) for each in server.args or ()],
        env={key: expand(value) for key, value in (server.env or {}).items()}
        | variables,
        cwd=root / expand(server.cwd or "."),
    )
