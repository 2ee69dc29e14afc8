"""Matches the results that a harness yields to its tool calls."""

from collections import OrderedDict, deque


class ToolCalls:
    """The ids of a task's calls, and which of them have no result yet."""

    def __init__(self) -> None:
        self._used: set[str] = set()
        # The harness's own id for a call may be missing or repeated.
        self._given_ids: OrderedDict[str, str | None] = OrderedDict()
        self._by_given_id: dict[str | None, deque[str]] = {}

    def is_used(self, call_id: str) -> bool:
        return call_id in self._used

    def add(self, call_id: str, given_id: str | None) -> None:
        self._used.add(call_id)
        self._given_ids[call_id] = given_id
        self._by_given_id.setdefault(given_id, deque()).append(call_id)

    def oldest_open(self, given_id: str | None) -> str | None:
        """Return the oldest unanswered call with this id, or with any id for None."""
        calls = self._given_ids if given_id is None else self._by_given_id.get(given_id)
        return next(iter(calls or ()), None)

    def answer(self, call_id: str) -> None:
        """Close a call that `oldest_open` has returned."""
        given_id = self._given_ids.pop(call_id)
        self._by_given_id[given_id].popleft()
        if not self._by_given_id[given_id]:
            del self._by_given_id[given_id]
