"""Reads records as nodes, and their references as edges (MEM-87 to MEM-89)."""

from collections.abc import Iterator, Sequence

from uhpkit._memories.access import Privilege
from uhpkit._memories.faults import no_such_record
from uhpkit._memories.members import Member
from uhpkit._memories.operations.gate import Gate, searched
from uhpkit._memories.operations.searching import checked_types
from uhpkit._memories.operations.showing import MAX_LINKS, Viewer
from uhpkit._memories.provider import Page, Selection
from uhpkit._memories.records import Link, Record, RecordKey
from uhpkit._util import threads
from uhpkit_api import models

MAX_NODES = 1000
_DEFAULT_LIMIT = 200


async def graph(
    gate: Gate, member: Member, memory_id: str, body: models.MemoryGraphRequest
) -> models.MemoryGraph:
    """Return the active records within some hops of one record, or of all in a subtree."""
    viewer, node = await gate.enter(member, memory_id, Privilege.READ, None)
    ids, degraded = searched(viewer, node, None)
    types = checked_types(body.types)
    limit = min(body.limit or _DEFAULT_LIMIT, MAX_NODES)
    if body.around is None:
        start = await gate.provider.list_records(Selection(ids, types=types), "", limit)
    else:
        start = await gate.provider.active([RecordKey(i, body.around) for i in ids], 1)
        if not start.records:
            raise no_such_record("around")
    # A path may lead through records of other types, so more are visited than shown.
    hops = 1 if body.hops is None else body.hops
    found = await _walk(gate, viewer, start, hops, MAX_NODES if types else limit)
    wanted = [each for each in found.records if not types or each.type in types]
    shown = await viewer.records(wanted[:limit])
    if found.has_more and (body.limit or 0) > len(shown):
        degraded.append(f"nodes:capped_at_{len(shown)}")

    def build() -> models.MemoryGraph:
        return models.MemoryGraph(
            object="memory.graph",
            nodes=[_node(viewer, each) for each in shown],
            edges=list(_edges(shown)),
            truncated=found.has_more or len(wanted) > limit,
            degraded=degraded,
        )

    return await threads.run_computation(build)


async def _walk(gate: Gate, viewer: Viewer, start: Page, hops: int, limit: int) -> Page:
    """Follow references both ways, and only through memories that the member may read."""
    visited: dict[RecordKey, Record] = {each.key: each for each in start.records}
    newest, is_cut = start
    for _ in range(hops):
        if is_cut or not newest:
            break
        links = await viewer.links_to({each.key for each in newest})
        await viewer.load_targets(newest)
        near = await threads.run_computation(_next_to, viewer, newest, links)
        near.difference_update(visited)
        newest, has_more = await gate.provider.active(near, limit - len(visited))
        is_cut = has_more or len(links) >= MAX_LINKS
        visited |= {each.key: each for each in newest}
    return Page(list(visited.values()), is_cut)


def _next_to(
    viewer: Viewer, records: Sequence[Record], incoming: Sequence[Link]
) -> set[RecordKey]:
    targets = {each.target for record in records for each in record.references}
    readable = {each for each in targets if viewer.access.may_read(each.memory_id)}
    return readable | {link.source for link in incoming}


def _node(viewer: Viewer, record: models.MemoryRecord) -> models.MemoryNode:
    name = viewer.access.node(record.memory_id).name.decode()
    origin = models.MemoryNodeOrigin(id=record.memory_id, name=name)
    return models.MemoryNode(record=record, memory=origin)


def _edges(records: Sequence[models.MemoryRecord]) -> Iterator[models.MemoryEdge]:
    """Yield the references between the nodes, and those that lead out of the member's sight."""
    nodes = {(each.memory_id, each.id) for each in records}
    for record in records:
        source = models.MemoryRecordRef(memory_id=record.memory_id, record_id=record.id)
        for each in record.references or ():
            is_available = each.available is not False
            if not is_available or (each.memory_id, each.record_id) in nodes:
                to = models.MemoryRecordRef(
                    memory_id=each.memory_id, record_id=each.record_id
                )
                yield models.MemoryEdge(
                    from_=source, to=to, rel=each.rel, available=is_available
                )
