"""Reading and judging the response object of a task."""

from typing import Any

from uhpkit._check.assertions import assume, expect

FINAL_STATUSES = ("completed", "failed", "incomplete", "cancelled")
TOO_SOON = "the task ended too soon"
"""Why a check skips if its task ends before the check can act."""


def output_items(response: dict[str, Any], kind: str) -> list[dict[str, Any]]:
    """The items of one type in a response's output."""
    return [item for item in response["output"] if item["type"] == kind]


def text_of(response: dict[str, Any]) -> str:
    """The text of a response's messages."""
    messages = output_items(response, "message")
    parts = [part for item in messages for part in item.get("content", ())]
    return "".join(part.get("text", "") for part in parts)


def describe_end(response: dict[str, Any]) -> str:
    """Say how a task ended and, if its response tells, why."""
    cause = response.get("error") or response.get("incomplete_details")
    return f"the task is {response.get('status')}" + (f": {cause}" if cause else "")


def reason_incomplete(response: dict[str, Any]) -> object:
    """The reason in a response's `incomplete_details`, or None."""
    return (response.get("incomplete_details") or {}).get("reason")


def expect_not_stopped(response: dict[str, Any]) -> None:
    """Fail if a task that nothing interrupted has ended without completing.

    Such a task is no evidence for any other rule. If the agent asked a question, the
    check is skipped instead.
    """
    has_asked = reason_incomplete(response) == "input_required"
    assume(not has_asked, "the agent stopped to ask a question")
    is_stopped = response.get("status") in ("failed", "incomplete", "cancelled")
    expect(not is_stopped, describe_end(response))


def assume_running(response: dict[str, Any]) -> None:
    """Skip unless a task that a check means to interrupt is still running.

    If the task has failed by itself, so does the check.
    """
    expect(response["status"] != "failed", describe_end(response))
    assume(response["status"] == "in_progress", TOO_SOON)
