"""What a process does while its database cannot be reached."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from uhpkit._store.database import StorageFailed, T

log = logging.getLogger("uhpkit")

RETRY_SECONDS = 0.25
MAX_CONFLICTS = 20
"""How often a transaction is run again after it lost to another."""
_ANSWER_SECONDS = 30


class Outages:
    """Reports each outage once, and either waits it out or lets callers fail."""

    def __init__(self, *, are_waited_out: bool) -> None:
        self.are_waited_out = are_waited_out
        self.answer_seconds: float | None = None if are_waited_out else _ANSWER_SECONDS
        """How long the database has to answer."""
        self.failures = 0
        self._is_down = False

    async def run(self, attempt: Callable[[], Awaitable[T]]) -> T:
        """Make an attempt, and repeat it for as long as it fails and outages are waited out."""
        while True:
            try:
                result = await attempt()
            except StorageFailed:
                if not self.are_waited_out:
                    raise
                await asyncio.sleep(RETRY_SECONDS)
                continue
            if self._is_down:
                self._is_down = False
                log.warning("The database is back")
            return result

    def failure(self, cause: str, *, may_be_stored: bool) -> StorageFailed:
        """Record that the database failed, and return the error for the caller."""
        self.failures += 1
        if not self._is_down:
            self._is_down = True
            log.error("The database failed: %s", cause)
        return StorageFailed(may_be_stored=may_be_stored)
