"""What 2026-10-19 adds to writing a harness."""

from uhpkit._check import paths
from uhpkit._check.registry import Chapter
from uhpkit._check.replies import Json, Reply
from uhpkit._check.scenarios import ABSENT, BRIEF, post_harness, usable_base
from uhpkit._check.server import Server
from uhpkit._check.verdicts import assume, expect, expect_equal

chapter = Chapter("harnesses", needs="2026-10-19")

_TYPO = {"system_promt": "Hi"}
_NO_MODEL = "uhpkit-no-such-model"


async def _update(
    server: Server, harness: Json, tag: str | None = None, **fields: object
) -> Reply:
    body = {"base": harness["base"], "name": harness["name"], **fields}
    headers = {"If-Match": tag} if tag else None
    path = paths.of_harness(harness)
    reply = await server.request("PUT", path, headers=headers, json=body)
    reply.request += f" with If-Match {tag}" if tag else ""
    return reply


async def _tag(server: Server, harness: Json) -> str:
    reply = await server.get(paths.of_harness(harness))
    reply.ok()
    assume("etag" in reply.headers, "the server sends no ETag, which is allowed")
    return str(reply.headers["etag"])


@chapter.check("NEW-2", usable_base)
async def unknown_field(server: Server, base: str) -> str:
    """A field that a harness does not have is refused by its name."""
    made = (await post_harness(server, base)).ok()
    for reply in (
        await post_harness(server, base, **_TYPO),
        await _update(server, made, None, **_TYPO),
    ):
        reply.expect_status(422)
        expect("system_promt" in str(reply.error()), f"the field is not named: {reply}")
    return "422 for POST and PUT"


@chapter.check("NEW-2", usable_base)
async def unknown_default_model(server: Server, base: str) -> str:
    """A default model that the base cannot run is refused."""
    created = await post_harness(server, base, default_model=_NO_MODEL)
    if created.is_success:
        # Only a task can tell whether the base passes any name on to its provider.
        chosen = {"harness_id": created.json["id"]}
        task = await server.submit(BRIEF, model=_NO_MODEL, metadata=chosen)
        assume(task.json.get("model") != _NO_MODEL, "the base takes any model's name")
    made = (await post_harness(server, base)).ok()
    for reply in (created, await _update(server, made, default_model=_NO_MODEL)):
        reply.refused(422, "model_not_available")
    return "422 model_not_available for POST and PUT"


@chapter.check("NEW-3", usable_base)
async def read_only_fields(server: Server, base: str) -> str:
    """Fields that cannot be written are accepted, and ignored."""
    path = paths.of_harness((await post_harness(server, base)).ok())
    before = (await server.get(path)).ok()
    (await server.put(path, before | {"id": f"chrn_{ABSENT}", "createdAt": 1})).ok()
    after = (await server.get(path)).ok()
    for fixed in ("id", "createdAt"):
        expect_equal(after.get(fixed), before.get(fixed), f"{fixed} after PUT")
    return "a harness as it was read saves, and keeps its id and createdAt"


@chapter.check("NEW-8", usable_base)
async def current_etag(server: Server, base: str) -> str:
    """An update with the current ETag, or with *, is applied and gives a new one."""
    made = (await post_harness(server, base)).ok()
    tag = await _tag(server, made)
    expect(tag.startswith('"'), f"the ETag {tag} is not a strong one")
    for condition, prompt in ((tag, "One"), ("*", "Two")):
        reply = await _update(server, made, condition, system_prompt=prompt)
        expect_equal(reply.ok().get("systemPrompt"), prompt, "systemPrompt")
        before, tag = tag, await _tag(server, made)
        expect(tag != before, f"the ETag is still {tag} after a change")
        expect_equal(reply.headers.get("etag"), tag, "the update's ETag")
    return "both are applied"


@chapter.check("NEW-8", usable_base)
async def stale_etag(server: Server, base: str) -> str:
    """A stale ETag is refused, after the scope and before the body."""
    made = (await post_harness(server, base)).ok()
    stale = await _tag(server, made)
    (await _update(server, made, system_prompt="Kept")).ok()
    for fields in ({"system_prompt": "Lost"}, _TYPO):
        reply = await _update(server, made, stale, **fields)
        reply.refused(412, "precondition_failed")
    absent = await _update(server, made | {"id": f"chrn_{ABSENT}"}, stale)
    absent.refused(404, "harness_not_found")
    found = (await server.get(paths.of_harness(made))).ok()
    expect_equal(found.get("systemPrompt"), "Kept", "systemPrompt after the refusals")
    return "412 precondition_failed, and nothing is written"
