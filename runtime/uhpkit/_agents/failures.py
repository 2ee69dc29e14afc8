"""Explains an agent's failure: in its words to the log, and in ours to the caller.

Agents pass on little more than their provider's words, which may name an account or a
host (ERR-2). The failures that a caller can act on are recognised from those words.
"""

import logging
import re
from typing import NamedTuple

from uhpkit._harness_api import secrets
from uhpkit._harness_api.task import Task, TaskFailed, control_of

_log = logging.getLogger("uhpkit")

SEE_LOG = "the server's log has the cause."
_SEARCHED_LENGTH = 10_000


class ProviderFailure(NamedTuple):
    """A refusal by a model's provider, as the caller is told of it."""

    code: str
    message: str
    reason: str | None = None

    def error(self) -> TaskFailed:
        """Return the exception that fails a task with this message."""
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


# The first match decides: providers answer 429 for a quota, and say "quota" of a rate.
_PATTERNS = {
    "context.?(window|length|overflow)": FULL_CONTEXT,
    "(prompt|input) is too long|input token count .{0,40}exceeds": FULL_CONTEXT,
    r"retry (in|after) \d|(tokens|requests) per min": RATE_LIMIT,
    "quota.?exceeded|(insufficient|current|daily).quota": SPENT_QUOTA,
    "credit balance|billing_error|usage.?limit": SPENT_QUOTA,
    r"rate.?limit|too many requests|(^|\s)429\b": RATE_LIMIT,
    r"authentication_(error|failed)|failed to authenticate|(^|\s)401\b": REFUSED_KEY,
    "(incorrect|invalid).(x-)?api.key|api key (not valid|expired)": REFUSED_KEY,
}


def recognise(text: str) -> TaskFailed | None:
    """Return the error for the caller, if a provider's text tells of a known failure."""
    for pattern, failure in _PATTERNS.items():
        if re.search(pattern, text[:_SEARCHED_LENGTH], re.IGNORECASE):
            return failure.error()
    return None


def limit_hint(task: Task, stderr: str) -> str:
    """Return a sentence to add to a failure, if the program's words point to a limit."""
    limits = control_of(task).sandbox.processes().sandbox.limits
    settings = " or ".join(limits.suspects(stderr))
    return f" It may have reached this server's limit {settings}." if settings else ""


def log(task: Task, summary: str, text: str) -> None:
    """Log what a program said about its failure, without secrets or the prompt."""
    _log.warning(
        "Task %s: %s: %r", task.id, summary, secrets.for_log(text, task).strip()
    )
