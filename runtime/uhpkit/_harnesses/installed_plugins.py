"""Plugins in a harness: deriving them from their files, and exporting a harness as one."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from uhpkit._harness_api.base import Base
from uhpkit._plugins import loader, trees
from uhpkit._plugins.authoring import as_json
from uhpkit._plugins.components import manifest
from uhpkit._plugins.model import Diagnostic
from uhpkit._plugins.parsing.json_files import pointer
from uhpkit._plugins.reading import WHOLE_PLUGIN
from uhpkit._util import bundles
from uhpkit_api import errors, models, plugins

MAX_PACKAGE_BYTES = 16 * 1024 * 1024
_MAX_FILES = 20_000


def _plugin_invalid(param: str, path: str, reason: str) -> errors.APIError:
    return errors.PluginInvalidError(
        f"The plugin is not valid: {reason}",
        param=param,
        detail={"path": path, "reason": reason},
    )


def _reason(found: Diagnostic) -> str:
    return f"{found.file}: {found.message}."


def derive(param: str, given: models.Plugin) -> models.Plugin:
    """Load a plugin from its files. Only those, its name and `enabled` count (PLUG-2)."""
    files = given.files or []
    if given.blob and not files:
        raise _plugin_invalid(
            param, "blob", "this server issues no blobs; send 'files'."
        )
    try:
        contents = bundles.decode(each.model_dump() for each in files[: _MAX_FILES + 1])
    except bundles.BundleError as error:
        raise _plugin_invalid(param, error.path, f"{error}.") from None
    if len(files) > _MAX_FILES or sum(map(len, contents.values())) > MAX_PACKAGE_BYTES:
        raise errors.FileTooLargeError(
            f"A plugin may have {MAX_PACKAGE_BYTES} bytes in {_MAX_FILES} files.",
            param=param,
            detail={"max_bytes": MAX_PACKAGE_BYTES},
        )
    package = loader.load(trees.MemoryTree.of(contents), param)
    faults = [each for each in package.diagnostics if each.skipped]
    if any(each.rule == "manifest-version" for each in faults):  # PLUG-4
        raise errors.UnsupportedPluginSchemaError(
            "The manifest is for a version that this server does not have.",
            param=param,
            detail={"supported": list(plugins.SCHEMAS)},
        )
    if not package.manifest:  # PLUG-3
        fatal = next(each for each in faults if each.skipped == WHOLE_PLUGIN)
        raise _plugin_invalid(param, fatal.file, _reason(fatal))
    if given.name not in (None, package.manifest["name"]):
        raise _plugin_invalid(
            param, "plugin.json#/name", "'name' is not the manifest's."
        )
    reasons = {each.skipped or "": _reason(each) for each in reversed(faults)}  # PLUG-5
    return models.Plugin(
        name=package.manifest["name"],
        enabled=given.enabled,
        files=files,
        manifest=models.PluginManifest.model_validate(package.manifest),
        mcp_servers=[
            _server(name, entry) for name, entry in package.mcp_servers.items()
        ],
        skills=[
            models.PluginSkill(name=s.name, description=s.description)
            for s in package.skills
        ],
        skipped=[
            models.PluginSkipped(path=p, reason=reasons[p]) for p in sorted(reasons)
        ],
    )


def _server(name: str, entry: Mapping[str, Any]) -> models.PluginMcpServer:
    return models.PluginMcpServer(  # PLUG-6
        name=name,
        enabled=True,
        transport=entry["type"].removeprefix("streamable-"),
        url=entry.get("url"),
        headers=entry.get("headers"),
        command=entry.get("command"),
        args=entry.get("args"),
        env=entry.get("env"),
        cwd=entry.get("cwd"),
    )


def check_transport(param: str, transport: str, base: Base) -> None:
    """Refuse an MCP server of a kind that a base cannot use."""
    if transport not in base.transports:  # PLUG-16
        raise errors.UnsupportedTransportError(
            "This base cannot use an MCP server of that kind.",
            param=param,
            detail={"transport": transport, "base": base.name},
        )


def server_name(name: str) -> str:
    """Return an MCP server's name for agents, which put it in tool names and on command lines."""
    return re.sub(r"[^A-Za-z0-9_-]+", "_", name).lstrip("-") or "server"


def _components(config: models.HarnessCreate) -> Iterator[tuple[str, str, str]]:
    """Yield the kind, name and owner of everything that must have a name to itself."""
    yield from (
        ("mcp_server", s.name, "harness") for s in config.mcp_servers or () if s.enabled
    )
    yield from (("skill", s.name, "harness") for s in config.skills or () if s.enabled)
    for plugin in config.plugins or ():
        owner = plugin.name or ""
        yield "plugin", owner, owner
        if plugin.enabled:
            yield from (
                ("mcp_server", each.name, owner) for each in plugin.mcp_servers or ()
            )
            yield from (("skill", each.name, owner) for each in plugin.skills or ())


def check_conflicts(config: models.HarnessCreate) -> None:
    """Refuse two enabled skills, MCP servers or plugins with one name."""
    owners: dict[tuple[str, str], str] = {}
    for kind, name, owner in _components(config):
        key = (kind, server_name(name) if kind == "mcp_server" else name)
        if key in owners:  # PLUG-11
            raise errors.PluginConflictError(
                f"The {kind} name {name!r} is used twice; remove or disable one.",
                param="plugins",
                detail={
                    "component": kind,
                    "name": name,
                    "between": [owners[key], owner],
                },
            )
        owners[key] = owner


def export(harness_id: str, config: models.HarnessCreate) -> models.Plugin:
    """Return a harness's own enabled servers and skills as a plugin (PLUG-12)."""
    name = manifest.slug(config.name or "") or manifest.slug(harness_id)
    contents = {
        "plugin.json": as_json({"$schema": plugins.MANIFEST_SCHEMA, "name": name})
    }
    servers = [each for each in config.mcp_servers or () if each.enabled]
    if servers:
        entries = {
            each.name: {
                "type": "sse" if each.transport == "sse" else "streamable-http",
                "url": each.url,
            }
            for each in servers
        }
        contents["mcp.json"] = as_json(
            {"$schema": plugins.MCP_SCHEMA, "mcpServers": entries}
        )
    files = [models.SkillFile.model_validate(each) for each in bundles.encode(contents)]
    files += [
        file.model_copy(
            update={"path": f"skills/{skill.name}/{bundles.check_path(file.path)}"}
        )
        for skill in config.skills or ()
        if skill.enabled
        for file in skill.files or ()
    ]
    plugin = derive("skills", models.Plugin(files=files))
    plugin.skipped = [*(plugin.skipped or ()), *_omissions(servers)]
    return plugin


def _omissions(servers: Sequence[models.McpServer]) -> Iterator[models.PluginSkipped]:
    for server in servers:
        for field in [each for each in ("auth", "headers") if getattr(server, each)]:
            yield models.PluginSkipped(
                path=pointer("mcp.json", "mcpServers", server.name),
                reason=f"Its {field} may be secret and is left out; enter it again.",
            )
