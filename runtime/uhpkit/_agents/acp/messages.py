"""What an agent sends, as plain JSON whose shape nothing has checked."""

from typing import Any, NamedTuple


class Notification(NamedTuple):
    """A JSON-RPC message from the agent that expects no reply."""

    method: str
    params: Any
    size: int = 0
    """The length of its line."""


def dig(value: object, *keys: str) -> Any:
    """Return what is at a path in JSON of any shape, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
