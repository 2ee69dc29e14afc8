"""Reading and managing harnesses. Only those that a check made are ever changed."""

from uhpkit._check import paths
from uhpkit._check.registry import Chapter
from uhpkit._check.replies import Json
from uhpkit._check.scenarios import (
    BRIEF,
    MCP_URL,
    chosen_harness,
    post_harness,
    usable_base,
)
from uhpkit._check.server import Server
from uhpkit._check.verdicts import assume, expect, expect_equal, expect_keys
from uhpkit._check.wire_files import BINARY, expect_files, skill_manifest
from uhpkit_api import models

chapter = Chapter("harnesses")

_SKILL_FILES = [
    skill_manifest("notes"),
    {"path": "references/é.md", "content": "One\r\ntwo\n"},
    {"path": "assets/raw.bin", "content_b64": BINARY},
]
_SKILL = {"name": "notes", "files": _SKILL_FILES}
_YEAR_2001_IN_MILLISECONDS = 10**12


@chapter.check("HARN-2", official="H-01")
async def listing(server: Server) -> str:
    """Harnesses are listed in their documented form."""
    listed = (await server.get("/v1/harnesses")).ok(models.HarnessList)["harnesses"]
    for harness in listed:
        expect_keys(harness, "object createdAt", harness["id"])
        expect(
            harness["createdAt"] >= _YEAR_2001_IN_MILLISECONDS,
            f"createdAt {harness['createdAt']} is not in milliseconds",
        )
    return f"{len(listed)} listed"


@chapter.check("HARN-1", chosen_harness, official="H-02")
async def read(server: Server, harness: Json) -> str:
    """A listed harness can be read by its id."""
    found = (await server.get(paths.of_harness(harness))).ok(models.Harness)
    expect_equal(found["id"], harness["id"], "the id")
    return f"read {found['id']}"


@chapter.check("HARN-6", official="H-03")
async def model_catalogue(server: Server) -> str:
    """Models are listed by backend, each with its availability."""
    backends = (await server.get("/v1/models")).ok(models.ModelCatalog)["backends"]
    return f"backends {list(backends)}"


@chapter.check("HARN-6", chosen_harness, official="H-04")
async def own_models(server: Server, harness: Json) -> str:
    """A harness lists the models that it can use."""
    reply = await server.get(f"{paths.of_harness(harness)}/models")
    found = reply.ok(models.HarnessModels)
    expect_equal(found.get("harness_id"), harness["id"], "harness_id")
    return f"{len(found['models'])} listed"


@chapter.check("NEW-5", chosen_harness, needs="2026-10-19")
async def fallback_model(server: Server, harness: Json) -> str:
    """The deprecated fallback, if it is sent, repeats the default model."""
    found = (await server.get(f"{paths.of_harness(harness)}/models")).ok()
    assume(found.get("fallback"), "no fallback is named, which the schema allows")
    expect_equal(found["fallback"], found.get("default"), "fallback")
    return f"both are {found['fallback']}"


@chapter.check("HARN-4", usable_base, official="F-01")
async def update(server: Server, base: str) -> str:
    """PUT replaces the configuration, and keeps the identity."""
    made = (await post_harness(server, base, system_prompt="Hi")).ok(models.Harness)
    expect_equal(made.get("systemPrompt"), "Hi", "systemPrompt")
    path, name = paths.of_harness(made), f"{made['name']}-renamed"
    (await server.put(path, {"base": base, "name": name})).ok(models.Harness)
    found = (await server.get(path)).ok()
    expect_equal(found["name"], name, "the name after PUT")
    expect(found.get("systemPrompt") != "Hi", "a field that PUT left out was kept")
    for fixed in ("id", "base", "createdAt"):
        expect_equal(found.get(fixed), made.get(fixed), f"{fixed} after PUT")
    return "created, replaced and read back"


@chapter.check("HARN-5", usable_base, official="F-01 F-07")
async def delete(server: Server, base: str) -> str:
    """A deleted harness is gone."""
    made = (await post_harness(server, base)).ok()
    path = paths.of_harness(made)
    (await server.delete(path)).ok(models.HarnessDeleted)
    (await server.get(path)).refused(404, "harness_not_found")
    listed = await server.get("/v1/harnesses")
    expect(made["id"] not in listed.text, "the deleted harness is still listed")
    return "404 afterwards, and not listed"


@chapter.check("HARN-5", usable_base, official="F-09", tasks=1)
async def work_outlives_harness(server: Server, base: str) -> str:
    """A deleted harness's responses and sessions stay readable."""
    made = (await post_harness(server, base)).ok()
    response = await server.run(BRIEF, metadata={"harness_id": made["id"]})
    deletion = (await server.delete(paths.of_harness(made))).ok()
    is_retired = deletion.get("sessions") == "retired"
    assume(
        not (is_retired and server.has("harness_retirement")),
        "the server retires sessions with their harness, as it reports",
    )
    await server.reread(response)
    if server.has("session_listing"):
        (await server.get(paths.of_session(response))).ok()
    return "readable after the deletion"


@chapter.check("HARN-3", official="F-02", needs="harness_management")
async def unsupported_base(server: Server) -> str:
    """A base that the server lacks is refused."""
    (await post_harness(server, "uhpkit-no-such-base")).refused(422, "unsupported_base")
    return "422 unsupported_base"


@chapter.check("HARN-10", usable_base, official="F-03")
async def skill_files(server: Server, base: str) -> str:
    """A skill's folder is kept byte for byte."""
    path = paths.of_harness((await post_harness(server, base, skills=[_SKILL])).ok())
    expect_files(await server.get(f"{path}/skills/notes/files"), _SKILL_FILES)
    return "nested, binary and CRLF files are intact"


@chapter.check("HARN-12", usable_base, official="F-04")
async def skill_survives_edit(server: Server, base: str) -> str:
    """Writing back a harness as it was read keeps its skills."""
    path = paths.of_harness((await post_harness(server, base, skills=[_SKILL])).ok())
    found = (await server.get(path)).ok()
    (await server.put(path, found | {"name": f"{found['name']}-renamed"})).ok()
    expect_files(await server.get(f"{path}/skills/notes/files"), _SKILL_FILES)
    return "intact after a rename"


@chapter.check("HARN-10", usable_base, official="F-05")
async def bad_skill(server: Server, base: str) -> str:
    """A skill with no SKILL.md, or with a path that leaves it, is refused."""
    escaping = {"path": "../uhpkit-check.md", "content": "ok"}
    for flaw, files in (
        ("no SKILL.md", _SKILL_FILES[1:]),
        ("an escaping path", [*_SKILL_FILES, escaping]),
    ):
        reply = await post_harness(server, base, skills=[_SKILL | {"files": files}])
        reply.request += f" with {flaw}"
        reply.expect_status(400, 422)
    return "both are refused"


@chapter.check("HARN-8", usable_base, official="F-06")
async def tool_settings(server: Server, base: str) -> str:
    """MCP servers and disabled tools are read back as they were written."""
    entry = {"name": "docs", "url": MCP_URL, "transport": "http", "enabled": False}
    made = await post_harness(
        server, base, mcp_servers=[entry], disabled_tools=["WebSearch"]
    )
    found = (await server.get(paths.of_harness(made.ok()))).ok(models.Harness)
    servers = [{k: s.get(k) for k in entry} for s in found.get("mcpServers", ())]
    expect_equal(servers, [entry], "mcpServers")
    expect_equal(found.get("disabledTools"), ["WebSearch"], "disabledTools")
    return "a disabled server and a disabled tool are kept"
