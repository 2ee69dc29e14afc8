"""When to try again, and after how long."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from uhpkit._client.failures import had_no_effect
from uhpkit._client.steps import Call, Flow, Sleep
from uhpkit_api import _operations, errors

T = TypeVar("T")

_LONGEST_BACKOFF = 8
_LONGEST_RETRY_AFTER = 120
# Doing one of these twice does no more than doing it once, or leaves a spare upload.
_REPEATABLE_POSTS = (
    _operations.CANCEL_RESPONSE,
    _operations.ACTIVATE_ENVIRONMENT_VERSION,
    _operations.UPLOAD_FILE,
)


@dataclass(frozen=True)
class Policy:
    max_retries: int
    backoff: float

    def pause(self, attempt: int) -> float:
        longest = min(self.backoff * 2.0 ** min(attempt, 32), _LONGEST_BACKOFF)
        return random.uniform(longest / 2, longest)

    def delay(self, error: Exception, attempt: int) -> float | None:
        """None means give up. `attempt` counts the retries so far."""
        if attempt >= self.max_retries or not is_transient(error):
            return None
        asked = error.retry_after if isinstance(error, errors.APIError) else None
        if asked is None:
            return self.pause(attempt)
        return asked + self.pause(0) if asked <= _LONGEST_RETRY_AFTER else None

    def persist(
        self, attempt_once: Callable[[], Flow[T]], *, is_repeatable: bool = True
    ) -> Flow[T]:
        attempt = 0
        while True:
            try:
                return (yield from attempt_once())
            except errors.UHPError as error:
                delay = self.delay(error, attempt)
                if delay is None or not (is_repeatable or had_no_effect(error)):
                    raise
            attempt += 1
            yield Sleep(delay)


def is_transient(error: Exception) -> bool:
    if isinstance(error, errors.APIError):
        is_refused = error.status == 501 or error.status in (400, 401, 403)
        return error.retry in ("backoff", "after") and not is_refused
    return isinstance(error, errors.TransportError)


def is_repeatable(call: Call) -> bool:
    # Not DELETE: repeating one that worked would report that nothing was there.
    operation = call.operation
    return operation.method in ("GET", "PUT") or operation in _REPEATABLE_POSTS
