"""The states of a task, and the ways in which one ends."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from uhpkit._util.json import encodable

# TASK-9: for each state, where it can go and the event that says so.
# STRM-4: there is no event for cancellation, so the status has to tell.
TRANSITIONS: Mapping[str, Mapping[str, str]] = {
    "in_progress": {
        "completed": "response.completed",
        "incomplete": "response.incomplete",
        "failed": "response.failed",
        "cancelled": "response.failed",
    },
    "completed": {},
    "incomplete": {},
    "failed": {},
    "cancelled": {},
}


class Outcome(NamedTuple):
    status: str
    error: Mapping[str, Any] | None = None
    incomplete_details: Mapping[str, str] | None = None


def incomplete(reason: str) -> Outcome:
    return Outcome("incomplete", incomplete_details={"reason": encodable(reason)})


def failed(kind: str, code: str, message: str, **detail: str) -> Outcome:
    error = {"type": kind, "code": code, "message": encodable(message), "param": None}
    return Outcome("failed", error | {"detail": detail or None})


COMPLETED = Outcome("completed")
CANCELLED = Outcome("cancelled")  # GAP-5
TIMED_OUT = incomplete("timeout")  # GAP-4
INTERRUPTED = failed(
    "server_error",
    "uhpkit_interrupted",
    "The server stopped while this task was running; its session can continue.",
    reason="interrupted",
)
STORAGE_FAILED = failed(
    "server_error",
    "uhpkit_storage_failed",
    "The server's storage is full or unavailable.",
)
