"""A harness's `State` as it is stored, and the bounds that let a later task read it."""

import json
from typing import Any

from pydantic_core import PydanticSerializationError

from uhpkit._harness_api.task import TaskFailed
from uhpkit._util.json import dumps, loads

MAX_DEPTH = 200
"""The deepest JSON that our parser reads."""


def encode_state(value: object) -> bytes:
    """Return the JSON of a state, or fail the task if no later one could read it."""
    try:
        encoded = dumps(value)
    except PydanticSerializationError as error:
        if "depth exceeded" not in str(error):
            raise
        raise _unreadable() from None
    if len(encoded) > MAX_DEPTH:
        try:
            loads(encoded)
        except ValueError:
            raise _unreadable() from None
    return encoded


def decode_state(stored: bytes) -> Any:
    """Return a stored state, or None if an earlier release stored one that is unreadable."""
    try:
        return loads(stored)
    except ValueError:
        pass
    try:
        return json.loads(stored)  # It is slower, and goes deeper.
    except (ValueError, RecursionError):
        return None


def _unreadable() -> TaskFailed:
    return TaskFailed(
        f"The harness's state is nested more than {MAX_DEPTH} deep, "
        "or has a number that is too long.",
        reason="invalid_state",
    )
