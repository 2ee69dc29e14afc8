"""The `Index` of meanings."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from uhpkit._memories.builtin.indexes import Hit, Ranking
from uhpkit._memories.builtin.meaning import stored
from uhpkit._memories.builtin.meaning.backlog import Backlog
from uhpkit._memories.builtin.meaning.cache import VectorCache
from uhpkit._memories.builtin.meaning.encoding import EmbedderFailed, Encoder
from uhpkit._memories.builtin.meaning.nearest import Similarities
from uhpkit._memories.builtin.writing import IndexEntry
from uhpkit._memories.provider import Selection
from uhpkit._store.database import Sql, StorageFailed
from uhpkit._tasks.resources import Resources
from uhpkit._util import threads

_UNAVAILABLE = "query:embedder_unavailable"
_INCOMPLETE = "query:vectors_missing"
_CAPPED = "query:capped_by_size"
_FIRST_PAUSE_SECONDS = 0.005
_LAST_PAUSE_SECONDS = 0.1
_STALE_SECONDS = 30
_FEW_MEMORIES = 32
# Some of the nearest bodies are usually old versions, or forgotten.
_SPARE_CANDIDATES = 3


class MeaningIndex:
    """Ranks bodies by the cosine between their vectors and a question's."""

    def __init__(self, resources: Resources, encoder: Encoder) -> None:
        settings = resources.settings
        self._database = resources.database
        self._settings = settings
        self._encoder = encoder
        self._backlog = Backlog(resources, encoder)
        self._cache = VectorCache(resources.database, settings.max_vector_cache_bytes)
        resources.background.supervise(self._keep_dropping_erased)

    def entry(self, memory_id: str, text: str) -> IndexEntry:
        """A write keeps nothing here, so that it never waits for the embedder."""
        return IndexEntry(0, lambda sql, number: None)

    async def written(self, memory_id: str) -> None:
        with suppress(StorageFailed):
            if payer := await self._database.read(stored.payer_of, memory_id):
                self._backlog.add(memory_id, payer, is_urgent=True)

    def remove(self, sql: Sql, memory_id: str, numbers: Sequence[int]) -> None:
        """Erasure removes vectors itself, as it must also when there is no embedder."""

    async def scrub(self) -> None:
        await self._cache.drop_stale()

    async def _keep_dropping_erased(self) -> None:
        """Follow other processes' erasures. A sweep would not do, as workers make none."""
        while True:
            await asyncio.sleep(_STALE_SECONDS)
            with suppress(StorageFailed):
                await self._cache.drop_stale()

    async def sweep(self) -> None:
        model = self._encoder.model
        for memory in await self._database.read_large(stored.unfinished, model):
            self._backlog.add(*memory)

    async def rank(self, selection: Selection, text: str, limit: int) -> Ranking:
        seconds = self._settings.limits_of(selection.searcher).max_embedder_seconds
        deadline = asyncio.get_running_loop().time() + seconds
        try:
            question = await self._encoder.question(text, seconds)
        except EmbedderFailed as failure:
            self._encoder.report(failure)
            return Ranking([], [_UNAVAILABLE])
        model = stored.Model(self._encoder.model, len(question))
        memories = await self._catch_up(selection.memory_ids, model, deadline)
        degraded = []
        if any(each.lacks_newer or each.lacks_older for each in memories):
            degraded.append(_INCOMPLETE)
        blocks, is_cut = await self._cache.blocks(memories, model)
        if is_cut:
            degraded.append(_CAPPED)
        if not blocks:
            return Ranking([], degraded)
        similarities = await threads.run_computation(Similarities, blocks, question)
        return Ranking(await self._selected(similarities, selection, limit), degraded)

    async def _catch_up(
        self, memory_ids: Sequence[str], model: stored.Model, deadline: float
    ) -> list[stored.Progress]:
        """Ask for the missing vectors, and wait a little for those of the newest records."""
        # As a large read, this would wait for the search by words to end.
        is_small = len(memory_ids) <= _FEW_MEMORIES
        read = self._database.read if is_small else self._database.read_large
        backlog = self._backlog
        memories = await read(stored.progress, memory_ids, model)
        for each in memories:
            if each.lacks_newer or each.lacks_older:
                backlog.add(each.memory_id, each.payer, is_urgent=each.lacks_newer)
                backlog.retry_now(each.payer)
        pause, now = _FIRST_PAUSE_SECONDS, asyncio.get_running_loop().time
        # What others write meanwhile is not waited for, as that might never end.
        newest = {each.memory_id: each.newest for each in memories}
        payers = {each.payer for each in memories if each.lacks_newer}
        while payers and now() < deadline:
            await asyncio.sleep(pause)
            pause = min(pause * 2, _LAST_PAUSE_SECONDS)
            busy = set(filter(backlog.is_busy, payers))
            memories = [
                each._replace(newest=min(each.newest, newest[each.memory_id]))
                for each in await read(stored.progress, list(newest), model)
            ]
            payers = busy & {each.payer for each in memories if each.lacks_newer}
        return memories

    async def _selected(
        self, similarities: Similarities, selection: Selection, limit: int
    ) -> list[Hit]:
        """Check the nearest bodies. Only if too few are selected, list the whole selection."""
        read, count = self._database.read_large, limit * _SPARE_CANDIDATES
        nearest = await threads.run_computation(similarities.best, count)
        if not nearest:
            return []
        numbers = [hit.number for hit in nearest]
        selected = await read(stored.selected_among, selection, numbers)
        if len(selected) >= limit or len(nearest) < count:
            return [hit for hit in nearest if hit.number in selected][:limit]
        everything = await read(stored.selected, selection)
        return await threads.run_computation(similarities.best, limit, everything)
