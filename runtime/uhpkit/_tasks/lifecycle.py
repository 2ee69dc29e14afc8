"""The statuses of a task, and the ways in which one ends."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, TypeAlias

from uhpkit._store.statuses import Status
from uhpkit._util.json import shortened
from uhpkit_api import typed_dicts

MAX_NAME_LENGTH = 1000
"""A harness's names, codes and reasons are cut here, as a response repeats them."""
MAX_MESSAGE_LENGTH = 32 * 1024
"""The messages of its failures and notices are cut here."""

TerminalEventType: TypeAlias = Literal[
    "response.completed", "response.incomplete", "response.failed"
]

TRANSITIONS: Mapping[Status, Mapping[Status, TerminalEventType]] = {
    "in_progress": {
        "completed": "response.completed",
        "incomplete": "response.incomplete",
        "failed": "response.failed",
        # STRM-4: there is no event for cancellation, so the status has to tell.
        "cancelled": "response.failed",
    },
    "completed": {},
    "incomplete": {},
    "failed": {},
    "cancelled": {},
}
"""For each status, the statuses that can follow it and the event that says so (TASK-9)."""


class Outcome(NamedTuple):
    """How a task ends: the fields that this sets in its response."""

    status: Status
    error: typed_dicts.Error | None = None
    incomplete_details: typed_dicts.IncompleteDetails | None = None


def incomplete(reason: str) -> Outcome:
    """Return the outcome of a task that ran out of some budget."""
    details = typed_dicts.IncompleteDetails(reason=shortened(reason, MAX_NAME_LENGTH))
    return Outcome("incomplete", incomplete_details=details)


def failed(
    error_type: str, code: str, message: str, detail: Mapping[str, str] = {}
) -> Outcome:
    """Return the outcome of a task that failed with an error for its caller."""
    error = typed_dicts.Error(
        type=error_type,
        code=shortened(code, MAX_NAME_LENGTH),
        message=shortened(message, MAX_MESSAGE_LENGTH),
        param=None,
        detail={key: shortened(text, MAX_NAME_LENGTH) for key, text in detail.items()}
        or None,
    )
    return Outcome("failed", error)


def interrupted(*, has_files: bool = True, has_started: bool = True) -> Outcome:
    """Return the outcome of a task that the server did not let finish (RESUME-1 to 3)."""
    files = "Its files are kept" if has_files else "Its files are lost"
    effects = (
        "a step that was under way may or may not have taken effect"
        if has_started
        else "its agent had not started"
    )
    detail = typed_dicts.InterruptedDetail(
        reason="interrupted",
        workspace="kept" if has_files else "lost",
        effects_may_repeat=has_started,
    )
    error = typed_dicts.Error(
        type="server_error",
        code="uhpkit_interrupted",
        message=f"The server stopped while this task was running. {files}, and {effects}. It can be resumed.",
        param=None,
        detail=dict(detail),
    )
    return Outcome("failed", error)


COMPLETED = Outcome("completed")
CANCELLED = Outcome("cancelled")  # GAP-5
TIMED_OUT = incomplete("timeout")  # GAP-4
TOO_MANY_STEPS = incomplete("max_steps")
TOO_MUCH_OUTPUT = incomplete("max_output_bytes")
INPUT_REQUIRED = incomplete("input_required")
INTERRUPTED = interrupted()
STORAGE_FAILED = failed(
    "server_error",
    "uhpkit_storage_failed",
    "The server's storage is full or unavailable.",
)
