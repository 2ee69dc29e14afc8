"""Writes, revises and forgets records."""

from collections.abc import Iterable, Sequence

from uhpkit._memories import drafts
from uhpkit._memories.access import Privilege
from uhpkit._memories.drafts import Drafter
from uhpkit._memories.faults import check_text, invalid
from uhpkit._memories.members import Member
from uhpkit._memories.operations.gate import Gate
from uhpkit._memories.operations.reading import show_snapshot
from uhpkit._memories.operations.showing import Viewer
from uhpkit._memories.operations.tree import MAX_DESCRIPTION_LENGTH, MAX_NAME_LENGTH
from uhpkit._memories.provider import Write
from uhpkit._memories.records import NewFile, RecordKey, Written
from uhpkit._memories.store import keys
from uhpkit._store import files
from uhpkit._util import media_types, threads
from uhpkit_api import errors, models, typed_dicts

MAX_EPISODES = 100
MAX_FILES = 100
_MAX_RECORDS_OF_TEXT = 4
"""One request's episodes may be as large as this many of the largest record."""


class WriteOperations:
    """Adds to a memory. `key` is always the request's idempotency key."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._provider = gate.provider

    def _max_bytes(self, member: Member) -> int:
        limits = self._gate.resources.settings.limits_of(member.principal)
        return limits.max_record_bytes

    async def _enter(
        self, member: Member, memory_id: str, key: str | None, *operation: str
    ) -> tuple[Viewer, Write]:
        viewer, _ = await self._gate.enter(member, memory_id, Privilege.WRITE)
        digest = keys.digest(key, member.id, memory_id, *operation)
        return viewer, Write(memory_id, member, digest)

    async def remember(
        self,
        member: Member,
        memory_id: str,
        body: models.MemoryRecordCreate,
        key: str | None = None,
    ) -> models.MemoryRecord:
        """Write one record as it is stated (MEM-62)."""
        viewer, write = await self._enter(member, memory_id, key, "remember")
        written = await self._provider.repeated(write)
        if not written:
            drafter = await self._drafter(write, drafts.file_ids([body.content]))
            draft = await threads.run_computation(drafter.record, body)
            written = [await self._provider.remember(write, draft)]
        return (await _shown(viewer, written, is_new=True))[0]

    async def observe(
        self,
        member: Member,
        memory_id: str,
        body: models.MemoryObserve,
        key: str | None = None,
    ) -> list[models.MemoryRecord]:
        """Keep episodes as they happened (MEM-63)."""
        viewer, write = await self._enter(member, memory_id, key, "observe")
        if len(body.episodes) > MAX_EPISODES:
            raise invalid("episodes", f"may have {MAX_EPISODES} items")
        if written := await self._provider.repeated(write):
            return await _shown(viewer, written)
        file_ids = drafts.file_ids(each.content for each in body.episodes)
        drafter = await self._drafter(write, file_ids)
        episodes = await threads.run_computation(
            lambda: [
                drafter.episode(each, f"episodes.{index}")
                for index, each in enumerate(body.episodes)
            ]
        )
        limit = self._max_bytes(member) * _MAX_RECORDS_OF_TEXT
        if sum(len(each.body.encoded) for each in episodes) > limit:
            raise errors.FileTooLargeError(
                f"One request's episodes may take {limit} bytes.",
                detail={"max_bytes": limit},
            )
        if sum(len(each.new_files) for each in episodes) > MAX_FILES:
            raise invalid("episodes", f"may name {MAX_FILES} files")
        return await _shown(viewer, await self._provider.observe(write, episodes))

    async def revise(
        self,
        member: Member,
        record: RecordKey,
        body: models.MemoryRecordRevise,
        key: str | None = None,
    ) -> models.MemoryRecord:
        """Write a record's next version (MEM-66)."""
        memory_id, record_id = record
        viewer, write = await self._enter(member, memory_id, key, "revise", record_id)
        changes = (
            body.title,
            body.content,
            body.attributes,
            body.references,
            body.time,
        )
        if all(each is None for each in changes):
            raise errors.MemoryInvalidError("A revision must give something to change.")
        earlier = await self._provider.repeated(write)
        written = earlier[0] if earlier else None
        while not written:  # Another revision may get there first.
            head = await self._provider.get(record)
            await viewer.load_targets([head])
            file_ids = drafts.file_ids([body.content]) - drafts.files_of(head).keys()
            drafter = await self._drafter(write, file_ids)
            may_read = viewer.access.may_read
            draft = await threads.run_computation(
                drafter.revision, head, body, may_read
            )
            written = await self._provider.revise(write, head, draft)
        return (await viewer.records([written.record]))[0]

    async def forget(self, member: Member, record: RecordKey) -> models.MemoryRecord:
        """Close a record, and keep its history (MEM-68)."""
        viewer, write = await self._enter(member, record.memory_id, None)
        forgotten = await self._provider.forget(write, record.record_id)
        return (await viewer.records([forgotten]))[0]

    async def snapshot(
        self,
        member: Member,
        memory_id: str,
        body: models.MemorySnapshotCreate,
        key: str | None = None,
    ) -> models.MemorySnapshot:
        _, write = await self._enter(member, memory_id, key, "snapshot")
        name, message = (
            check_text("name", body.name, MAX_NAME_LENGTH),
            body.message or "",
        )
        check_text("message", message, MAX_DESCRIPTION_LENGTH, is_name=False)
        made = await self._provider.add_snapshot(write, name, message)
        return show_snapshot(memory_id, made)

    async def _drafter(self, write: Write, file_ids: Iterable[str]) -> Drafter:
        ids = sorted(file_ids)
        if len(ids) > MAX_FILES:
            raise invalid("content", f"may name {MAX_FILES} files")
        found = {each: await self._own_file(write.member, each) for each in ids}
        return Drafter(write.memory_id, found, self._max_bytes(write.member))

    async def _own_file(self, member: Member, file_id: str) -> NewFile:
        """Return a file of the writer's, as the server knows it (MEM-43)."""
        resources, read = self._gate.resources, self._gate.database.read
        cutoff = resources.expiry_cutoff
        row = await read(files.get, member.principal, file_id, cutoff, "content")
        media_type = await read(files.declared_media_type, file_id)
        media_type = media_type or media_types.for_name(row.filename)
        file = typed_dicts.MemoryFile(
            id=row.id,
            name=row.filename,
            media_type=media_type or media_types.UNKNOWN,
            bytes=row.bytes,
        )
        return NewFile(file, resources.folder.file(row.id, row.session_id))


async def _shown(
    viewer: Viewer, written: Sequence[Written], *, is_new: bool = False
) -> list[models.MemoryRecord]:
    records = [each.record for each in written]
    shown = await viewer.records(records, is_new=is_new)
    for record, (_, closed, conflicts) in zip(shown, written, strict=True):
        if viewer.access.may_read(record.memory_id):  # They tell of others' values.
            record.closed, record.conflicts = closed, conflicts
    return shown
