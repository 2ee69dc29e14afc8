"""Checks of writing, reading and removing a memory's records."""

import asyncio
import uuid
from datetime import datetime, timedelta

from uhpkit._check.assertions import assume, expect, expect_equal
from uhpkit._check.client import Json, ServerUnderTest, paths
from uhpkit._check.declarations import Chapter
from uhpkit._check.fixtures.memories import (
    FILE_BYTES,
    MARK,
    TEXT,
    Provider,
    RemoteMemory,
    default_provider,
    file_part,
    found_ids,
    ids,
    if_supported,
    is_unsupported,
    new_memory,
    text_of,
)
from uhpkit._check.shapes import expect_keys
from uhpkit_api import models

chapter = Chapter("memory-records", needs="memories")

_REVISED = "It has moved to the west wing."
_CLOCK_TICK_SECONDS = 1.05  # A provider may keep whole seconds.


@chapter.check("MEM-62", official="ME-02")
async def remembered(server: ServerUnderTest) -> str:
    """A record reads back as it was written, as the first version of untrusted data."""
    memory = await new_memory(server)
    found = await memory.read(await memory.add(title="Zoo"))
    expect_keys(found, "time written_by references", "the record")
    wanted = {"memory_id": memory.id, "type": "fact", "title": "Zoo", "version": 1}
    for name, value in (wanted | {"status": "active", "trust": "untrusted"}).items():
        expect_equal(found.get(name), value, name)
    expect_equal(text_of(found), TEXT, "the text")
    expect(MARK.items() <= found["attributes"].items(), "an attribute was lost")
    return "it has all that was sent"


@chapter.check("MEM-34", official="ME-02")
async def title_alone(server: ServerUnderTest) -> str:
    """A record may have a title and no content, but must have one of them."""
    memory = await new_memory(server)
    record = (await memory.post("/records", type="entity", title="Zoo")).expect_ok()
    expect_equal((await memory.read(record)).get("content"), [], "content")
    (await memory.post("/records", type="fact")).expect_status(400, 422)
    return "its content reads as []"


@chapter.check("MEM-37", official="ME-02")
async def writer(server: ServerUnderTest) -> str:
    """The server says who wrote a record, whatever the request claims."""
    memory = await new_memory(server)
    plain = await memory.add()
    forged = await memory.add(written_by={"kind": "member", "id": "uhpkit-check"})
    expect_equal(forged["written_by"], plain["written_by"], "written_by")
    expect(plain["written_by"]["kind"] != "provider", "a provider is said to write it")
    expect(plain["time"].get("written_at"), "it has no time.written_at")
    return "a claimed writer was ignored"


@chapter.check("MEM-41", official="ME-09")
async def parts(server: ServerUnderTest) -> str:
    """Parts keep their order and roles, and a malformed one is refused."""
    memory = await new_memory(server)
    sent = [
        {"type": "text", "text": role, "role": role} for role in ("user", "assistant")
    ]
    found = (await memory.read(await memory.add(content=sent)))["content"]
    kept = [(each.get("text"), each.get("role")) for each in found]
    expect_equal(kept, [(each["text"], each["role"]) for each in sent], "the content")
    malformed: list[Json] = [
        {"type": "hologram"},
        {"type": "text"},
        {"type": "file", "file": {}},
        {"type": "text", "text": TEXT, "role": "narrator"},
    ]
    for part in malformed:
        (await memory.post_record(content=[part])).expect_status(422)
    return f"two parts were kept, and {len(malformed)} refused"


@chapter.check("MEM-46", default_provider, official="ME-09", needs="files_input")
async def files(server: ServerUnderTest, provider: Provider) -> str:
    """A file part describes its upload, and gives back the exact bytes."""
    memory = await new_memory(server)
    record = await memory.add_file(provider)
    expect_equal(record["content"][1]["file"].get("bytes"), len(FILE_BYTES), "bytes")
    reply = await server.get(f"{memory.path_of(record)}/content/1")
    reply.expect_status(200)
    expect_equal(bytes(reply.body), FILE_BYTES, "the file")
    media_type = reply.headers.get("content-type", "").partition(";")[0]
    expect_equal(media_type, "text/plain", "its Content-Type")
    (await server.get(f"{memory.path_of(record)}/content/0")).expect_status(404)
    return "the same bytes came back"


@chapter.check("MEM-45", default_provider, official="ME-09", needs="files_input")
async def media(server: ServerUnderTest, provider: Provider) -> str:
    """A file is taken just when the provider declares its media type."""
    memory = await new_memory(server)
    media_type = "application/x-uhpkit-check"
    reply = await memory.post_record(content=[await file_part(server, media_type)])
    if provider.takes(media_type):
        reply.expect_ok()
        return "it takes any file, as it declares"
    refusal = reply.expect_error(422, "memory_unsupported")
    expect(not await memory.records(), "the refused write left a record")
    return refusal


@chapter.check("MEM-32", official="ME-06")
async def own_memory_only(server: ServerUnderTest) -> str:
    """A record's id does nothing under another memory, even its parent."""
    top = await new_memory(server)
    child = await top.child()
    record = await child.add()
    for reply in (
        await server.get(top.path_of(record)),
        await top.patch(record, content=_REVISED),
        await server.delete(top.path_of(record)),
    ):
        if not is_unsupported(reply):
            reply.expect_error(404, "memory_record_not_found")
    after = await child.read(record)
    expect_equal((after["status"], text_of(after)), ("active", TEXT), "the record")
    return "404 for GET, PATCH and DELETE"


@chapter.check("MEM-66", default_provider, official="ME-05")
async def revision(server: ServerUnderTest, provider: Provider) -> str:
    """A revision is a new version of the same record, and history keeps the old one."""
    memory = await new_memory(server)
    record = await memory.add()
    await memory.revise(record, content=_REVISED)
    head = await memory.read(record)
    found = (head["version"], head["supersedes"], text_of(head))
    expect_equal(found, (2, 1, _REVISED), "(version, supersedes, text)")
    if provider.says("history", "content") != "versions":
        return "version 2; the provider declares no history of versions"
    history = await server.read(f"{memory.path_of(record)}/history")
    versions = [(each["status"], text_of(each)) for each in history["data"]]
    expect_equal(versions, [("superseded", TEXT), ("active", _REVISED)], "history")
    return "version 2, with both in its history"


@chapter.check("MEM-75", default_provider)
async def as_of(server: ServerUnderTest, provider: Provider) -> str:
    """`as_of` shows a record as it was before a revision."""
    has_versions = provider.says("history", "content") == "versions"
    assume(has_versions, "the provider keeps no versions")
    memory = await new_memory(server)
    record = await memory.add()
    written_at = datetime.fromisoformat(record["time"]["written_at"])
    between = (written_at + timedelta(seconds=1)).isoformat()
    await asyncio.sleep(2 * _CLOCK_TICK_SECONDS)
    await memory.revise(record, content=_REVISED)
    expect_equal(
        text_of(await memory.read(record, as_of=between)), TEXT, "the old text"
    )
    texts = [text_of(each) for each in await memory.records(as_of=between)]
    expect_equal(texts, [TEXT], "the old list")
    return "a read and a list show the first version"


@chapter.check("MEM-76")
async def snapshots(server: ServerUnderTest) -> str:
    """A snapshot is listed, and names an instant to read the memory as of."""
    memory = await new_memory(server)
    before = await memory.add()
    await asyncio.sleep(_CLOCK_TICK_SECONDS)
    reply = if_supported(await memory.post("/snapshots", name="before"))
    snapshot = reply.expect_ok(models.MemorySnapshot)
    listing = (await memory.get("/snapshots")).expect_ok()
    expect(snapshot["id"] in ids(listing["data"]), "the snapshot is not listed")
    await asyncio.sleep(_CLOCK_TICK_SECONDS)
    await memory.add(content=_REVISED)
    then = ids(await memory.records(as_of=snapshot["at"]))
    expect_equal(then, {before["id"]}, "the set of records at the snapshot")
    return "it has the earlier record, and not the later"


@chapter.check("MEM-73")
async def paging(server: ServerUnderTest) -> str:
    """Pages hold each of a memory's own records once, and none of a child's."""
    memory = await new_memory(server)
    await (await memory.child()).add()
    written = [await memory.add(content=f"Wing {name}.") for name in "ABC"]
    seen: list[str] = []
    query: Json = {"limit": 2}
    for _ in range(len(written) + 1):
        page = (await memory.get("/records", **query)).expect_ok()
        expect(len(page["data"]) <= 2, "a page is over its limit")
        seen += [each["id"] for each in page["data"]]
        query["cursor"] = page.get("next")
        if not query["cursor"]:
            break
    expect_equal(sorted(seen), sorted(ids(written)), "what the pages hold")
    return "three records, in pages of two"


@chapter.check("MEM-72")
async def idempotency(server: ServerUnderTest) -> str:
    """A write that is repeated with its key makes one record."""
    memory = await new_memory(server)
    headers = {"Idempotency-Key": uuid.uuid4().hex}
    body = {"type": "fact", "content": TEXT}
    path = f"{memory.path}/records"
    first = (await server.request("POST", path, headers=headers, json=body)).expect_ok()
    again = (await server.request("POST", path, headers=headers, json=body)).expect_ok()
    expect_equal(again["id"], first["id"], "the repeat's id")
    expect_equal(len(await memory.records()), 1, "the number of records")
    return "one record"


async def _observe(memory: RemoteMemory) -> None:
    """Send one episode, always the same, and wait until the provider is done with it."""
    episode = {"content": TEXT, "time": {"valid_from": "2026-01-01T00:00:00Z"}}
    reply = await memory.post("/observe", episodes=[episode])
    reply.expect_status(200, 202)
    if reply.status == 202:
        path = paths.of_job(memory.created, reply.json["job"])
        job = reply.json["job"]
        while job["status"] in ("queued", "pending", "running"):
            job = await memory.server.poll(path, job["status"])
        expect(job["status"] == "completed", f"the job failed: {job.get('error')}")


@chapter.check("MEM-64", default_provider)
async def episodes(server: ServerUnderTest, provider: Provider) -> str:
    """An episode is kept if the provider says so, and a repeat of it adds nothing."""
    memory = await new_memory(server)
    await _observe(memory)
    if not provider.says("observe", "keeps_episodes"):
        return "it was taken; the provider declares that it keeps no episodes"
    kept = ids(await memory.records(type="episode"))
    expect(kept, "the episode was not kept")
    await _observe(memory)
    after = ids(await memory.records(type="episode"))
    expect(after == kept, "a repeated episode was stored again")
    return "it was kept, once"


@chapter.check("MEM-68", default_provider, official="ME-07")
async def forgetting(server: ServerUnderTest, provider: Provider) -> str:
    """A forgotten record leaves lists and searches, and is still there when asked for."""
    memory = await new_memory(server)
    kept, record = await memory.add(), await memory.add(title="Old")
    forgotten = (await server.delete(memory.path_of(record))).expect_ok()
    expect_equal(forgotten.get("status"), "forgotten", "status")
    expect_equal(ids(await memory.records()), {kept["id"]}, "the list")
    expect(record["id"] in ids(await memory.records(include="all")), "no trace is left")
    if provider.signals:
        found = found_ids(await memory.search(provider.search_request(), kept))
        expect(record["id"] not in found, "a search finds the forgotten record")
    return "only include=all has it"


@chapter.check("MEM-69", official="ME-07")
async def erasure(server: ServerUnderTest) -> str:
    """An erased record is gone with its history, unless the server says that it is not."""
    memory = await new_memory(server)
    record = await memory.add()
    reply = if_supported(await memory.post("/erase", record_ids=[record["id"]]))
    outcome = reply.expect_ok(models.MemoryErasure)
    (await server.get(memory.path_of(record))).expect_status(404)
    if outcome["unreachable"]:
        return "it is gone, and the server reports that a copy survives"
    expect(record["id"] in outcome["erased"], "the record is not named as erased")
    for later in (
        await server.get(f"{memory.path_of(record)}/history"),
        await memory.get("/records", include="all"),
    ):
        expect(TEXT not in later.text, f"nothing is said to survive, but {later}")
    return "nothing of it can be read"
