"""Reads the records of one memory."""

import re
from collections.abc import AsyncIterator
from pathlib import Path
from typing import NamedTuple

from uhpkit._memories import instants
from uhpkit._memories.access import Privilege
from uhpkit._memories.faults import invalid, no_such_record
from uhpkit._memories.members import Member
from uhpkit._memories.operations.gate import Gate, searched
from uhpkit._memories.provider import Selection, Snapshot
from uhpkit._memories.records import Record, RecordKey
from uhpkit._util import threads
from uhpkit_api import errors, models, typed_dicts

DEFAULT_BUDGET = 2000
_DEFAULT_PAGE, _MAX_PAGE = 50, 200
_MAX_STANDING = 1000
_BYTES_PER_TOKEN = 4


class RecordFile(NamedTuple):
    """A file part, and where its bytes are."""

    file: typed_dicts.MemoryFile
    path: Path


class ReadOperations:
    """Gets records, their history and files, the standing ones, and snapshots."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._provider = gate.provider

    async def get(
        self, member: Member, key: RecordKey, as_of: str | None = None
    ) -> models.MemoryRecord:
        viewer, _ = await self._gate.enter(member, key.memory_id, Privilege.READ)
        instant = instants.parse("as_of", as_of)
        record = await self._provider.get(key, instant)
        return (await viewer.records([record], instant))[0]

    async def list_records(
        self,
        member: Member,
        memory_id: str,
        *,
        type: str | None = None,
        as_of: str | None = None,
        include: str | None = None,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> models.MemoryRecordList:
        """Return a page of one memory's records, oldest first (MEM-73)."""
        viewer, node = await self._gate.enter(member, memory_id, Privilege.READ, 2)
        if limit is not None and limit < 1:
            raise invalid("limit", "must be at least 1")
        if cursor and not re.fullmatch(r"hrec_[0-9a-f]{32}", cursor):
            raise invalid("cursor", "must be the value of next in an earlier page")
        instant, count = instants.parse("as_of", as_of), limit or _DEFAULT_PAGE
        selection = Selection(
            [memory_id], instant, include == "all", [type] if type else []
        )
        page = await self._provider.list_records(
            selection, cursor or "", min(count, _MAX_PAGE)
        )
        parent, children = await viewer.neighbours(node)
        return models.MemoryRecordList(
            data=await viewer.records(page.records, instant),
            next=page.records[-1].key.record_id if page.has_more else None,
            parent=parent,
            children=children,
        )

    async def history(
        self, member: Member, key: RecordKey
    ) -> AsyncIterator[list[models.MemoryRecord]]:
        """Yield a record's versions from the first, a page at a time (MEM-74)."""
        viewer, _ = await self._gate.enter(member, key.memory_id, Privilege.READ)
        page = await self._provider.history(key, 0)
        if not page.records:
            raise no_such_record()
        yield await viewer.records(page.records)
        while page.has_more:
            page = await self._provider.history(key, page.records[-1].version)
            yield await viewer.records(page.records)

    async def file(
        self, member: Member, key: RecordKey, index: int, as_of: str | None = None
    ) -> RecordFile:
        """Return the file in one part of a record (MEM-46)."""
        await self._gate.enter(member, key.memory_id, Privilege.READ)
        record = await self._provider.get(key, instants.parse("as_of", as_of))
        parts = record.body.content
        if not (0 <= index < len(parts) and parts[index]["type"] == "file"):
            raise errors.MemoryRecordNotFoundError(
                "The record has no file in that part.", param="index"
            )
        file = parts[index]["file"]
        return RecordFile(file, await self._provider.file(key, file["id"]))

    async def prime(
        self, member: Member, memory_id: str, budget: int | None = None, depth: int = 0
    ) -> models.MemoryPrime:
        """Return the latest standing records that fit a budget of tokens (MEM-114)."""
        viewer, node = await self._gate.enter(member, memory_id, Privilege.READ, depth)
        ids, capped = searched(viewer, node, depth)
        budget = budget or DEFAULT_BUDGET
        page = await self._provider.standing(ids, min(budget, _MAX_STANDING))
        size = sum(len(each.encoded_body) for each in page.records)
        kept, tokens = await threads.compute(size, _that_fit, page.records, budget)
        return models.MemoryPrime(
            records=await viewer.records(kept),
            tokens=tokens,
            truncated=page.has_more or len(kept) < len(page.records) or bool(capped),
        )

    async def snapshots(
        self, member: Member, memory_id: str
    ) -> list[models.MemorySnapshot]:
        await self._gate.enter(member, memory_id, Privilege.READ)
        listed = await self._provider.snapshots(memory_id)
        return [show_snapshot(memory_id, each) for each in listed]


def estimate_tokens(text: str) -> int:
    """Return about how many tokens a model would make of a text."""
    return len(text.encode()) // _BYTES_PER_TOKEN + 1


def _that_fit(records: list[Record], budget: int) -> tuple[list[Record], int]:
    total = 0
    for count, record in enumerate(records):
        tokens = estimate_tokens(record.body.text)
        if count and total + tokens > budget:
            return records[:count], total
        total += tokens
    return records, total


def show_snapshot(memory_id: str, snapshot: Snapshot) -> models.MemorySnapshot:
    """Return a snapshot as the protocol has it."""
    return models.MemorySnapshot(
        id=snapshot.id,
        object="memory.snapshot",
        memory_id=memory_id,
        name=snapshot.name,
        message=snapshot.message,
        at=instants.show(snapshot.instant),
    )
