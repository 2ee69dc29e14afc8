"""Destroys records, and what was derived from them (MEM-69, MEM-70)."""

import asyncio
from collections.abc import Mapping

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
        await gate.database.checkpoint(vacuums=True)

    await asyncio.shield(gate.resources.background.spawn(destroy()))
    return erasure


async def _with_derived(
    gate: Gate, viewer: Viewer, named: list[RecordKey]
) -> tuple[dict[RecordKey, list[RecordKey]], set[RecordKey]]:
    """Return each record to erase, with those that it was derived from.

    Also return the ones of which a copy is where the member may not erase. Such copies
    count against no limit, or whoever made them could prevent the erasure.
    """
    origins: dict[RecordKey, list[RecordKey]] = {each: [] for each in named}
    copied: set[RecordKey] = set()
    newest, room = set(named), _MAX_DERIVED
    provider, privileges = gate.provider, viewer.access.privileges
    while newest:
        memory_ids = await provider.linking_memories(newest, _DERIVED_FROM)
        await viewer.load(memory_ids)
        erasable = {each for each in memory_ids if Privilege.DELETE in privileges(each)}
        if others := memory_ids - erasable:
            copied |= await provider.linked_from(newest, _DERIVED_FROM, others)
        links = await provider.links_to(newest, _DERIVED_FROM, erasable, room + 1)
        room -= len(links)
        if room < 0:
            raise errors.MemoryInvalidError(
                f"More than {_MAX_DERIVED} records were derived from these; erase some first."
            )
        newest = {link.source for link in links if link.source not in origins}
        for link in links:
            origins.setdefault(link.source, []).append(link.target)
    return origins, _with_origins(copied, origins)


def _with_origins(
    records: set[RecordKey], origins: Mapping[RecordKey, list[RecordKey]]
) -> set[RecordKey]:
    found, waiting = set(records), list(records)
    while waiting:
        new = set(origins[waiting.pop()]) - found
        found |= new
        waiting += new
    return found
