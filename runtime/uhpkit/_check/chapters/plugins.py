"""Checks of installing, exporting and using plugins. Only the last one runs a task."""

import json

from uhpkit._check.assertions import Skipped, expect, expect_equal
from uhpkit._check.client import Json, ServerUnderTest, paths
from uhpkit._check.declarations import Chapter
from uhpkit._check.fixtures import prompts, unknown
from uhpkit._check.fixtures.harnesses import (
    new_harness,
    post_harness,
    post_stdio_plugin,
    usable_base,
)
from uhpkit._check.fixtures.packages import (
    BINARY,
    MANIFEST,
    NOTES_SKILL,
    SCHEMA,
    decode_files,
    expect_files,
    mcp_file,
    plugin_package,
    skill_manifest,
)
from uhpkit._check.fixtures.ticket_server import TicketHarness, relay_harness
from uhpkit._check.responses import output_items, text_of
from uhpkit_api import models

chapter = Chapter("plugins", needs="plugins")

_HTTP_SERVER = {"type": "streamable-http", "url": unknown.MCP_URL}
_STDIO_SERVER = {"type": "stdio", "command": "true", "args": ["${PLUGIN_ROOT}/data"]}
_SKILL_FILE = skill_manifest("notes", "skills/notes/")
_PACKAGE = plugin_package(
    mcp_file(docs=_HTTP_SERVER),
    _SKILL_FILE,
    {"path": "skills/notes/raw.bin", "content_b64": BINARY},
)


def _names(owner: Json, field: str) -> list[str]:
    return sorted(each["name"] for each in owner.get(field) or ())


async def _install(server: ServerUnderTest, base: str, plugin: Json) -> Json:
    """Create a harness with a plugin, and return the harness as a later read gives it."""
    created = await new_harness(server, base, plugins=[plugin])
    harness = await server.read(paths.of_harness(created), models.Harness)
    expect_equal(len(harness.get("plugins", ())), 1, "the number of plugins")
    return harness


async def _expect_package_files(server: ServerUnderTest, harness: Json) -> None:
    reply = await server.get(f"{paths.of_harness(harness)}/plugins/kit/files")
    expect_files(reply, _PACKAGE["files"])


@chapter.check("PLUG-1", official="P-01")
async def schemas(server: ServerUnderTest) -> str:
    """Discovery names the manifest schemas that the server installs."""
    found = server.discovery.get("plugin_schemas") or []
    expect(MANIFEST["$schema"] in found, f"plugin_schemas {found} lacks 1.0.0")
    return f"{found}"


@chapter.check("PLUG-2", usable_base, official="P-02")
async def derived(server: ServerUnderTest, base: str) -> str:
    """A plugin's parts come from its files, and stay apart from the harness's own."""
    claims = {"skills": [{"name": "claimed", "description": "Not in the files"}]}
    harness = await _install(server, base, _PACKAGE | claims)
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
async def placeholders(server: ServerUnderTest, base: str) -> str:
    """A stdio server is reported with its placeholders as they were written."""
    plugin = plugin_package(mcp_file(tool=_STDIO_SERVER))
    reply = await post_stdio_plugin(server, base, plugin)
    [found] = reply.expect_ok()["plugins"][0]["mcpServers"]
    expect_equal(found.get("transport"), "stdio", "the transport")
    expect_equal(found.get("args"), _STDIO_SERVER["args"], "args")
    return f"args is {found['args']}"


@chapter.check("PLUG-9", usable_base, official="P-02")
async def package_files(server: ServerUnderTest, base: str) -> str:
    """An installed package is read back byte for byte."""
    harness = await _install(server, base, _PACKAGE)
    await _expect_package_files(server, harness)
    reply = await server.get(f"{paths.of_harness(harness)}/plugins/absent/files")
    reply.expect_error(404, "plugin_not_found")
    return f"{len(_PACKAGE['files'])} files are intact"


@chapter.check("PLUG-3", usable_base, official="P-03")
async def invalid_package(server: ServerUnderTest, base: str) -> str:
    """A missing manifest, a bad name or an escaping path is plugin_invalid."""
    escaping = {"path": "../uhpkit-check.md", "content": "ok"}
    for flaw, plugin in (
        ("no plugin.json", {"files": [_SKILL_FILE]}),
        ("a bad name", plugin_package(manifest={"name": "No Name"})),
        ("an escaping path", plugin_package(escaping)),
    ):
        reply = await post_harness(server, base, plugins=[plugin])
        reply.request += f" with {flaw}"
        reply.expect_error(422, "plugin_invalid")
    return "422 plugin_invalid for all three"


@chapter.check("PLUG-4", usable_base, official="P-09")
async def unknown_schema(server: ServerUnderTest, base: str) -> str:
    """A manifest of an unknown version is refused with the supported ones."""
    plugin = plugin_package(manifest={"$schema": SCHEMA.format("99.0.0", "plugin")})
    reply = await post_harness(server, base, plugins=[plugin])
    evidence = reply.expect_error(422, "unsupported_plugin_schema")
    supported = reply.error_detail().get("supported", ())
    offered = server.discovery.get("plugin_schemas") or ()
    expect_equal(sorted(supported), sorted(offered), "supported")
    return evidence


@chapter.check("PLUG-5", usable_base, official="P-07")
async def skipped_parts(server: ServerUnderTest, base: str) -> str:
    """A bad server or skill costs only itself, and is listed in skipped."""
    servers = mcp_file(docs=_HTTP_SERVER, bad={"type": "streamable-http"})
    bad_skill = skill_manifest("other", "skills/bad/")
    package = plugin_package(servers, _SKILL_FILE, bad_skill)
    [plugin] = (await _install(server, base, package))["plugins"]
    loaded = _names(plugin, "mcpServers") + _names(plugin, "skills")
    expect_equal(loaded, ["docs", "notes"], "what loaded")
    skipped = sorted(each["path"] for each in plugin.get("skipped", ()))
    expect_equal(skipped, ["mcp.json#/mcpServers/bad", "skills/bad"], "skipped")
    return f"skipped {skipped}"


@chapter.check("PLUG-11", usable_base, official="P-04")
async def component_conflict(server: ServerUnderTest, base: str) -> str:
    """A server or skill name that the harness already uses is plugin_conflict."""
    for component, name, own in (
        ("mcp_server", "docs", {"mcp_servers": [unknown.MCP_SERVER]}),
        ("skill", "notes", {"skills": [NOTES_SKILL]}),
    ):
        reply = await post_harness(server, base, plugins=[_PACKAGE], **own)
        reply.expect_error(409, "plugin_conflict")
        detail = reply.error_detail()
        found = detail.get("component"), detail.get("name")
        expect_equal(found, (component, name), "the conflict")
        expect_equal(sorted(detail.get("between", ())), ["harness", "kit"], "between")
    return "409 plugin_conflict, naming both owners"


@chapter.check("PLUG-11", usable_base, official="P-10")
async def name_conflict(server: ServerUnderTest, base: str) -> str:
    """Two plugins of one name are plugin_conflict."""
    reply = await post_harness(server, base, plugins=[plugin_package()] * 2)
    return reply.expect_error(409, "plugin_conflict")


@chapter.check("PLUG-8", usable_base, official="P-05")
async def survives_edit(server: ServerUnderTest, base: str) -> str:
    """Writing back a harness as it was read keeps its plugins."""
    harness = await _install(server, base, _PACKAGE)
    renamed = harness | {"name": f"{harness['name']}-renamed"}
    (await server.put(paths.of_harness(harness), renamed)).expect_ok()
    await _expect_package_files(server, harness)
    return "intact after a rename"


@chapter.check("PLUG-8", usable_base, official="P-08")
async def disabled(server: ServerUnderTest, base: str) -> str:
    """A disabled plugin stays installed and disabled."""
    harness = await _install(server, base, _PACKAGE | {"enabled": False})
    saved = (await server.put(paths.of_harness(harness), harness)).expect_ok()
    for each in (harness, saved):
        expect_equal([p.get("enabled") for p in each["plugins"]], [False], "enabled")
    await _expect_package_files(server, harness)
    return "still disabled after a write, with its files"


@chapter.check("PLUG-12", usable_base, official="P-06")
async def export(server: ServerUnderTest, base: str) -> str:
    """A harness exports as a plugin that installs, without its credentials."""
    secret = "uhpkit-check-not-a-secret"
    entry = unknown.MCP_SERVER | {"headers": {"X-Key": secret}, "auth": secret}
    created = await new_harness(server, base, mcp_servers=[entry], skills=[NOTES_SKILL])
    reply = await server.get(f"{paths.of_harness(created)}/plugin")
    exported = reply.expect_ok(models.Plugin)
    everything = reply.body + b"".join(decode_files(exported["files"]).values())
    expect(secret.encode() not in everything, "the export holds a credential")
    expect(exported.get("skipped"), "the stripped credentials are not noted in skipped")
    [copy] = (await _install(server, base, {"files": exported["files"]}))["plugins"]
    loaded = _names(copy, "mcpServers") + _names(copy, "skills")
    expect_equal(loaded, ["docs", "notes"], "what the export installs")
    return "no credential, and it installs"


@chapter.check("PLUG-10", relay_harness, official="P-11", tasks=1)
async def tool_call(server: ServerUnderTest, harness: TicketHarness) -> str:
    """A plugin's MCP server answers the agent's call."""
    metadata = {"harness_id": harness.id}
    response = await server.run(prompts.CALL_ONCE, metadata=metadata)
    if harness.ticket(1) in json.dumps(response["output"]):
        return "the answer of the plugin's server is in the output"
    said = text_of(response)
    lacks_tool = prompts.NO_TOOL_ANSWER in said.lower()
    expect(not lacks_tool, "the agent says that it lacks the tool")
    calls = output_items(response, "function_call")
    is_called = any(prompts.TOOL in each.get("name", "") for each in calls)
    expect(not is_called, f"the call did not get the tool's answer: {said}")
    raise Skipped(prompts.NOT_CALLED)
