"""When to try again, and after how long."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from uhpkit._client.failures import had_no_effect
from uhpkit._client.steps import Call, Flow, Sleep
from uhpkit_api import _operations, errors

T = TypeVar("T")

LONGEST_WAIT = 120
_LONGEST_BACKOFF = 8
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
        if (asked := asked_wait(error)) > LONGEST_WAIT:
            return None
        return asked + self.pause(0 if asked else attempt)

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


def asked_wait(error: Exception) -> float:
    """The seconds that the server wants to pass before the next request."""
    if not isinstance(error, errors.APIError):
        return 0
    hint = (error.detail or {}).get("retry_after_ms")
    if error.retry_after is None and isinstance(hint, int) and 0 < hint < 2**53:
        return hint / 1000
    return error.retry_after or 0


def is_transient(error: Exception) -> bool:
    if isinstance(error, errors.APIError):
        is_refused = error.status == 501 or error.status in (400, 401, 403)
        return error.retry in ("backoff", "after") and not is_refused
    return isinstance(error, errors.TransportError)


def is_repeatable(call: Call) -> bool:
    # Not DELETE: repeating one that worked would report that nothing was there.
    operation = call.operation
    return operation.method in ("GET", "PUT") or operation in _REPEATABLE_POSTS
