"""Searches a memory and all below it that a member may read (MEM-77 to MEM-86)."""

from collections.abc import Sequence

from uhpkit._memories import filters, instants
from uhpkit._memories.access import Privilege
from uhpkit._memories.faults import check_text, invalid
from uhpkit._memories.members import Member
from uhpkit._memories.operations.gate import Gate, searched
from uhpkit._memories.operations.showing import MAX_NEIGHBOURS, Viewer
from uhpkit._memories.provider import Match, Search, Selection
from uhpkit._memories.records import CONTRADICTS, RecordKey
from uhpkit._util import threads
from uhpkit_api import errors, models

MAX_QUERY_LENGTH = 4000
_DEFAULT_LIMIT = 8
_MAX_TYPES = 100
_MAX_CONTRADICTIONS = 100


def checked_types(types: Sequence[str] | None) -> Sequence[str]:
    """Return the types of record that a request asks for. None at all means any."""
    if len(types or ()) > _MAX_TYPES:
        raise invalid("types", f"may have {_MAX_TYPES} items")
    return [check_text("types", each, 100) for each in types or ()]


async def recall(
    gate: Gate, member: Member, memory_id: str, body: models.MemoryRecallRequest
) -> models.MemoryRecall:
    """Return the best matches, then whatever contradicts them, and where to look next."""
    # Two levels are needed in any case, to count each child's children.
    levels = None if body.depth is None else max(body.depth, 2)
    viewer, node = await gate.enter(member, memory_id, Privilege.READ, levels)
    ids, degraded = searched(viewer, node, body.depth)
    # A filter is as large as its caller likes, until it has been checked.
    size = 0 if body.filters is None else threads.MAX_BYTES_ON_THE_LOOP + 1
    search = await threads.compute(size, _search, body, ids, member)
    found = await gate.provider.search(search)
    as_of = search.selection.as_of
    shown = await viewer.records([each.record for each in found.matches], as_of)

    references = sum(len(each.references or ()) for each in shown)
    opposed = await threads.compute(references * 64, _opposed, shown)
    others = await gate.provider.active(opposed, _MAX_CONTRADICTIONS, as_of)
    shown += await viewer.records(others.records, as_of)
    matches = [*found.matches, *(Match(r, None, [CONTRADICTS]) for r in others.records)]
    degraded += found.degraded
    if others.has_more:
        degraded.append("contradicts:capped")
    parent, children = await viewer.neighbours(node)
    if len(viewer.access.readable(node, 1, MAX_NEIGHBOURS + 2)) - 1 > len(children):
        degraded.append(f"children:capped_at_{MAX_NEIGHBOURS}")
    return models.MemoryRecall(
        results=[_result(viewer, *each) for each in zip(matches, shown, strict=True)],
        parent=parent,
        children=children,
        degraded=degraded,
        abstain=not matches,
    )


def _search(
    body: models.MemoryRecallRequest, memory_ids: Sequence[str], member: Member
) -> Search:
    query, text = (
        check_text(name, value, MAX_QUERY_LENGTH, is_name=False).strip() or None
        for name, value in (("query", body.query or ""), ("text", body.text or ""))
    )
    conditions = body.model_dump(include={"filters"}).get("filters")
    if not (query or text or conditions):
        raise errors.MemoryInvalidError("A search needs a query, text or filters.")
    selection = Selection(
        memory_ids,
        instants.parse("as_of", body.as_of),
        body.include == "all",
        checked_types(body.types),
        filters.parse(conditions) if conditions else None,
        member.principal,
    )
    return Search(selection, query, text, body.limit or _DEFAULT_LIMIT)


def _opposed(shown: Sequence[models.MemoryRecord]) -> set[RecordKey]:
    """Return what these records contradict. Only a readable target's `rel` was shown."""
    opposed = {
        RecordKey(each.memory_id, each.record_id)
        for record in shown
        for each in record.references or ()
        if each.rel == CONTRADICTS and each.memory_id
    }
    return opposed - {RecordKey(each.memory_id, each.id) for each in shown}


def _result(
    viewer: Viewer, match: Match, record: models.MemoryRecord
) -> models.MemoryMatch:
    node = viewer.access.node(record.memory_id)
    return models.MemoryMatch(
        record=record,
        memory=models.MemoryMatchOrigin(id=node.id, name=node.name.decode()),
        score=match.score,
        why=match.why,
    )
