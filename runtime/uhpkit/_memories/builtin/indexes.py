"""What the built-in provider asks of an index: one of words, or one of meanings."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from uhpkit._memories.builtin.writing import IndexEntry
from uhpkit._memories.provider import Selection
from uhpkit._store.database import Sql


class Hit(NamedTuple):
    """A body that an index found."""

    number: int
    score: float
    """Higher is better. Only scores from one search can be compared."""


class Ranking(NamedTuple):
    """An index's hits, best first, and what it could not do (MEM-84)."""

    hits: Sequence[Hit]
    degraded: Sequence[str] = ()


class Index(Protocol):
    """Finds bodies by their text. It has every body, so that `as_of` can find old ones."""

    def entry(self, memory_id: str, text: str) -> IndexEntry:
        """Return what to keep of a new body. This may run on a thread, and waits for nothing."""

    async def written(self, memory_id: str) -> None:
        """Hear that new entries have been committed. This must not fail the write."""

    def remove(self, sql: Sql, memory_id: str, numbers: Sequence[int]) -> None:
        """Take bodies out, in the step that deletes them."""

    async def scrub(self) -> None:
        """Return once no trace is left of the bodies that have been removed."""

    async def rank(self, selection: Selection, text: str, limit: int) -> Ranking:
        """Return the selected bodies that best fit a caller's text."""

    async def sweep(self) -> None:
        """Finish any work that was put off or interrupted."""
