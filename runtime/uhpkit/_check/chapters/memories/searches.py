"""Checks of recall, the graph and priming, with one principal.

A search by meaning may return anything in its scope, so no check expects a record to be
missed for being irrelevant.
"""

from uhpkit._check.assertions import assume, expect, expect_equal
from uhpkit._check.client import Json, ServerUnderTest
from uhpkit._check.declarations import Chapter
from uhpkit._check.fixtures.memories import (
    SIGNALS,
    Provider,
    default_provider,
    found_ids,
    ids,
    new_memory,
)
from uhpkit_api import models

chapter = Chapter("memory-search", needs="memories")


@chapter.check("MEM-79", default_provider, official="ME-03")
async def scope(server: ServerUnderTest, provider: Provider) -> str:
    """A search covers a memory and those below it to `depth`, and none above."""
    top = await new_memory(server)
    middle = await top.child()
    bottom = await middle.child()
    above, here, below = await top.add(), await middle.add(), await bottom.add()
    found = await middle.search(provider.search_request(), here, below)
    expect(above["id"] not in found_ids(found), "it found a record of the parent")
    places = {each["record"]["id"]: each["memory"]["id"] for each in found["results"]}
    expect_equal(places[below["id"]], bottom.id, "the memory of a child's result")
    shallow = await middle.search(provider.search_request(depth=0), here)
    expect(below["id"] not in found_ids(shallow), "depth 0 found a child's record")
    return "it looks down, as far as it is told"


@chapter.check("MEM-83", default_provider, official="ME-03")
async def neighbours(server: ServerUnderTest, provider: Provider) -> str:
    """A search names the memory's parent and children."""
    top = await new_memory(server)
    middle = await top.child()
    bottom = await middle.child()
    found = await middle.search(provider.search_request())
    expect_equal((found.get("parent") or {}).get("id"), top.id, "parent.id")
    expect_equal(ids(found.get("children", ())), {bottom.id}, "the set of children")
    return "it names both"


@chapter.check("MEM-84", default_provider, official="ME-04")
async def signals(server: ServerUnderTest, provider: Provider) -> str:
    """Each declared signal finds a record, and each other is reported in `degraded`."""
    memory = await new_memory(server)
    record = await memory.add()
    for signal, value in SIGNALS.items():
        is_declared = signal in provider.signals
        found = await memory.search({signal: value}, *([record] if is_declared else []))
        is_reported = f"{signal}:not_supported" in found["degraded"]
        state = "declared" if is_declared else "not declared"
        problem = f"{signal} is {state}, but degraded is {found['degraded']}"
        expect(is_reported != is_declared, problem)
    return f"it searches by {provider.signals}, as it declares"


@chapter.check("MEM-77", official="ME-04")
async def no_signal(server: ServerUnderTest) -> str:
    """A search for nothing is refused."""
    memory = await new_memory(server)
    return (await memory.post("/recall", limit=1)).expect_error(422, "memory_invalid")


@chapter.check("MEM-78", default_provider)
async def filters(server: ServerUnderTest, provider: Provider) -> str:
    """A filter keeps out the records that fail it, and so does `types`."""
    assume("filters" in provider.signals, "the provider does not declare filters")
    memory = await new_memory(server)
    wanted = await memory.add()
    await memory.add(title="Other", attributes={"animal": "okapi"})
    await memory.add(title="Note", type="note")
    request = {"filters": SIGNALS["filters"], "types": ["fact"]}
    found = await memory.search(request, wanted)
    expect_equal(found_ids(found), {wanted["id"]}, "the set of results")
    return "one record of three"


@chapter.check("MEM-86", default_provider, official="ME-12")
async def contradictions(server: ServerUnderTest, provider: Provider) -> str:
    """What contradicts a result comes after it, even beyond the limit."""
    memory = await new_memory(server)
    first = await memory.add()
    references = [memory.reference("contradicts", first)]
    other = await memory.add(
        content="No animal is kept.", attributes={}, references=references
    )
    results = (await memory.search(provider.search_request(limit=1), first))["results"]
    found = sorted(each["record"]["id"] for each in results)
    expect_equal(found, sorted(ids([first, other])), "what a limit of 1 gives")
    added = (results[1].get("score"), results[1].get("why"))
    expect_equal(added, (None, ["contradicts"]), "the added (score, why)")
    return "it was added, with no score"


@chapter.check("MEM-88", official="ME-10")
async def graph(server: ServerUnderTest) -> str:
    """The graph follows references both ways and across memories, as far as `hops`."""
    memory = await new_memory(server)
    child = await memory.child()
    keeper = await memory.add(type="entity", title="The keeper")
    zoo = await child.add(type="entity", title="The zoo")
    references = [memory.reference("subject", keeper), child.reference("object", zoo)]
    fact = await memory.add(references=references)
    for hops in (1, 2):
        found = await memory.graph(around=keeper["id"], hops=hops)
        nodes = ids(each["record"] for each in found["nodes"])
        wanted = ids([keeper, fact, zoo][: hops + 1])
        expect_equal(nodes, wanted, f"the set of nodes within {hops} hop(s)")
    edges = {
        (e["from"]["record_id"], e["rel"], e["to"]["record_id"]) for e in found["edges"]
    }
    written = {(fact["id"], each["rel"], each["record_id"]) for each in references}
    expect_equal(edges, written, "the set of edges")
    return "two entities are two hops apart"


@chapter.check("MEM-113", default_provider, official="ME-13")
async def priming(server: ServerUnderTest, provider: Provider) -> str:
    """Priming gives a memory's own standing records, within a budget."""
    memory = await new_memory(server)
    standing: Json = {"attributes": {"standing": True}}
    await memory.add()
    await (await memory.child()).add(**standing)
    wanted = [await memory.add(title=title, **standing) for title in ("One", "Two")]
    primed = (await memory.get("/prime")).expect_ok(models.MemoryPrime)
    if not provider.says("prime"):
        expect_equal(primed["records"], [], "what a provider without prime gives")
        return "no records, as the provider does not declare prime"
    expect_equal(ids(primed["records"]), ids(wanted), "the set of standing records")
    small = (await memory.get("/prime", budget=1)).expect_ok(models.MemoryPrime)
    found = (len(small["records"]), small["truncated"])
    expect_equal(found, (1, True), "(records, truncated) with a budget of 1")
    return "two standing records, and the first alone on a small budget"
