"""Checks of memories as objects in a tree, with one principal."""

from uhpkit._check.assertions import expect, expect_equal
from uhpkit._check.client import ServerUnderTest
from uhpkit._check.client.created_resources import new_name
from uhpkit._check.declarations import Chapter
from uhpkit._check.fixtures import unknown
from uhpkit._check.fixtures.memories import (
    RemoteMemory,
    ids,
    listed,
    new_memory,
    provider_of,
)
from uhpkit._check.shapes import expect_keys, expect_milliseconds
from uhpkit_api import models

chapter = Chapter("memories", needs="memories")

_FIELDS = (
    "description parent_id ancestors restricted provider records children updatedAt"
)
_CORE_TYPES = {"episode", "fact", "note", "procedure", "link", "entity"}
_PRIVILEGES = ["create", "delete", "read", "write"]


@chapter.check("MEM-95", official="ME-01")
async def providers(server: ServerUnderTest) -> str:
    """A new memory's provider is listed, with what it can do."""
    provider = await provider_of(await new_memory(server))
    expect_keys(provider.declared, "recall history", "the provider")
    return f"{provider.says('id')} searches by {provider.signals}"


@chapter.check("MEM-100")
async def types(server: ServerUnderTest) -> str:
    """The core types of record are listed."""
    listing = await server.read("/v1/memories/types", models.MemoryTypeList)
    missing = _CORE_TYPES - {each["type"] for each in listing["data"]}
    expect(not missing, f"the types lack {sorted(missing)}")
    return f"{len(listing['data'])} types"


@chapter.check("MEM-10", official="ME-01")
async def fields(server: ServerUnderTest) -> str:
    """A memory reads with its place, its counts and its creator's four privileges."""
    top = await new_memory(server)
    child = await top.child(description="Plans")
    await child.child()
    found = await server.read(child.path, models.Memory)
    expect_keys(found, f"{_FIELDS} createdAt", "the memory")
    expect_milliseconds(found["createdAt"])
    expect_equal(found["description"], "Plans", "description")
    expect_equal(found["parent_id"], top.id, "parent_id")
    expect_equal(found["ancestors"][-1:], [top.id], "the end of ancestors")
    expect_equal(found["provider"], top.created["provider"], "the inherited provider")
    expect_equal(found["children"]["count"], 1, "children.count")
    expect_equal(sorted(found["privileges"]), _PRIVILEGES, "privileges")
    return "it has every field"


@chapter.check("MEM-14", official="ME-01")
async def listings(server: ServerUnderTest) -> str:
    """`parent` lists one level, `ancestor` all, and the other listings no plain child."""
    top = await new_memory(server)
    child = await top.child()
    grandchild = await child.child()
    expect_equal(ids(await listed(server, parent=top.id)), {child.id}, "the children")
    below = ids(await listed(server, ancestor=top.id))
    expect_equal(below, {child.id, grandchild.id}, "the set of descendants")
    expect(child.id not in ids(await listed(server)), "a child is an entry point")
    granted = ids(await listed(server, granted="true"))
    expect(child.id not in granted, "granted=true lists a child with equal privileges")
    return "one child, and two descendants"


@chapter.check("MEM-17", official="ME-01")
async def unknown_id(server: ServerUnderTest) -> str:
    """An unknown memory is `memory_not_found`."""
    absent = RemoteMemory(server, {"id": unknown.MEMORY})
    (await absent.post_record()).expect_error(404, "memory_not_found")
    return (await absent.get()).expect_error(404, "memory_not_found")


@chapter.check("MEM-18", official="ME-08")
async def moving(server: ServerUnderTest) -> str:
    """A move carries the subtree, and cannot make a cycle."""
    top = await new_memory(server)
    moved, target = await top.child(), await top.child()
    inside = await moved.child()
    name = new_name()
    (await server.put(moved.path, {"name": name, "parent_id": target.id})).expect_ok()
    expect_equal((await server.read(moved.path))["name"], name, "the new name")
    ancestors = (await server.read(inside.path))["ancestors"][-3:]
    expect_equal(ancestors, [top.id, target.id, moved.id], "the way to its child")
    cycle = await server.put(target.path, {"parent_id": inside.id})
    return f"it moved, and a cycle is {cycle.expect_error(422, 'memory_invalid')}"


@chapter.check("MEM-19", official="ME-08")
async def deletion(server: ServerUnderTest) -> str:
    """Deleting a memory removes its records and descendants, and names them."""
    top = await new_memory(server)
    child = await top.child()
    record = await child.add()
    deleted = (await server.delete(top.path)).expect_ok(models.MemoryDeleted)
    for path in (top.path, child.path, child.path_of(record)):
        (await server.get(path)).expect_status(404)
    named = set(deleted.get("memories", ()))
    expect_equal(named, {top.id, child.id}, "the set of deleted memories")
    return "it went with its child and a record"


@chapter.check("MEM-21")
async def grant_kinds(server: ServerUnderTest) -> str:
    """A grant to a provider, or to a kind that UHP lacks, is refused."""
    memory = await new_memory(server)
    for principal in ("provider:uhpkit-check", "harness:uhpkit-check"):
        reply = await memory.post("/grants", principal=principal, privileges=["read"])
        reply.expect_status(400, 422)
    return "both were refused"
