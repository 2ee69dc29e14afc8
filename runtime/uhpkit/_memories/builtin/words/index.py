"""The `Index` of words."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from uhpkit._memories.builtin.indexes import Ranking
from uhpkit._memories.builtin.words import analysis, postings, ranking, segments
from uhpkit._memories.builtin.writing import IndexEntry
from uhpkit._memories.provider import Selection
from uhpkit._store.database import Sql, StorageFailed
from uhpkit._tasks.resources import Resources
from uhpkit._util import threads

# Finding a text's stems costs about as much as parsing this many times its length.
_ANALYSIS_WEIGHT = 64
_WRITES_PER_MERGE = 16


class WordIndex:
    """Finds bodies by their stems, in the database's own full-text index."""

    def __init__(self, resources: Resources) -> None:
        self._database = resources.database
        self._background = resources.background
        self._merging = asyncio.Lock()
        self._writes = 0

    def entry(self, memory_id: str, text: str) -> IndexEntry:
        document = postings.Document.of(memory_id, analysis.stems_of_record(text))
        add = partial(postings.add, memory_id=memory_id, document=document)
        return IndexEntry(document.size, add)

    async def written(self, memory_id: str) -> None:
        self._writes += 1
        if self._writes >= _WRITES_PER_MERGE and not self._merging.locked():
            self._writes = 0
            self._background.spawn(self._merge())

    def remove(self, sql: Sql, memory_id: str, numbers: Sequence[int]) -> None:
        postings.remove(sql, memory_id, numbers)

    async def rank(self, selection: Selection, text: str, limit: int) -> Ranking:
        weight = len(text) * _ANALYSIS_WEIGHT
        stems = await threads.compute(weight, analysis.stems_of_query, text)
        if not stems:
            return Ranking([])
        return await self._database.read_large(ranking.rank, selection, stems, limit)

    async def scrub(self) -> None:
        read, write = self._database.read, self._database.write
        wanted = await read(segments.removals)
        if not wanted or wanted.scrubbed == wanted.made:
            return
        async with self._merging:
            # One merge serves all the erasures that waited for it.
            now = await read(segments.removals)
            if now and now.scrubbed >= wanted.made:
                return
            while (covered := await write(segments.begin_full_merge)) is None:
                await write(segments.pad)
            while await write(segments.continue_full_merge):
                pass
            await write(segments.note_scrubbed, covered)

    async def sweep(self) -> None:
        await self.scrub()

    async def _merge(self) -> None:
        """Keep SQLite's segments few. Left to itself, it would merge on the event loop."""
        with suppress(StorageFailed):  # It is logged, and the next merge catches up.
            has_work = await self._database.read(segments.removals) is not None
            while has_work:
                async with self._merging:  # An erasure waits for one step at most.
                    has_work = await self._database.write_large(segments.merge_some)
