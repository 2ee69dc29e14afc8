"""Keeps recent harnesses parsed, within a bound on memory."""

import asyncio
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from typing import Generic, NamedTuple, TypeVar
from weakref import WeakValueDictionary

T = TypeVar("T")

_MAX_ENTRIES = 256
_MAX_BYTES = 128 * 1024 * 1024


class Revision(NamedTuple, Generic[T]):
    """One revision of a harness, as it was parsed from `size` bytes."""

    number: int
    size: int
    parsed: T


class RevisionCache(Generic[T]):
    """Holds one revision of each recent harness."""

    def __init__(self) -> None:
        self._entries: OrderedDict[str, Revision[T]] = OrderedDict()
        self._loading: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def find(self, harness_id: str, number: int) -> T | None:
        """Return a revision of a harness, if that is the one held."""
        entry = self._entries.get(harness_id)
        if not entry or entry.number != number:
            return None
        self._entries.move_to_end(harness_id)
        return entry.parsed

    async def load(
        self, harness_id: str, number: int, read: Callable[[], Awaitable[Revision[T]]]
    ) -> T:
        """Return what `read` gives, and hold it. Of simultaneous calls, only one reads."""
        async with self._loading.setdefault(harness_id, asyncio.Lock()):
            return self.find(harness_id, number) or self._keep(harness_id, await read())

    def _keep(self, harness_id: str, revision: Revision[T]) -> T:
        entries = self._entries
        entries.pop(harness_id, None)
        entries[harness_id] = revision
        size = sum(each.size for each in entries.values())
        while len(entries) > _MAX_ENTRIES or (size > _MAX_BYTES and len(entries) > 1):
            size -= entries.popitem(last=False)[1].size
        return revision.parsed
