"""How a check ends when it does not pass."""

from typing import Any

from pydantic import BaseModel, ValidationError


class Failed(Exception):
    """The server broke the rule. The message is the evidence."""


class Skipped(Exception):
    """The rule could not be put to the test. The message is the reason."""


def expect(condition: object, otherwise: str) -> None:
    if not condition:
        raise Failed(otherwise)


def assume(condition: object, otherwise: str) -> None:
    if not condition:
        raise Skipped(otherwise)


def expect_equal(found: object, wanted: object, subject: str) -> None:
    expect(found == wanted, f"{subject} is {found!r}, not {wanted!r}")


def expect_keys(value: dict[str, Any], names: str, subject: str) -> None:
    missing = [name for name in names.split() if name not in value]
    expect(not missing, f"{subject} lacks {', '.join(missing)}")


def ending_of(response: dict[str, Any]) -> str:
    """How a task ended and, as far as its response says, why."""
    cause = response.get("error") or response.get("incomplete_details")
    return f"the task is {response.get('status')}" + (f": {cause}" if cause else "")


def expect_not_stopped(response: dict[str, Any]) -> None:
    """For a task that nothing disturbed. One that did not run proves no other rule."""
    reason = (response.get("incomplete_details") or {}).get("reason")
    assume(reason != "input_required", "the agent stopped to ask a question")
    is_stopped = response.get("status") in ("failed", "incomplete", "cancelled")
    expect(not is_stopped, ending_of(response))


def expect_shape(value: object, model: type[BaseModel], subject: str) -> None:
    try:
        model.model_validate(value)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "the top"
        raise Failed(
            f"{subject} is no valid {model.__name__}: at {place}, {fault['msg']}"
        ) from None
