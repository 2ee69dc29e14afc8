"""Checks of references between records, and of facts that change."""

from datetime import UTC, datetime

from uhpkit._check.assertions import assume, expect, expect_equal
from uhpkit._check.client import Json, ServerUnderTest
from uhpkit._check.declarations import Chapter
from uhpkit._check.fixtures.memories import (
    Provider,
    RemoteMemory,
    default_provider,
    new_memory,
)

chapter = Chapter("memory-records", needs="memories")


class _Keeper:
    """An entity, with facts about the one city in which it lives at a time."""

    def __init__(self, memory: RemoteMemory, entity: Json) -> None:
        self.memory = memory
        self._subject = memory.reference("subject", entity)

    @classmethod
    async def create(cls, server: ServerUnderTest, provider: Provider) -> "_Keeper":
        assume(provider.says("holds"), "the provider does not declare holds")
        memory = await new_memory(server)
        return cls(memory, await memory.add(type="entity", title="The keeper"))

    async def moves(self, city: str, year: int) -> Json:
        return await self.memory.add(
            content=f"The keeper lives in {city}.",
            attributes={"predicate": "lives_in", "value": city, "holds": "one"},
            references=[self._subject],
            time={"valid_from": f"{year}-01-01T00:00:00Z"},
        )

    async def expect_end(self, fact: Json, year: int | None) -> None:
        ended = (await self.memory.read(fact))["time"].get("valid_to")
        found = datetime.fromisoformat(ended) if ended else None
        wanted = datetime(year, 1, 1, tzinfo=UTC) if year else None
        expect(found == wanted, f"a fact's valid_to is {found}, not {wanted}")


async def _expect_contradiction(memory: RemoteMemory, one: Json, other: Json) -> None:
    for record, target in ((one, other), (other, one)):
        references = (await memory.read(record))["references"]
        found = [(each.get("rel"), each["record_id"]) for each in references]
        expect(("contradicts", target["id"]) in found, "one side lacks contradicts")


@chapter.check("MEM-50")
async def one_subject(server: ServerUnderTest) -> str:
    """A record with two subjects is refused."""
    memory = await new_memory(server)
    entities = [await memory.add(type="entity", title=name) for name in ("Ann", "Bo")]
    references = [memory.reference("subject", each) for each in entities]
    reply = await memory.post_record(references=references)
    return reply.expect_error(422, "memory_invalid")


@chapter.check("MEM-53", official="ME-12")
async def contradiction(server: ServerUnderTest) -> str:
    """A contradiction that is written on one record shows on both."""
    memory = await new_memory(server)
    first = await memory.add()
    references = [memory.reference("contradicts", first)]
    second = await memory.add(content="It has left.", references=references)
    await _expect_contradiction(memory, first, second)
    return "both records have it"


@chapter.check("MEM-57", default_provider, official="ME-11")
async def newer_fact(server: ServerUnderTest, provider: Provider) -> str:
    """A fact that holds one value at a time is ended by a newer one."""
    keeper = await _Keeper.create(server, provider)
    old = await keeper.moves("Oslo", 2020)
    new = await keeper.moves("Lima", 2022)
    await keeper.expect_end(old, 2022)
    await keeper.expect_end(new, None)
    expect_equal(
        (new.get("closed"), new.get("conflicts")),
        ([old["id"]], []),
        "(closed, conflicts)",
    )
    return "the older fact ends where the newer begins"


@chapter.check("MEM-58", default_provider, official="ME-11")
async def simultaneous_facts(server: ServerUnderTest, provider: Provider) -> str:
    """Two such facts from the same time stay open, and contradict each other."""
    keeper = await _Keeper.create(server, provider)
    first = await keeper.moves("Oslo", 2020)
    second = await keeper.moves("Lima", 2020)
    expect_equal(second.get("conflicts"), [first["id"]], "conflicts")
    await keeper.expect_end(first, None)
    await _expect_contradiction(keeper.memory, first, second)
    return "both are open, and joined"


@chapter.check("MEM-59", default_provider, official="ME-11")
async def late_fact(server: ServerUnderTest, provider: Provider) -> str:
    """An older fact that arrives late ends where the known one begins."""
    keeper = await _Keeper.create(server, provider)
    new = await keeper.moves("Lima", 2022)
    old = await keeper.moves("Oslo", 2020)
    await keeper.expect_end(old, 2022)
    await keeper.expect_end(new, None)
    return "it was stored as already ended"
