"""Destroys records, and what was derived from them (MEM-69, MEM-70)."""

import asyncio

from uhpkit._memories.access import Privilege
from uhpkit._memories.faults import invalid
from uhpkit._memories.members import Member
from uhpkit._memories.operations.gate import Gate
from uhpkit._memories.operations.showing import Viewer
from uhpkit._memories.records import RecordKey
from uhpkit._memories.store import keys
from uhpkit_api import errors, models

MAX_ERASED = 1000
_MAX_DERIVED = 10_000
_DERIVED_FROM = "derived_from"


async def erase(
    gate: Gate,
    member: Member,
    memory_id: str,
    body: models.MemoryErase,
    key: str | None,
) -> models.MemoryErasure:
    """Erase all the records, or none if one is unknown. This goes on if the caller hangs up."""
    viewer, _ = await gate.enter(member, memory_id, Privilege.DELETE)
    if len(body.record_ids) > MAX_ERASED:
        raise invalid("record_ids", f"may have {MAX_ERASED} items")
    digest = keys.digest(key, member.id, memory_id, "erase")
    if earlier := await gate.database.read(keys.result, digest):
        return models.MemoryErasure.model_validate(earlier)
    named = [RecordKey(memory_id, each) for each in dict.fromkeys(body.record_ids)]
    await gate.provider.require(named)
    origins, unreachable = await _with_derived(gate, viewer, named)
    erasure = models.MemoryErasure(
        erased=[each.record_id for each in origins],
        unreachable=[each.record_id for each in named if each in unreachable],
    )

    async def destroy() -> None:
        await gate.provider.erase(origins)
        await gate.database.write(keys.record, digest, memory_id, erasure)
        await gate.database.checkpoint()

    await asyncio.shield(gate.resources.background.spawn(destroy()))
    return erasure


async def _with_derived(
    gate: Gate, viewer: Viewer, named: list[RecordKey]
) -> tuple[dict[RecordKey, set[RecordKey]], set[RecordKey]]:
    """Return each record to erase with the named ones that it comes from.

    Also return the named ones of which a copy is where the member may not erase.
    """
    origins = {each: {each} for each in named}
    unreachable: set[RecordKey] = set()
    newest = set(named)
    while newest:
        memory_ids = await gate.provider.linking_memories(newest, _DERIVED_FROM)
        await viewer.load(memory_ids)
        links = await gate.provider.links_to(
            newest, _DERIVED_FROM, memory_ids, _MAX_DERIVED + 1
        )
        if len(links) > _MAX_DERIVED or len(origins) > _MAX_DERIVED + len(named):
            raise errors.MemoryInvalidError(
                f"More than {_MAX_DERIVED} records were derived from these; erase some first."
            )
        newest = set()
        for link in links:
            sources = origins[link.target]
            if Privilege.DELETE not in viewer.access.privileges(link.source.memory_id):
                unreachable |= sources
            elif not sources <= origins.setdefault(link.source, set()):
                origins[link.source] |= sources
                newest.add(link.source)
    return origins, unreachable
