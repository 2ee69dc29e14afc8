"""Installing and exporting plugins. No task runs, so no server of theirs starts."""

from uhpkit._check import paths
from uhpkit._check.registry import Chapter
from uhpkit._check.replies import Json
from uhpkit._check.scenarios import MCP_URL, post_harness, usable_base
from uhpkit._check.server import Server
from uhpkit._check.verdicts import assume, expect, expect_equal
from uhpkit._check.wire_files import (
    BINARY,
    MANIFEST,
    SCHEMA,
    contents,
    expect_files,
    mcp_file,
    plugin_package,
    skill_manifest,
)
from uhpkit_api import models

chapter = Chapter("plugins", needs="plugins")

_REMOTE = {"type": "streamable-http", "url": MCP_URL}
_LOCAL = {"type": "stdio", "command": "true", "args": ["${PLUGIN_ROOT}/data"]}


def _names(owner: Json, field: str) -> list[str]:
    return sorted(each["name"] for each in owner.get(field) or ())


_NOTES = skill_manifest("notes", "skills/notes/")
_KIT = plugin_package(
    mcp_file(docs=_REMOTE),
    _NOTES,
    {"path": "skills/notes/raw.bin", "content_b64": BINARY},
)


async def _install(server: Server, base: str, plugin: Json) -> Json:
    """The harness, as a later read gives it."""
    made = (await post_harness(server, base, plugins=[plugin])).ok()
    harness = (await server.get(paths.of_harness(made))).ok(models.Harness)
    expect_equal(len(harness.get("plugins", ())), 1, "the number of plugins")
    return harness


async def _expect_kit(server: Server, harness: Json) -> None:
    reply = await server.get(f"{paths.of_harness(harness)}/plugins/kit/files")
    expect_files(reply, _KIT["files"])


@chapter.check("PLUG-1", official="P-01")
async def schemas(server: Server) -> str:
    """Discovery names the manifest schemas that the server installs."""
    found = server.discovery.get("plugin_schemas") or []
    expect(MANIFEST["$schema"] in found, f"plugin_schemas {found} lacks 1.0.0")
    return f"{found}"


@chapter.check("PLUG-2", usable_base, official="P-02")
async def derived(server: Server, base: str) -> str:
    """A plugin's parts come from its files, and stay apart from the harness's own."""
    claims = {"skills": [{"name": "claimed", "description": "Not in the files"}]}
    harness = await _install(server, base, _KIT | claims)
    [plugin] = harness["plugins"]
    expect_equal(plugin.get("manifest", {}).get("name"), "kit", "the manifest's name")
    expect_equal(_names(plugin, "skills"), ["notes"], "the list of skills")
    servers = [(s["name"], s.get("transport")) for s in plugin.get("mcpServers", ())]
    expect_equal(servers, [("docs", "http")], "the list of MCP servers")
    expect_equal(plugin.get("skipped"), [], "skipped")
    own = _names(harness, "skills") + _names(harness, "mcpServers")
    expect(not {"notes", "docs"} & set(own), f"the harness shows {own} as its own")
    return "one skill and one MCP server, in the plugin only"


@chapter.check("PLUG-6", usable_base, official="P-02")
async def placeholders(server: Server, base: str) -> str:
    """A stdio server is reported with its placeholders as they were written."""
    reply = await post_harness(
        server, base, plugins=[plugin_package(mcp_file(tool=_LOCAL))]
    )
    is_refused = reply.status == 422 and "unsupported_transport" in reply.text
    assume(not is_refused, f"the base {base} runs no stdio servers")
    [found] = reply.ok()["plugins"][0]["mcpServers"]
    expect_equal(found.get("transport"), "stdio", "the transport")
    expect_equal(found.get("args"), _LOCAL["args"], "args")
    return f"args is {found['args']}"


@chapter.check("PLUG-9", usable_base, official="P-02")
async def package_files(server: Server, base: str) -> str:
    """An installed package is read back byte for byte."""
    harness = await _install(server, base, _KIT)
    await _expect_kit(server, harness)
    reply = await server.get(f"{paths.of_harness(harness)}/plugins/absent/files")
    reply.refused(404, "plugin_not_found")
    return f"{len(_KIT['files'])} files are intact"


@chapter.check("PLUG-3", usable_base, official="P-03")
async def invalid_package(server: Server, base: str) -> str:
    """A missing manifest, a bad name or an escaping path is plugin_invalid."""
    for flaw, plugin in (
        ("no plugin.json", {"files": [_NOTES]}),
        ("a bad name", plugin_package(manifest={"name": "No Name"})),
        (
            "an escaping path",
            plugin_package({"path": "../uhpkit-check.md", "content": "ok"}),
        ),
    ):
        reply = await post_harness(server, base, plugins=[plugin])
        reply.request += f" with {flaw}"
        reply.refused(422, "plugin_invalid")
    return "422 plugin_invalid for all three"


@chapter.check("PLUG-4", usable_base, official="P-09")
async def unknown_schema(server: Server, base: str) -> str:
    """A manifest of an unknown version is refused with the supported ones."""
    plugin = plugin_package(manifest={"$schema": SCHEMA.format("99.0.0", "plugin")})
    reply = await post_harness(server, base, plugins=[plugin])
    detail = reply.refused(422, "unsupported_plugin_schema")
    offered = server.discovery.get("plugin_schemas")
    expect_equal(
        sorted(detail.get("supported", ())), sorted(offered or ()), "supported"
    )
    return "422 unsupported_plugin_schema"


@chapter.check("PLUG-5", usable_base, official="P-07")
async def skipped_parts(server: Server, base: str) -> str:
    """A bad server or skill costs only itself, and is listed in skipped."""
    servers = mcp_file(docs=_REMOTE, bad={"type": "streamable-http"})
    bad_skill = skill_manifest("other", "skills/bad/")
    harness = await _install(server, base, plugin_package(servers, _NOTES, bad_skill))
    [plugin] = harness["plugins"]
    loaded = _names(plugin, "mcpServers") + _names(plugin, "skills")
    expect_equal(loaded, ["docs", "notes"], "what loaded")
    skipped = sorted(each["path"] for each in plugin.get("skipped", ()))
    expect_equal(skipped, ["mcp.json#/mcpServers/bad", "skills/bad"], "skipped")
    return f"skipped {skipped}"


@chapter.check("PLUG-11", usable_base, official="P-04")
async def component_conflict(server: Server, base: str) -> str:
    """A server or skill name that the harness already uses is plugin_conflict."""
    skill = {"name": "notes", "files": [skill_manifest("notes")]}
    for component, name, own in (
        ("mcp_server", "docs", {"mcp_servers": [{"name": "docs", "url": MCP_URL}]}),
        ("skill", "notes", {"skills": [skill]}),
    ):
        reply = await post_harness(server, base, plugins=[_KIT], **own)
        detail = reply.refused(409, "plugin_conflict")
        found = detail.get("component"), detail.get("name")
        expect_equal(found, (component, name), "the conflict")
        expect_equal(sorted(detail.get("between", ())), ["harness", "kit"], "between")
    return "409 plugin_conflict, naming both owners"


@chapter.check("PLUG-11", usable_base, official="P-10")
async def name_conflict(server: Server, base: str) -> str:
    """Two plugins of one name are plugin_conflict."""
    reply = await post_harness(
        server, base, plugins=[plugin_package(), plugin_package()]
    )
    reply.refused(409, "plugin_conflict")
    return "409 plugin_conflict"


@chapter.check("PLUG-8", usable_base, official="P-05")
async def survives_edit(server: Server, base: str) -> str:
    """Writing back a harness as it was read keeps its plugins."""
    harness = await _install(server, base, _KIT)
    renamed = harness | {"name": f"{harness['name']}-renamed"}
    (await server.put(paths.of_harness(harness), renamed)).ok()
    await _expect_kit(server, harness)
    return "intact after a rename"


@chapter.check("PLUG-8", usable_base, official="P-08")
async def disabled(server: Server, base: str) -> str:
    """A disabled plugin stays installed and disabled."""
    harness = await _install(server, base, _KIT | {"enabled": False})
    saved = (await server.put(paths.of_harness(harness), harness)).ok()
    for each in (harness, saved):
        expect_equal([p.get("enabled") for p in each["plugins"]], [False], "enabled")
    await _expect_kit(server, harness)
    return "still disabled after a write, with its files"


@chapter.check("PLUG-12", usable_base, official="P-06")
async def export(server: Server, base: str) -> str:
    """A harness exports as a plugin that installs, without its credentials."""
    secret = "uhpkit-check-not-a-secret"
    entry = {"name": "docs", "url": MCP_URL, "headers": {"X-Key": secret}}
    skill = {"name": "notes", "files": [skill_manifest("notes")]}
    made = await post_harness(
        server, base, mcp_servers=[entry | {"auth": secret}], skills=[skill]
    )
    reply = await server.get(f"{paths.of_harness(made.ok())}/plugin")
    exported = reply.ok(models.Plugin)
    everything = reply.body + b"".join(contents(exported["files"]).values())
    expect(secret.encode() not in everything, "the export holds a credential")
    expect(exported.get("skipped"), "the stripped credentials are not noted in skipped")
    [copy] = (await _install(server, base, {"files": exported["files"]}))["plugins"]
    loaded = _names(copy, "mcpServers") + _names(copy, "skills")
    expect_equal(loaded, ["docs", "notes"], "what the export installs")
    return "no credential, and it installs"
