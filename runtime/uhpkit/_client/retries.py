"""When to try a request again, and after how long."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from uhpkit._client import failures
from uhpkit._client.steps import Flow, Sleep
from uhpkit_api import errors

T = TypeVar("T")

MAX_RETRY_AFTER_SECONDS = 120
_MAX_BACKOFF_SECONDS = 8


@dataclass(frozen=True)
class RetryPolicy:
    """Exponential backoff with jitter. In each method, `retries` counts those so far."""

    max_retries: int
    backoff: float

    def backoff_delay(self, retries: int) -> float:
        """The seconds to wait if the server has not said how long."""
        longest = min(self.backoff * 2.0 ** min(retries, 32), _MAX_BACKOFF_SECONDS)
        return random.uniform(longest / 2, longest)

    def delay(self, error: Exception, retries: int) -> float | None:
        """The seconds to wait after an error, or None to give up."""
        if retries >= self.max_retries or not failures.is_transient(error):
            return None
        asked = failures.retry_after(error)
        if asked > MAX_RETRY_AFTER_SECONDS:
            return None
        return asked + self.backoff_delay(0 if asked else retries)

    def run(
        self, attempt: Callable[[], Flow[T]], *, is_repeatable: bool = True
    ) -> Flow[T]:
        """Make attempts until one succeeds, or raise the error of the last.

        An attempt that is not repeatable is retried only if it surely had no effect.
        """
        retries = 0
        while True:
            try:
                return (yield from attempt())
            except errors.UHPError as error:
                delay = self.delay(error, retries)
                is_safe = is_repeatable or failures.had_no_effect(error)
                if delay is None or not is_safe:
                    raise
            retries += 1
            yield Sleep(delay)
