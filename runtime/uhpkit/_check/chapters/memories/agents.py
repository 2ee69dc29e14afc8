"""Checks of how a harness's agent is given memories, and of what its tasks do with them."""

import uuid
from dataclasses import dataclass

from uhpkit._check.assertions import assume, expect, expect_equal
from uhpkit._check.client import HttpReply, Json, ServerUnderTest, paths
from uhpkit._check.declarations import Chapter
from uhpkit._check.fixtures import prompts
from uhpkit._check.fixtures.harnesses import new_harness, usable_base
from uhpkit._check.fixtures.memories import (
    Provider,
    RemoteMemory,
    default_provider,
    ids,
    new_memory,
    patiently,
    text_of,
)
from uhpkit_api import models

chapter = Chapter("memory-agents", needs="memories")


@dataclass(frozen=True)
class _Agent:
    """The agent of a new harness."""

    server: ServerUnderTest
    harness: Json

    @classmethod
    async def create(cls, server: ServerUnderTest, base: str) -> "_Agent":
        return cls(server, await new_harness(server, base))

    @property
    def _path(self) -> str:
        return f"{paths.of_harness(self.harness)}/memories"

    async def read(self) -> Json:
        return await self.server.read(self._path, models.HarnessMemories)

    async def give(self, memory: RemoteMemory, *privileges: str) -> None:
        await memory.grant((await self.read())["principal"], *privileges)

    async def set_default(self, memory: RemoteMemory) -> HttpReply:
        return await self.server.put(self._path, {"default_memory_id": memory.id})

    def metadata(self, memory: RemoteMemory) -> Json:
        """The metadata of a task for this agent, which names a memory."""
        return {"harness_id": self.harness["id"], "memory": memory.id}


@chapter.check("MEM-106", usable_base)
async def granted(server: ServerUnderTest, base: str) -> str:
    """A harness lists a memory once its agent is granted it, and not for its owner's sake."""
    agent, memory = await _Agent.create(server, base), await new_memory(server)
    before = ids((await agent.read())["data"])
    expect(memory.id not in before, "the agent has a memory that it was not granted")
    await agent.give(memory, "read")
    held = {each["id"]: each["privileges"] for each in (await agent.read())["data"]}
    expect_equal(held.get(memory.id), ["read"], "what the agent holds")
    return "the grant shows on the harness"


@chapter.check("MEM-107", usable_base)
async def default(server: ServerUnderTest, base: str) -> str:
    """Only a memory that the agent may write to can be its default."""
    agent, memory = await _Agent.create(server, base), await new_memory(server)
    await agent.give(memory, "read")
    (await agent.set_default(memory)).expect_error(422, "memory_invalid")
    await agent.give(memory, "read", "write")
    (await agent.set_default(memory)).expect_ok(models.HarnessMemories)
    found = (await agent.read()).get("default_memory_id")
    expect_equal(found, memory.id, "default_memory_id")
    return "refused with read, and set with write"


@chapter.check("MEM-109", usable_base)
async def ungranted_task(server: ServerUnderTest, base: str) -> str:
    """A task cannot give its agent a memory by naming it."""
    agent, memory = await _Agent.create(server, base), await new_memory(server)
    reply = await server.submit(prompts.SHORT, metadata=agent.metadata(memory))
    return reply.expect_error(404, "memory_not_found")


@chapter.check("MEM-117", usable_base, default_provider, tasks=1)
async def observed(server: ServerUnderTest, base: str, provider: Provider) -> str:
    """A finished turn goes to the memory that its task named."""
    assume(provider.says("observe", "keeps_episodes"), "the provider keeps no episodes")
    agent, memory = await _Agent.create(server, base), await new_memory(server)
    await agent.give(memory, "read", "write")
    mark = uuid.uuid4().hex[:8]
    await server.run(f"{prompts.SHORT} ({mark})", metadata=agent.metadata(memory))

    async def is_kept() -> bool:
        episodes = await memory.records(type="episode")
        return any(mark in text_of(each) for each in episodes)

    expect(await patiently(is_kept, bool), "no episode has the task's request")
    return "an episode has the request"
