"""Checks of reading and managing harnesses. They change only those that they created."""

from typing import NamedTuple

from uhpkit._check.assertions import Skipped, assume, expect, expect_equal
from uhpkit._check.client import HttpReply, Json, ServerUnderTest, paths
from uhpkit._check.declarations import Chapter, scenario
from uhpkit._check.fixtures import prompts, unknown
from uhpkit._check.fixtures.harnesses import new_harness, post_harness, usable_base
from uhpkit._check.fixtures.packages import BINARY, expect_files, skill_manifest
from uhpkit._check.fixtures.sessions import delete_session
from uhpkit._check.shapes import expect_keys, expect_milliseconds
from uhpkit_api import models

chapter = Chapter("harnesses")

_SKILL_FILES = [
    skill_manifest("notes"),
    {"path": "references/é.md", "content": "One\r\ntwo\n"},
    {"path": "assets/raw.bin", "content_b64": BINARY},
]
_SKILL = {"name": "notes", "files": _SKILL_FILES}
_TYPO = {"system_promt": "Hi"}


class DeletedHarness(NamedTuple):
    """The answer to a harness's deletion, and the response of the one task that it ran."""

    deletion: Json
    response: Json


@scenario(usable_base, tasks=1)
async def deleted_harness(server: ServerUnderTest, base: str) -> DeletedHarness:
    """A harness that ran one task, and was deleted."""
    created = await new_harness(server, base)
    response = await server.run(prompts.SHORT, metadata={"harness_id": created["id"]})
    deletion = (await server.delete(paths.of_harness(created))).expect_ok()
    if deletion.get("sessions") == "retired" and server.has("harness_retirement"):
        raise Skipped("the server retires sessions with their harness, as it reports")
    return DeletedHarness(deletion, response)


@scenario()
async def chosen_harness(server: ServerUnderTest) -> Json:
    """The harness that the user chose, or else the first that is listed."""
    listed = await server.list_harnesses()
    assume(listed, "the server lists no harness")
    return next((h for h in listed if h["id"] == server.harness_id), listed[0])


@chapter.check("HARN-2", official="H-01")
async def listing(server: ServerUnderTest) -> str:
    """Harnesses are listed in their documented form."""
    listed = (await server.read("/v1/harnesses", models.HarnessList))["harnesses"]
    for harness in listed:
        expect_keys(harness, "object createdAt", harness["id"])
        expect_milliseconds(harness["createdAt"])
    return f"{len(listed)} listed"


@chapter.check("HARN-1", chosen_harness, official="H-02")
async def read(server: ServerUnderTest, harness: Json) -> str:
    """A listed harness can be read by its id."""
    found = await server.read(paths.of_harness(harness), models.Harness)
    expect_equal(found["id"], harness["id"], "the id")
    return f"read {found['id']}"


@chapter.check("HARN-6", official="H-03")
async def model_catalogue(server: ServerUnderTest) -> str:
    """Models are listed by backend, each with its availability."""
    backends = (await server.read("/v1/models", models.ModelCatalog))["backends"]
    return f"backends {list(backends)}"


@chapter.check("HARN-6", chosen_harness, official="H-04")
async def own_models(server: ServerUnderTest, harness: Json) -> str:
    """A harness lists the models that it can use."""
    path = f"{paths.of_harness(harness)}/models"
    found = await server.read(path, models.HarnessModels)
    expect_equal(found.get("harness_id"), harness["id"], "harness_id")
    return f"{len(found['models'])} listed"


@chapter.check("NEW-5", chosen_harness, needs="2026-10-19")
async def fallback_model(server: ServerUnderTest, harness: Json) -> str:
    """The deprecated fallback, if it is sent, repeats the default model."""
    found = await server.read(f"{paths.of_harness(harness)}/models")
    assume(found.get("fallback"), "no fallback is named, which the schema allows")
    expect_equal(found["fallback"], found.get("default"), "fallback")
    return f"both are {found['fallback']}"


@chapter.check("HARN-4", usable_base, official="F-01")
async def update(server: ServerUnderTest, base: str) -> str:
    """PUT replaces the configuration, and keeps the identity."""
    reply = await post_harness(server, base, system_prompt="Hi")
    created = reply.expect_ok(models.Harness)
    expect_equal(created.get("systemPrompt"), "Hi", "systemPrompt")
    path = paths.of_harness(created)
    name = f"{created['name']}-renamed"
    (await server.put(path, {"base": base, "name": name})).expect_ok(models.Harness)
    found = await server.read(path)
    expect_equal(found["name"], name, "the name after PUT")
    expect(found.get("systemPrompt") != "Hi", "a field that PUT left out was kept")
    for fixed in ("id", "base", "createdAt"):
        expect_equal(found.get(fixed), created.get(fixed), f"{fixed} after PUT")
    return "created, replaced and read back"


@chapter.check("HARN-5", usable_base, official="F-01 F-07")
async def delete(server: ServerUnderTest, base: str) -> str:
    """A deleted harness is gone."""
    created = await new_harness(server, base)
    path = paths.of_harness(created)
    (await server.delete(path)).expect_ok(models.HarnessDeleted)
    (await server.get(path)).expect_error(404, "harness_not_found")
    listed = await server.get("/v1/harnesses")
    expect(created["id"] not in listed.text, "the deleted harness is still listed")
    return "404 afterwards, and not listed"


@chapter.check("HARN-5", deleted_harness, official="F-09")
async def work_outlives_harness(server: ServerUnderTest, gone: DeletedHarness) -> str:
    """A deleted harness's responses and sessions stay readable."""
    await server.reread(gone.response)
    if server.has("session_listing"):
        await server.read(paths.of_session(gone.response))
    return "readable after the deletion"


@chapter.check("RETIRE-1", deleted_harness, official="F-09", needs="sessions")
async def not_retired(server: ServerUnderTest, gone: DeletedHarness) -> str:
    """Without retirement, a deleted harness's sessions are kept until each is deleted."""
    assume(not server.has("harness_retirement"), "the server has harness_retirement")
    expect_equal(gone.deletion.get("sessions", "kept"), "kept", "the answer's sessions")
    await delete_session(server, gone.response)
    (await server.get(paths.of_response(gone.response))).expect_status(404)
    return "its session was kept, and could be deleted"


@chapter.check("HARN-3", official="F-02", needs="harness_management")
async def unsupported_base(server: ServerUnderTest) -> str:
    """A base that the server lacks is refused."""
    reply = await post_harness(server, unknown.BASE)
    return reply.expect_error(422, "unsupported_base")


@chapter.check("HARN-10", usable_base, official="F-03")
async def skill_files(server: ServerUnderTest, base: str) -> str:
    """A skill's folder is kept byte for byte."""
    path = paths.of_harness(await new_harness(server, base, skills=[_SKILL]))
    expect_files(await server.get(f"{path}/skills/notes/files"), _SKILL_FILES)
    return "nested, binary and CRLF files are intact"


@chapter.check("HARN-12", usable_base, official="F-04")
async def skill_survives_edit(server: ServerUnderTest, base: str) -> str:
    """Writing back a harness as it was read keeps its skills."""
    path = paths.of_harness(await new_harness(server, base, skills=[_SKILL]))
    found = await server.read(path)
    (await server.put(path, found | {"name": f"{found['name']}-renamed"})).expect_ok()
    expect_files(await server.get(f"{path}/skills/notes/files"), _SKILL_FILES)
    return "intact after a rename"


@chapter.check("HARN-10", usable_base, official="F-05")
async def bad_skill(server: ServerUnderTest, base: str) -> str:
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
async def tool_settings(server: ServerUnderTest, base: str) -> str:
    """MCP servers and disabled tools are read back as they were written."""
    entry = unknown.MCP_SERVER | {"transport": "http", "enabled": False}
    created = await new_harness(
        server, base, mcp_servers=[entry], disabled_tools=["WebSearch"]
    )
    found = await server.read(paths.of_harness(created), models.Harness)
    servers = [{k: s.get(k) for k in entry} for s in found.get("mcpServers", ())]
    expect_equal(servers, [entry], "mcpServers")
    expect_equal(found.get("disabledTools"), ["WebSearch"], "disabledTools")
    return "a disabled server and a disabled tool are kept"


async def _put_harness(
    server: ServerUnderTest, harness: Json, etag: str | None = None, **fields: object
) -> HttpReply:
    body = {"base": harness["base"], "name": harness["name"], **fields}
    headers = {"If-Match": etag} if etag else None
    path = paths.of_harness(harness)
    reply = await server.request("PUT", path, headers=headers, json=body)
    if etag:
        reply.request += f" with If-Match {etag}"
    return reply


async def _read_etag(server: ServerUnderTest, harness: Json) -> str:
    reply = await server.get(paths.of_harness(harness))
    reply.expect_ok()
    assume("etag" in reply.headers, "the server sends no ETag, which is allowed")
    return str(reply.headers["etag"])


@chapter.check("NEW-2", usable_base, needs="2026-10-19")
async def unknown_field(server: ServerUnderTest, base: str) -> str:
    """A field that a harness does not have is refused by its name."""
    created = await new_harness(server, base)
    for reply in (
        await post_harness(server, base, **_TYPO),
        await _put_harness(server, created, None, **_TYPO),
    ):
        reply.expect_status(422)
        expect("system_promt" in str(reply.error()), f"the field is not named: {reply}")
    return "422 for POST and PUT"


@chapter.check("NEW-2", usable_base, needs="2026-10-19")
async def unknown_default_model(server: ServerUnderTest, base: str) -> str:
    """A default model that the base cannot run is refused."""
    reply_to_post = await post_harness(server, base, default_model=unknown.MODEL)
    if reply_to_post.is_success:
        # Only a task can tell whether the base passes any name on to its provider.
        chosen = {"harness_id": reply_to_post.json["id"]}
        task = await server.submit(prompts.SHORT, model=unknown.MODEL, metadata=chosen)
        if task.json.get("model") == unknown.MODEL:
            raise Skipped("the base takes any model's name")
    created = await new_harness(server, base)
    reply_to_put = await _put_harness(server, created, default_model=unknown.MODEL)
    for reply in (reply_to_post, reply_to_put):
        reply.expect_error(422, "model_not_available")
    return "422 model_not_available for POST and PUT"


@chapter.check("NEW-3", usable_base, needs="2026-10-19")
async def read_only_fields(server: ServerUnderTest, base: str) -> str:
    """Fields that cannot be written are accepted, and ignored."""
    path = paths.of_harness(await new_harness(server, base))
    before = await server.read(path)
    reply = await server.put(path, before | {"id": unknown.HARNESS, "createdAt": 1})
    reply.expect_ok()
    after = await server.read(path)
    for fixed in ("id", "createdAt"):
        expect_equal(after.get(fixed), before.get(fixed), f"{fixed} after PUT")
    return "a harness as it was read saves, and keeps its id and createdAt"


@chapter.check("NEW-8", usable_base, needs="2026-10-19")
async def current_etag(server: ServerUnderTest, base: str) -> str:
    """An update with the current ETag, a list that has it, or *, is applied and gives a new one."""
    created = await new_harness(server, base)
    etag = await _read_etag(server, created)
    expect(etag.startswith('"'), f"the ETag {etag} is not a strong one")
    for form, prompt in (("{}", "One"), ('"other", {}', "Two"), ("*", "Three")):
        condition = form.format(etag)
        reply = await _put_harness(server, created, condition, system_prompt=prompt)
        expect_equal(reply.expect_ok().get("systemPrompt"), prompt, "systemPrompt")
        before = etag
        etag = await _read_etag(server, created)
        expect(etag != before, f"the ETag is still {etag} after a change")
        expect_equal(reply.headers.get("etag"), etag, "the update's ETag")
    return "all three are applied"


@chapter.check("NEW-8", usable_base, needs="2026-10-19")
async def stale_etag(server: ServerUnderTest, base: str) -> str:
    """A stale ETag is refused, after the scope and before the body."""
    created = await new_harness(server, base)
    stale = await _read_etag(server, created)
    (await _put_harness(server, created, system_prompt="Kept")).expect_ok()
    for fields in ({"system_prompt": "Lost"}, _TYPO):
        reply = await _put_harness(server, created, stale, **fields)
        reply.expect_error(412, "precondition_failed")
    absent = await _put_harness(server, created | {"id": unknown.HARNESS}, stale)
    absent.expect_error(404, "harness_not_found")
    found = await server.read(paths.of_harness(created))
    expect_equal(found.get("systemPrompt"), "Kept", "systemPrompt after the refusals")
    return "412 precondition_failed, and nothing is written"
