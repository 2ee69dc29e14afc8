"""Limits each principal's requests, by a token bucket that holds one minute of them."""

import time
from collections import OrderedDict
from typing import Protocol


class RateLimiter(Protocol):
    """Keeps the buckets: in this process, or where all replicas share them."""

    async def spend(self, principal: str, per_minute: int) -> float:
        """Count a request and return zero, or return the seconds until one is allowed."""


class LocalRateLimiter:
    """The `RateLimiter` of a server that is one process."""

    def __init__(self) -> None:
        # Each principal's credit, and when it was last spent, oldest first.
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()

    async def spend(self, principal: str, per_minute: int) -> float:
        now = time.monotonic()
        credit, spent_at = self._buckets.get(principal, (per_minute, now))
        credit = min(credit + (now - spent_at) * per_minute / 60, per_minute)
        if credit < 1:
            return (1 - credit) * 60 / per_minute
        self._buckets[principal] = (credit - 1, now)
        self._buckets.move_to_end(principal)
        # After a minute a bucket is full, which is the same as having none.
        while next(iter(self._buckets.values()))[1] < now - 60:
            self._buckets.popitem(last=False)
        return 0
