"""Recognises the failures of a model's provider that a caller can act on.

Agents pass on little more than the provider's words. Those may name an account or a host,
so they go only to the log, and the caller gets ours (ERR-2).
"""

import re
from typing import NamedTuple

from acp import RequestError

from uhpkit._harness import TaskFailed

SEE_LOG = "the server's log has the cause."
_SEARCHED_LENGTH = 10_000
# ACP's own codes for a missing key and a spent quota. Gemini CLI uses HTTP's.
_WORDS_FOR_CODES = {"-32000": "authentication_error", "-32003": "quota exceeded"}


class _Kind(NamedTuple):
    code: str
    message: str
    reason: str | None = None


_FULL_CONTEXT = _Kind(
    "uhpkit_context_length_exceeded",
    "The conversation no longer fits in the model's context window. "
    "Send less input, or start a new session.",
)
_RATE_LIMIT = _Kind(
    "rate_limited",
    "The model's provider is limiting the rate of requests. Wait, and then try again.",
)
_SPENT_QUOTA = _Kind(
    "quota_exhausted",
    "The quota or credit with the model's provider is spent. "
    "Trying again will not help until it is renewed or the operator raises it.",
)
_REFUSED_KEY = _Kind(
    "provider_error",
    "The agent has no key that its model accepts. The operator must give it one.",
    reason="key_refused",
)


def _any_of(*phrases: str) -> re.Pattern[str]:
    return re.compile("|".join(phrases), re.IGNORECASE)


# The first match decides: providers answer 429 for a quota, and say "quota" of a rate.
_SIGNS = (
    (
        _FULL_CONTEXT,
        _any_of(
            "context.?(window|length|overflow)",
            "(prompt|input) is too long",
            "input token count .{0,40}exceeds",
        ),
    ),
    (_RATE_LIMIT, _any_of(r"retry (in|after) \d", "(tokens|requests) per min")),
    (
        _SPENT_QUOTA,
        _any_of(
            "quota.?exceeded",
            "(insufficient|current|daily).quota",
            "credit balance",
            "billing_error",
            "usage.?limit",
        ),
    ),
    (_RATE_LIMIT, _any_of("rate.?limit", "too many requests", r"(^|\s)429\b")),
    (
        _REFUSED_KEY,
        _any_of(
            "authentication_(error|failed)",
            "failed to authenticate",
            "(incorrect|invalid).(x-)?api.key",
            "api key (not valid|expired)",
            r"(^|\s)401\b",
        ),
    ),
)
_CUT_REPLY = _any_of(
    "Incomplete response returned, reason: max_output_tokens",  # Codex
    "'errorKind': 'max_output_tokens'",  # Claude
)


def words_of(error: RequestError) -> str:
    """All that an agent's error says, as text to search and to log."""
    code = _WORDS_FOR_CODES.get(str(error.code), error.code)
    return f"{code} {error} {error.data or ''}"[:_SEARCHED_LENGTH]


def recognised(words: str) -> TaskFailed | None:
    for kind, signs in _SIGNS:
        if signs.search(words[:_SEARCHED_LENGTH]):
            return TaskFailed(kind.message, code=kind.code, reason=kind.reason)
    return None


def is_cut_reply(words: str) -> bool:
    """Whether the error is only that a reply reached its token limit."""
    return bool(_CUT_REPLY.search(words))
