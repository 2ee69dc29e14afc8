"""A process's copies of the vectors of the memories that it searched last."""

import asyncio
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field

from uhpkit._memories.builtin.meaning import stored
from uhpkit._memories.builtin.meaning.nearest import Block
from uhpkit._store.database import Database, Sql

_BODIES_PER_PAGE = 1000
_SMALL_BLOCK_BYTES = 128 * 1024


@dataclass(slots=True)
class _Copy:
    """The vectors of one memory's bodies from `low` to `high`."""

    generation: str
    low: int
    high: int
    blocks: list[Block] = field(default_factory=list)
    size: int = 0
    loading: asyncio.Lock = field(default_factory=asyncio.Lock)

    def add(self, block: Block) -> None:
        self.size += block.size
        # Single writes would otherwise leave thousands of tiny blocks.
        if self.blocks and self.blocks[-1].size + block.size < _SMALL_BLOCK_BYTES:
            block = self.blocks.pop().joined(block)
        if block.size:
            self.blocks.append(block)


class VectorCache:
    """Keeps about `capacity` bytes. No search is given more than that, either."""

    def __init__(self, database: Database, capacity: int) -> None:
        self._database = database
        self._capacity = capacity
        self._copies = OrderedDict[str, _Copy]()

    async def blocks(
        self, memories: Sequence[stored.Progress], model: stored.Model
    ) -> tuple[list[Block], bool]:
        """Return the vectors of these memories, and whether some did not fit."""
        blocks, room, is_cut = list[Block](), self._capacity, False
        for memory_id, _, span, *_ in memories:
            if not span:
                continue
            if room <= 0:
                return blocks, True
            copy = self._copy_of(memory_id, span)
            async with copy.loading:
                await self._extend(copy, memory_id, span, model, room)
            blocks += copy.blocks
            room -= copy.size
            is_cut |= copy.low > span.low or copy.high < span.high
        return blocks, is_cut

    def _copy_of(self, memory_id: str, span: stored.Span) -> _Copy:
        copy = self._copies.pop(memory_id, None)
        # One that has outgrown the cache starts again, from the newest bodies.
        if (
            not copy
            or copy.generation != span.generation
            or (copy.size > self._capacity * 1.25 and copy.high < span.high)
        ):
            copy = _Copy(span.generation, span.high + 1, span.high)
        self._copies[memory_id] = copy
        return copy

    async def _extend(
        self,
        copy: _Copy,
        memory_id: str,
        span: stored.Span,
        model: stored.Model,
        room: int,
    ) -> None:
        """Read the newer vectors that a copy lacks, and then the older ones that fit."""
        read, before = self._database.read_large, copy.size
        while copy.high < span.high and copy.size - before < room:
            newer = span._replace(low=copy.high + 1)
            block, last = await read(
                _page, memory_id, model, newer, is_descending=False
            )
            copy.high = last or span.high
            copy.add(block)
        while copy.low > span.low and copy.size < room:
            older = span._replace(high=copy.low - 1)
            block, last = await read(_page, memory_id, model, older, is_descending=True)
            copy.low = last or span.low
            copy.add(block)
        if copy.size > before:
            self._make_room(memory_id)

    def _make_room(self, kept: str) -> None:
        excess = sum(each.size for each in self._copies.values()) - self._capacity
        while excess > 0 and (oldest := next(iter(self._copies))) != kept:
            excess -= self._copies.pop(oldest).size

    async def drop_stale(self) -> None:
        """Drop each copy that has a vector which has since been removed from the store."""
        if self._copies:
            current = await self._database.read_large(stored.generations)
            for memory_id, copy in list(self._copies.items()):
                if copy.generation != current.get(memory_id):
                    del self._copies[memory_id]


def _page(
    sql: Sql,
    memory_id: str,
    model: stored.Model,
    part: stored.Span,
    is_descending: bool,
) -> tuple[Block, int | None]:
    """Return a block from one end of a part, and its last body unless the part ends there."""
    rows = stored.page(sql, memory_id, model, part, _BODIES_PER_PAGE, is_descending)
    last = rows[-1][0] if len(rows) == _BODIES_PER_PAGE else None
    return Block.of(rows, model.dimensions), last
