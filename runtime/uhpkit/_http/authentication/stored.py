"""Accepts the store's tokens, and records when each was last used."""

import time
from contextlib import suppress

from uhpkit._http.authentication.callers import Caller
from uhpkit._store import tokens
from uhpkit._store.database import StorageFailed
from uhpkit._tasks.resources import Resources


class StoredTokens:
    """Admits stored tokens. It writes each one's first use in a minute, in the background."""

    def __init__(self) -> None:
        self._minute = 0
        self._noted: set[str] = set()

    def caller_of(self, token: tokens.Token, resources: Resources) -> Caller | None:
        """Return a token's caller, unless it has expired or is revoked."""
        now = time.time()
        if token.state(now) != "active":
            return None
        minute = int(now // 60)
        if minute != self._minute:
            self._minute = minute
            self._noted.clear()
        # Another replica may have written it already.
        if (token.last_used_at or 0) // 60 < minute and token.id not in self._noted:
            self._noted.add(token.id)
            resources.background.spawn(_note_use(resources, token.id, int(now)))
        return Caller(
            token.principal, token.id, bool(token.is_read_only), bool(token.is_operator)
        )


async def _note_use(resources: Resources, token_id: str, now: int) -> None:
    with suppress(StorageFailed):
        await resources.database.write(tokens.note_use, token_id, now)
