"""Shows memories and records as one member may see them."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from uhpkit._memories import instants
from uhpkit._memories.access import Access, Node
from uhpkit._memories.provider import Provider
from uhpkit._memories.records import CONTRADICTS, Link, Record, RecordKey, Reference
from uhpkit._store.database import Database
from uhpkit._util import threads
from uhpkit_api import models

MAX_NEIGHBOURS = 200
MAX_LINKS = 10_000
# Building a small record's model takes about as long as parsing this much does.
_BYTES_PER_RECORD = 4096
_BYTES_PER_REFERENCE = 512


class Viewer:
    """One request's access, which grows to take in the memories that its records refer to."""

    def __init__(self, database: Database, provider: Provider, access: Access) -> None:
        self.access = access
        self._database = database
        self._provider = provider

    async def load(self, memory_ids: Collection[str]) -> None:
        """Find out what the member may do in these memories too."""
        if not self.access.has_loaded(memory_ids):
            await self._database.read_large(self.access.load, memory_ids)

    async def load_targets(self, records: Sequence[Record]) -> None:
        """Load the memories that these records refer to."""

        def targets() -> set[str]:
            return {each.memory_id for record in records for each in record.references}

        await self.load(await threads.compute(_count_references(records) * 16, targets))

    async def links_to(
        self, targets: Collection[RecordKey], rel: str | None = None
    ) -> list[Link]:
        """Return the references to these records from memories that the member may read."""
        sources = await self._provider.linking_memories(targets, rel) if targets else ()
        await self.load(sources)
        readable = [each for each in sources if self.access.may_read(each)]
        if not readable:
            return []
        return await self._provider.links_to(targets, rel, readable, MAX_LINKS)

    async def records(
        self,
        records: Sequence[Record],
        as_of: int | None = None,
        *,
        is_new: bool = False,
    ) -> list[models.MemoryRecord]:
        """Show records. Nothing can refer yet to those that are new."""
        await self.load_targets(records)
        keys = () if is_new else {each.key for each in records}
        links = await self.links_to(keys, CONTRADICTS)

        def show(record: Record, incoming: Sequence[Link]) -> models.MemoryRecord:
            shown = _without_words(record)
            if self.access.may_read(record.key.memory_id):
                references = _with_contradictions(record, incoming, as_of)
                _add_words(shown, record)
                shown.references = [self.reference(each) for each in references]
            return shown

        def show_all() -> list[models.MemoryRecord]:
            incoming = defaultdict[RecordKey, list[Link]](list)
            for link in links:
                incoming[link.target].append(link)
            return [show(each, incoming[each.key]) for each in records]

        size = sum(_BYTES_PER_RECORD + len(each.encoded_body) for each in records)
        size += (_count_references(records) + len(links)) * _BYTES_PER_REFERENCE
        return await threads.compute(size, show_all)

    def reference(self, reference: Reference) -> models.MemoryReference:
        """Show a reference, with no hint of a memory that the member cannot read (MEM-51)."""
        rel, memory_id, record_id = reference
        if not self.access.may_read(memory_id):
            return models.MemoryReference(record_id=record_id, available=False)
        return models.MemoryReference(
            rel=rel or None, memory_id=memory_id, record_id=record_id
        )

    async def memories(self, nodes: Sequence[Node]) -> list[models.Memory]:
        """Show memories whose children have been loaded."""
        counts = await self._counts(nodes)
        return await threads.compute(
            len(nodes) * _BYTES_PER_RECORD,
            lambda: [self._memory(each, counts.get(each.id)) for each in nodes],
        )

    def _memory(self, node: Node, count: int | None) -> models.Memory:
        ancestors = self.access.visible_ancestors(node)
        return models.Memory(
            id=node.id,
            object="memory",
            name=node.name.decode(),
            description=node.description.decode(),
            parent_id=ancestors[-1] if ancestors else None,
            ancestors=ancestors,
            restricted=bool(node.is_restricted),
            provider=self._provider.id,
            privileges=self.access.privileges(node.id).names,
            records=models.MemoryRecordCount(count=count),
            children=models.MemoryChildCount(count=self._child_count(node)),
            created_at=node.created_at,
            updated_at=node.updated_at,
        )

    async def neighbours(
        self, node: Node
    ) -> tuple[models.MemoryNeighbour | None, list[models.MemoryNeighbour]]:
        """Show a memory's readable parent, and its first readable children (MEM-83)."""
        children = self.access.readable(node, 1, MAX_NEIGHBOURS + 1)[1:]
        parents = []
        if node.parent_id and self.access.may_read(node.parent_id):
            parents.append(self.access.node(node.parent_id))
            await self._database.read_large(self.access.load_below, parents[0], 1)
        counts = await self._counts([*parents, *children])

        def show(each: Node) -> models.MemoryNeighbour:
            return models.MemoryNeighbour(
                id=each.id,
                name=each.name.decode(),
                description=each.description.decode(),
                records={"count": counts.get(each.id)},
                children={"count": self._child_count(each)},
                privileges=self.access.privileges(each.id).names,
            )

        return next(map(show, parents), None), [show(each) for each in children]

    async def _counts(self, nodes: Sequence[Node]) -> Mapping[str, int]:
        readable = [each.id for each in nodes if self.access.may_read(each.id)]
        return await self._provider.count(readable) if readable else {}

    def _child_count(self, node: Node) -> int:
        return self.access.count_visible_children(node)


def _count_references(records: Sequence[Record]) -> int:
    return sum(len(each.references) for each in records)


def _with_contradictions(
    record: Record, incoming: Sequence[Link], as_of: int | None
) -> list[Reference]:
    """Return a version's references, and the contradictions that it had by then (MEM-53)."""
    until = record.invalidated_at if record.status == "superseded" else as_of
    mutual = [
        Reference(CONTRADICTS, *link.source)
        for link in incoming
        if until is None or link.created_at <= until
    ]
    return list(dict.fromkeys([*record.references, *mutual]))


def _without_words(record: Record) -> models.MemoryRecord:
    """Return what a member who may write and not read is told of a record."""
    return models.MemoryRecord(
        id=record.key.record_id,
        object="memory.record",
        memory_id=record.key.memory_id,
        type=record.type,
        version=record.version,
        status=record.status,
        supersedes=record.version - 1 or None,
        trust="untrusted",
    )


def _add_words(shown: models.MemoryRecord, record: Record) -> None:
    def time(instant: int | None) -> str | None:
        return None if instant is None else instants.show(instant)

    body = record.body
    shown.title = body.title or None
    shown.content = [models.MemoryContentPart.model_validate(p) for p in body.content]
    shown.attributes = body.attributes
    shown.written_by = models.MemoryWriter.model_validate(record.writer)
    shown.time = models.MemoryRecordTime(
        valid_from=time(record.valid_from),
        valid_to=time(record.valid_to),
        written_at=time(record.written_at),
        invalidated_at=time(record.invalidated_at),
    )
