"""Recognises the failures of a model's provider that a caller can act on.

Agents pass on little more than the provider's words. Those may name an account or a host,
so they go only to the log, and the caller gets ours (ERR-2).
"""

import re
from typing import NamedTuple

from uhpkit._harness_api.task import TaskFailed

_SEARCHED_LENGTH = 10_000


class ProviderFailure(NamedTuple):
    code: str
    message: str
    reason: str | None = None

    def error(self) -> TaskFailed:
        return TaskFailed(self.message, code=self.code, reason=self.reason)


FULL_CONTEXT = ProviderFailure(
    "uhpkit_context_length_exceeded",
    "The conversation no longer fits in the model's context window. "
    "Send less input, or start a new session.",
)
RATE_LIMIT = ProviderFailure(
    "rate_limited",
    "The model's provider is limiting the rate of requests. Wait, and then try again.",
)
SPENT_QUOTA = ProviderFailure(
    "quota_exhausted",
    "The quota or credit with the model's provider is spent. "
    "Trying again will not help until it is renewed or the operator raises it.",
)
REFUSED_KEY = ProviderFailure(
    "provider_error",
    "The agent has no key that its model accepts. The operator must give it one.",
    reason="key_refused",
)


def _any_of(*phrases: str) -> re.Pattern[str]:
    return re.compile("|".join(phrases), re.IGNORECASE)


# The first match decides: providers answer 429 for a quota, and say "quota" of a rate.
_SIGNS = (
    (
        FULL_CONTEXT,
        _any_of(
            "context.?(window|length|overflow)",
            "(prompt|input) is too long",
            "input token count .{0,40}exceeds",
        ),
    ),
    (RATE_LIMIT, _any_of(r"retry (in|after) \d", "(tokens|requests) per min")),
    (
        SPENT_QUOTA,
        _any_of(
            "quota.?exceeded",
            "(insufficient|current|daily).quota",
            "credit balance",
            "billing_error",
            "usage.?limit",
        ),
    ),
    (RATE_LIMIT, _any_of("rate.?limit", "too many requests", r"(^|\s)429\b")),
    (
        REFUSED_KEY,
        _any_of(
            "authentication_(error|failed)",
            "failed to authenticate",
            "(incorrect|invalid).(x-)?api.key",
            "api key (not valid|expired)",
            r"(^|\s)401\b",
        ),
    ),
)


def recognised(words: str) -> TaskFailed | None:
    """The error for the caller, if a provider's words tell of one of these failures."""
    for kind, signs in _SIGNS:
        if signs.search(words[:_SEARCHED_LENGTH]):
            return kind.error()
    return None
