"""What a harness's agent has been granted, and its two settings."""

from uhpkit._memories.access import Access
from uhpkit._memories.members import Member
from uhpkit._memories.operations.gate import Gate
from uhpkit._memories.store import agents
from uhpkit._store.database import Sql
from uhpkit_api import models


async def describe(gate: Gate, agent: Member) -> models.HarnessMemories:
    """Return an agent's name in grants, its settings and its memories (MEM-106)."""
    return await gate.database.read_large(_describe, agent)


async def configure(
    gate: Gate, agent: Member, body: models.HarnessMemorySettings
) -> models.HarnessMemories:
    """Change an agent's settings (MEM-107)."""
    await gate.database.write(agents.configure, agent, body)
    return await describe(gate, agent)


def _describe(sql: Sql, agent: Member) -> models.HarnessMemories:
    settings, found = agents.settings_of(sql, agent), Access(agent).load_sources(sql)
    return models.HarnessMemories(
        object="harness.memories",
        principal=agent.id,
        default_memory_id=settings.default_memory_id,
        observe=settings.observes,
        data=[
            models.HarnessMemory(
                id=node.id,
                name=node.name.decode(),
                privileges=found.privileges(node.id).names,
                default=node.id == settings.default_memory_id,
            )
            for node in found.granted()  # GAP-26
        ],
    )
