"""The built-in `Provider`, which runs this package's steps on the server's database."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from uhpkit._memories.builtin import (
    erasing,
    facts,
    files,
    reading,
    searching,
    snapshots,
    writing,
)
from uhpkit._memories.builtin.indexes import Index
from uhpkit._memories.builtin.writing import Prepared
from uhpkit._memories.provider import Found, Page, Search, Selection, Snapshot, Write
from uhpkit._memories.records import Draft, Link, Record, RecordKey, Written
from uhpkit._store.database import Sql, StorageFailed
from uhpkit._tasks.resources import Resources
from uhpkit._util import filesystem, threads
from uhpkit_api import models

# Finding a text's words costs about as much as parsing this many times its size.
_INDEXING_WEIGHT = 16
_IDS_PER_STEP = 200


class BuiltinProvider:
    """Keeps records in the store, and their files in the data folder."""

    id = writing.PROVIDER_ID

    def __init__(self, resources: Resources, indexes: Mapping[str, Index]) -> None:
        self._resources = resources
        self._database = resources.database
        self._allowance_of = resources.settings.allowance_of
        self._indexes = indexes

    def describe(self) -> models.MemoryProvider:
        described = models.MemoryProvider(
            id=self.id,
            isolation="enforced_filter",
            derivation="none",
            prime=True,
            holds=True,
            observe={"keeps_episodes": True, "answers": "records"},
            recall={"signals": [*sorted(self._indexes), "filters"], "abstain": False},
            history={"content": "versions", "structure": "none"},
            erase={"unreachable": "reported"},
            queries={"named": False, "free": False},
            graph=models.MemoryProviderGraph(entities="stated"),
            content=models.MemoryProviderContent(
                media=["*/*"], bytes="kept", describes=[]
            ),
        )
        only_in_prose = {
            "revise": "native",
            "forget": "native",
            "consolidate": False,
            "types": False,
        }
        return described.model_copy(update=only_in_prose)

    # Reading

    async def count(self, memory_ids: Sequence[str]) -> Mapping[str, int]:
        return await self._database.read_large(reading.counts, memory_ids)

    async def get(self, key: RecordKey, as_of: int | None = None) -> Record:
        return await self._database.read(reading.get, key, as_of)

    async def active(
        self, keys: Collection[RecordKey], limit: int, as_of: int | None = None
    ) -> Page:
        if not keys:
            return Page([], False)
        return await self._database.read_large(reading.active, keys, limit, as_of)

    async def list_records(self, selection: Selection, after: str, limit: int) -> Page:
        return await self._database.read_large(
            reading.following, selection, after, limit
        )

    async def history(self, key: RecordKey, after: int) -> Page:
        return await self._database.read_large(reading.history, key, after)

    async def standing(self, memory_ids: Sequence[str], limit: int) -> Page:
        return await self._database.read_large(reading.standing, memory_ids, limit)

    async def file(self, key: RecordKey, file_id: str) -> Path:
        name = await self._database.read(files.name_of, key.record_id, file_id)
        return self._resources.folder.record_files / name

    async def search(self, search: Search) -> Found:
        return await searching.search(self._database, self._indexes, search)

    async def linking_memories(
        self, targets: Collection[RecordKey], rel: str | None
    ) -> set[str]:
        return await self._database.read_large(reading.linking_memories, targets, rel)

    async def links_to(
        self,
        targets: Collection[RecordKey],
        rel: str | None,
        memory_ids: Collection[str],
        limit: int,
    ) -> list[Link]:
        read = self._database.read_large
        return await read(reading.links_to, targets, rel, memory_ids, limit)

    async def linked_from(
        self, targets: Collection[RecordKey], rel: str, memory_ids: Collection[str]
    ) -> set[RecordKey]:
        read = self._database.read_large
        return await read(reading.linked_from, targets, rel, memory_ids)

    async def require(self, keys: Collection[RecordKey]) -> None:
        await self._database.read_large(reading.require, keys)

    async def snapshots(self, memory_id: str) -> list[Snapshot]:
        return await self._database.read_large(snapshots.of, memory_id)

    # Writing

    async def repeated(self, write: Write) -> list[Written] | None:
        if not write.key:
            return None
        return await self._database.read_large(writing.repeated, write)

    async def remember(self, write: Write, draft: Draft) -> Written:
        async with self._prepared(write, [draft], facts.keys_of_fact) as [prepared]:
            # A fact may end any number of others.
            is_small = _is_small([draft]) and not prepared.keys.match
            run = self._database.write if is_small else self._database.write_large
            return await run(writing.remember, write, prepared, self._allowance_of)

    async def observe(self, write: Write, drafts: Sequence[Draft]) -> list[Written]:
        async with self._prepared(write, drafts, facts.keys_of_episode) as prepared:
            is_small = _is_small(drafts)
            run = self._database.write if is_small else self._database.write_large
            return await run(writing.observe, write, prepared, self._allowance_of)

    async def revise(self, write: Write, head: Record, draft: Draft) -> Written | None:
        async with self._prepared(write, [draft], facts.keys_of_fact) as [prepared]:
            is_small = _is_small([draft])
            run = self._database.write if is_small else self._database.write_large
            return await run(writing.revise, write, head, prepared, self._allowance_of)

    async def forget(self, write: Write, record_id: str) -> Record:
        return await self._database.write(writing.forget, write, record_id)

    async def add_snapshot(self, write: Write, name: str, message: str) -> Snapshot:
        return await self._database.write(
            snapshots.add, write, name, message, self._allowance_of
        )

    @asynccontextmanager
    async def _prepared(
        self,
        write: Write,
        drafts: Sequence[Draft],
        keys_of: Callable[[str, Draft], facts.Keys],
    ) -> AsyncIterator[list[Prepared]]:
        """Do a write's slow work first, and afterwards remove any file that it did not use."""
        memory_id, folder = write.memory_id, self._resources.folder
        copied: list[files.StoredFile] = []
        payer = ""

        def prepare(draft: Draft) -> Prepared:
            start, text = len(copied), draft.body.text
            copied.extend(files.copy(folder, payer, each) for each in draft.new_files)
            entries = [each.entry(memory_id, text) for each in self._indexes.values()]
            return Prepared(draft, keys_of(memory_id, draft), entries, copied[start:])

        def prepare_all() -> list[Prepared]:
            return [prepare(each) for each in drafts]

        try:
            if any(each.new_files for each in drafts):
                payer = await self._database.read(files.payer, memory_id)
                yield await threads.run_to_completion(prepare_all)
            else:
                yield await threads.compute(_weight(drafts), prepare_all)
        except StorageFailed as error:
            if error.may_be_stored:
                copied.clear()  # Only a later sweep for orphans can tell.
            raise
        except asyncio.CancelledError:
            copied.clear()  # The step may still commit.
            raise
        finally:
            if copied:
                with suppress(StorageFailed):
                    unused = await self._database.read(files.unattached, copied)
                    await threads.run_bulk(files.unlink, folder, unused)
        for index in self._indexes.values():
            await index.written(memory_id)

    # Erasing

    async def erase(self, keys: Collection[RecordKey]) -> None:
        await self._database.write(erasing.begin, keys)
        by_memory = defaultdict[str, list[str]](list)
        for memory_id, record_id in keys:
            by_memory[memory_id].append(record_id)
        for memory_id, ids in by_memory.items():
            for start in range(0, len(ids), _IDS_PER_STEP):
                await self._purge(memory_id, ids[start : start + _IDS_PER_STEP])
        await self._scrub()
        await self._database.write(erasing.finish, keys)

    async def erase_memories(self, memory_ids: Sequence[str]) -> None:
        for memory_id in memory_ids:
            await self._purge(memory_id, None)
        await self._scrub()

    async def _purge(self, memory_id: str, record_ids: Sequence[str] | None) -> None:
        write = self._database.write
        while await write(erasing.purge, memory_id, record_ids, self._unindex):
            pass

    def _unindex(self, sql: Sql, memory_id: str, numbers: Sequence[int]) -> None:
        for index in self._indexes.values():
            index.remove(sql, memory_id, numbers)

    async def _scrub(self) -> None:
        while detached := await self._database.read(files.detached):
            await threads.run_bulk(files.unlink, self._resources.folder, detached)
            for file in detached:
                await self._database.write(files.forget, file)
        for index in self._indexes.values():
            await index.scrub()

    async def sweep(self) -> None:
        if keys := await self._database.read_large(erasing.unfinished):
            await self.erase(keys)
            await self._database.checkpoint(vacuums=True)
        for index in self._indexes.values():
            await index.sweep()

    async def remove_orphans(self, before: float) -> None:
        recorded = await self._database.read_large(files.names)
        folder = self._resources.folder.record_files
        await threads.run_bulk(filesystem.prune, folder, recorded, before)


def _weight(drafts: Sequence[Draft]) -> int:
    return sum(len(each.body.encoded) * _INDEXING_WEIGHT + 4096 for each in drafts)


def _is_small(drafts: Sequence[Draft]) -> bool:
    """Say whether their step is short enough for SQLite to run on the event loop."""
    return _weight(drafts) <= threads.MAX_BYTES_ON_THE_LOOP
