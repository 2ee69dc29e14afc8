"""Caps how many tasks run at once, and shares the places fairly between principals."""

import asyncio
from collections import Counter

from uhpkit._store.tasks import TaskRef


class TaskSlots:
    """A fixed number of places. A free one goes to the principal that holds the fewest."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._holders: set[TaskRef] = set()
        self._held: Counter[str] = Counter()
        # Ties go to the principal that is first here. One goes to the back whenever
        # a task of its own starts or ends, so none is passed over for ever.
        self._waiting: dict[str, dict[TaskRef, asyncio.Future[None]]] = {}

    def take(self, ref: TaskRef) -> asyncio.Future[None] | None:
        """Take a place, or else return a future for one. Either way, `release` must follow."""
        if len(self._holders) < self._size:
            self._hold(ref)
            return None
        turn: asyncio.Future[None] = asyncio.Future()
        self._waiting.setdefault(ref.principal, {})[ref] = turn
        return turn

    def release(self, ref: TaskRef) -> None:
        """Give up a task's place, or its wait for one, if it has either."""
        if ref in self._waiting.get(ref.principal, ()):
            self._stop_waiting(ref).cancel()
        elif ref in self._holders:
            self._holders.remove(ref)
            self._count(ref.principal, -1)
            self._start_next()

    def _start_next(self) -> None:
        while self._waiting and len(self._holders) < self._size:
            principal = min(self._waiting, key=lambda each: self._held[each])
            ref = next(iter(self._waiting[principal]))
            turn = self._stop_waiting(ref)
            if not turn.cancelled():
                self._hold(ref)
                turn.set_result(None)

    def _hold(self, ref: TaskRef) -> None:
        self._holders.add(ref)
        self._count(ref.principal, +1)

    def _count(self, principal: str, change: int) -> None:
        self._held[principal] += change
        if not self._held[principal]:
            del self._held[principal]
        if principal in self._waiting:
            self._waiting[principal] = self._waiting.pop(principal)

    def _stop_waiting(self, ref: TaskRef) -> asyncio.Future[None]:
        queue = self._waiting[ref.principal]
        turn = queue.pop(ref)
        if not queue:
            del self._waiting[ref.principal]
        return turn
