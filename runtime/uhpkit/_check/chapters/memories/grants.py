"""Checks that a second principal gets just what it is granted, on every path."""

import json
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from uhpkit._check.assertions import assume, expect, expect_equal
from uhpkit._check.client import HttpReply, Json, ServerUnderTest, paths
from uhpkit._check.client.created_resources import new_name
from uhpkit._check.declarations import Chapter
from uhpkit._check.fixtures.memories import (
    FILE_BYTES,
    SIGNALS,
    TEXT,
    Provider,
    RemoteMemory,
    default_provider,
    file_part,
    guest_name,
    ids,
    is_unsupported,
    listed,
    new_memory,
    writer_of,
)
from uhpkit_api import models

chapter = Chapter("memory-access", needs="memories")

_SECRET = "The code of the gate is 4711."


def _requests(
    memory: RemoteMemory, record: Json, principal: str
) -> Mapping[str, list[Callable[[], Awaitable[HttpReply]]]]:
    """A request for each operation on a memory, by the privilege that it needs."""
    server, path = memory.server, memory.path_of(record)
    child = {"name": new_name(), "parent_id": memory.id}
    return {
        "read": [
            lambda: memory.get("/records"),
            lambda: server.get(path),
            lambda: server.get(f"{path}/history"),
            lambda: memory.post("/recall", **SIGNALS),
            lambda: memory.post("/graph"),
            lambda: memory.get("/prime"),
        ],
        "write": [
            memory.post_record,
            lambda: memory.post("/observe", episodes=[{"content": TEXT}]),
            lambda: memory.patch(record, content="Changed."),
            lambda: server.delete(path),
            lambda: server.put(memory.path, {"name": new_name()}),
        ],
        "create": [lambda: server.post("/v1/memories", child)],
        "delete": [
            lambda: memory.get("/grants"),
            lambda: memory.post("/grants", principal=principal, privileges=["delete"]),
            lambda: memory.post("/erase", record_ids=[record["id"]]),
            lambda: server.put(memory.path, {"restricted": False}),
            lambda: server.delete(memory.path),
        ],
    }


def _expect_refused(reply: HttpReply, status: int, code: str) -> None:
    """Fail unless this is the given refusal, or the provider lacks the operation."""
    if not is_unsupported(reply):
        reply.expect_error(status, code)


def _expect_no_trace(answer: object, subject: str, *hidden: str) -> None:
    for each in hidden:
        expect(each not in json.dumps(answer), f"{subject} reveals {each!r}")


async def _privileges(memory: RemoteMemory) -> list[str]:
    return sorted((await memory.as_guest.get()).expect_ok()["privileges"])


async def _expect_hidden(memory: RemoteMemory) -> str:
    return (await memory.as_guest.get()).expect_error(404, "memory_not_found")


@chapter.check("MEM-17", guest_name)
async def ungranted(server: ServerUnderTest, guest: str) -> str:
    """With no grant, a memory is in no listing, and is unknown to every operation."""
    memory = await new_memory(server)
    record = await memory.add()
    other = server.other_principal
    for listing in (await listed(other), await listed(other, granted="true")):
        _expect_no_trace(listing, "a listing", memory.id)
    await _expect_hidden(memory)
    needing = _requests(memory.as_guest, record, guest)
    requests = [each for group in needing.values() for each in group]
    for request in requests:
        _expect_refused(await request(), 404, "memory_not_found")
    expect_equal((await memory.read(record))["version"], 1, "the record's version")
    return f"404 for {len(requests) + 1} operations"


@chapter.check("MEM-28", guest_name)
async def privileges(server: ServerUnderTest, guest: str) -> str:
    """A reader can do nothing else, and a writer can neither make children nor remove."""
    memory = await new_memory(server)
    record = await memory.add()
    needing = _requests(memory.as_guest, record, guest)
    for held in (["read"], ["read", "write"]):
        await memory.grant(guest, *held)
        await memory.as_guest.read(record)
        for privilege, requests in needing.items():
            for request in requests if privilege not in held else ():
                _expect_refused(await request(), 403, "memory_forbidden")
    expect_equal(writer_of(await memory.as_guest.add()), guest, "the guest's stamp")
    return "403 for each operation beyond the grant"


@chapter.check("MEM-28", guest_name)
async def write_only(server: ServerUnderTest, guest: str) -> str:
    """A principal that may only write cannot read a record by any path."""
    memory = await new_memory(server)
    record = await memory.add()
    await memory.grant(guest, "write")
    await memory.as_guest.add(title="Theirs")
    for request in _requests(memory.as_guest, record, guest)["read"]:
        reply = await request()
        if not is_unsupported(reply):
            reply.expect_status(403, 404)  # GAP-27
    return "it wrote, and could not read"


@chapter.check("MEM-24", guest_name)
async def inheritance(server: ServerUnderTest, guest: str) -> str:
    """Grants flow down and add up, and a child's listing says where each was made."""
    top = await new_memory(server)
    child = await top.child()
    await top.grant(guest, "read")
    await child.grant(guest, "write")
    expect_equal(await _privileges(child), ["read", "write"], "what the child gives")
    expect_equal(await _privileges(top), ["read"], "what the parent gives")
    grants = (await child.get("/grants")).expect_ok(models.MemoryGrantList)["data"]
    found = {
        g["memory_id"]: bool(g.get("inherited"))
        for g in grants
        if g["principal"] == guest
    }
    expect_equal(found, {top.id: True, child.id: False}, "inherited, by memory,")
    return "read from above, and write from its own grant"


@chapter.check("MEM-29", guest_name)
async def revocation(server: ServerUnderTest, guest: str) -> str:
    """A second grant replaces the first, and revoking it ends all access at once."""
    memory = await new_memory(server)
    await memory.grant(guest, "read", "write")
    grant = await memory.grant(guest, "read")
    expect_equal(await _privileges(memory), ["read"], "what a second grant leaves")
    (await server.delete(paths.of_grant(memory.created, grant))).expect_ok()
    return f"replaced, and then {await _expect_hidden(memory)}"


@chapter.check("MEM-26", guest_name)
async def restriction(server: ServerUnderTest, guest: str) -> str:
    """A restricted memory stops the grants from above, and not those made on it."""
    top = await new_memory(server)
    private = await top.child()
    inside = await private.child()
    await top.grant(guest, "read", "write")
    await _privileges(inside)
    (await server.put(private.path, {"restricted": True})).expect_ok()
    for memory in (private, inside):
        await _expect_hidden(memory)
    for query in ("parent", "ancestor"):
        listing = await listed(server.other_principal, **{query: top.id})
        _expect_no_trace(listing, f"the listing by {query}", private.id, inside.id)
    seen = (await top.as_guest.get()).expect_ok()
    expect_equal(seen["children"]["count"], 0, "the guest's count of children")
    await private.grant(guest, "read")
    expect_equal(await _privileges(inside), ["read"], "what reaches inside it")
    return "only its own grants reach it"


@chapter.check("MEM-12", guest_name)
async def hidden_ancestors(server: ServerUnderTest, guest: str) -> str:
    """A principal enters the tree where it was let in, and sees nothing above."""
    top = await new_memory(server)
    child = await top.child()
    await child.grant(guest, "read")
    await _expect_hidden(top)
    seen = (await child.as_guest.get()).expect_ok()
    _expect_no_trace(seen, "the child", top.id)
    _expect_no_trace(
        (await child.as_guest.get("/records")).expect_ok(), "its list", top.id
    )
    entries = ids(await listed(server.other_principal))
    expect(child.id in entries, "the granted child is no entry point")
    return "the child is an entry point, and names no parent"


@chapter.check("MEM-16", guest_name)
async def granted_listing(server: ServerUnderTest, guest: str) -> str:
    """`granted=true` lists where access starts, and where it differs below."""
    top = await new_memory(server)
    same, wider = await top.child(), await top.child()
    await top.grant(guest, "read")
    await same.grant(guest, "read")
    await wider.grant(guest, "write")
    listing = await listed(server.other_principal, granted="true")
    found = [
        each["id"] for each in listing if each["id"] in (top.id, same.id, wider.id)
    ]
    expect_equal(found, [top.id, wider.id], "our part of the listing")
    return "the top, and then the child with more privileges"


@chapter.check("MEM-80", guest_name, default_provider)
async def searches(server: ServerUnderTest, guest: str, provider: Provider) -> str:
    """A search skips a restricted memory, and yet enters a granted one inside it."""
    top = await new_memory(server)
    private = await top.child(restricted=True)
    inside = await private.child()
    shared, hidden, deep = await top.add(), await private.add(), await inside.add()
    await top.grant(guest, "read")
    await inside.grant(guest, "read")
    # That the guest misses it proves nothing, unless it is there to be found.
    await top.search(provider.search_request(), hidden)
    found = await top.as_guest.search(provider.search_request(), shared, deep)
    _expect_no_trace(found, "the search", hidden["id"], private.id)
    return "two records of three"


@chapter.check("MEM-31", guest_name, default_provider)
async def priming(server: ServerUnderTest, guest: str, provider: Provider) -> str:
    """Priming to a depth takes nothing from a restricted memory."""
    assume(provider.says("prime"), "the provider does not declare prime")
    top = await new_memory(server)
    private = await top.child(restricted=True)
    await private.add(content=_SECRET, attributes={"standing": True})
    await top.grant(guest, "read")
    own = await top.get("/prime", depth=1)
    assume(_SECRET in own.text, "not even the owner is primed from a child")
    primed = (await top.as_guest.get("/prime", depth=1)).expect_ok()
    _expect_no_trace(primed, "priming", _SECRET, private.id)
    return "only the owner gets the child's record"


@dataclass(frozen=True)
class _Promotion:
    """A record that the guest may change, with a reference to one that it cannot read."""

    shared: RemoteMemory
    record: Json
    private: RemoteMemory
    source: Json

    @classmethod
    async def create(
        cls, server: ServerUnderTest, guest: str, rel: str
    ) -> "_Promotion":
        shared = await new_memory(server)
        private = await shared.child(restricted=True)
        source = await private.add(content=_SECRET, attributes={})
        record = await shared.add(references=[private.reference(rel, source)])
        await shared.grant(guest, "read", "write")
        return cls(shared, record, private, source)


@chapter.check("MEM-51", guest_name)
async def references(server: ServerUnderTest, guest: str) -> str:
    """A reference into an unreadable memory shows only a record's id."""
    made = await _Promotion.create(server, guest, "derived_from")
    seen = await made.shared.as_guest.read(made.record)
    wanted = [{"record_id": made.source["id"], "available": False}]
    expect_equal(seen["references"], wanted, "what the guest sees")
    history = await server.other_principal.get(
        f"{made.shared.path_of(made.record)}/history"
    )
    for reply in (history, await made.shared.as_guest.get("/records")):
        _expect_no_trace(reply.json, reply.request, made.private.id, "derived_from")
    return "it has neither rel nor memory_id"


@chapter.check("MEM-52", guest_name)
async def revised_references(server: ServerUnderTest, guest: str) -> str:
    """A revision cannot remove a reference that its writer cannot see."""
    made = await _Promotion.create(server, guest, "derived_from")
    await made.shared.as_guest.revise(made.record, content="Changed.", references=[])
    kept = (await made.shared.read(made.record))["references"]
    found = [(each.get("rel"), each["record_id"]) for each in kept]
    expect_equal(found, [("derived_from", made.source["id"])], "what the owner sees")
    return "the hidden reference survived"


@chapter.check("MEM-86", guest_name, default_provider)
async def contradictions(
    server: ServerUnderTest, guest: str, provider: Provider
) -> str:
    """A search does not add a contradicting record that the caller cannot read."""
    made = await _Promotion.create(server, guest, "contradicts")
    found = await made.shared.as_guest.search(provider.search_request(), made.record)
    _expect_no_trace(found, "the search", _SECRET, made.private.id)
    return "only the readable side was found"


@chapter.check("MEM-89", guest_name)
async def graph(server: ServerUnderTest, guest: str) -> str:
    """An edge into an unreadable memory has no meaning, and no node at its end."""
    made = await _Promotion.create(server, guest, "derived_from")
    for start in ({}, {"around": made.record["id"]}):
        found = await made.shared.as_guest.graph(hops=2, **start)
        _expect_no_trace(found, "the graph", _SECRET, made.private.id, "derived_from")
        edges = [(each["to"], each["available"]) for each in found["edges"]]
        expect_equal(
            edges, [({"record_id": made.source["id"]}, False)], "(to, available)"
        )
    return "one edge, which is not available"


@chapter.check("MEM-46", guest_name, default_provider, needs="files_input")
async def file_bytes(server: ServerUnderTest, guest: str, provider: Provider) -> str:
    """A record's file goes to whoever may read the record, and to nobody else."""
    memory = await new_memory(server)
    path = f"{memory.path_of(await memory.add_file(provider))}/content/1"
    (await server.other_principal.get(path)).expect_status(404)
    await memory.grant(guest, "read")
    reply = await server.other_principal.get(path)
    reply.expect_status(200)
    expect_equal(bytes(reply.body), FILE_BYTES, "the file")
    return "404 before the grant, and the bytes after it"


@chapter.check("AUTH-2", guest_name, default_provider, needs="files_input")
async def uploads(server: ServerUnderTest, guest: str, provider: Provider) -> str:
    """A principal cannot reach another's upload by putting it in a record."""
    assume(provider.takes("text/plain"), "the provider takes no text files")
    memory = await new_memory(server)
    await memory.grant(guest, "read", "write")
    part = await file_part(server, "text/plain")
    reply = await memory.as_guest.post_record(content=[part])
    reply.expect_status(400, 403, 404, 422)
    await memory.add(content=[part])
    return f"{reply.status} for the guest, and 200 for the uploader"
