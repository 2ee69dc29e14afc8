"""The tools that the server itself offers to a task's agent."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True)
class ServerTool:
    """A tool that runs in the server, on behalf of one task."""

    name: str
    description: str
    input_schema: Mapping[str, Any]
    """A JSON Schema for the model to read. The handler must check its own arguments."""
    handler: Callable[[Mapping[str, Any]], Awaitable[str]]
    """Takes the arguments, and returns the text of the result or raises `ToolError`."""


class ToolError(Exception):
    """Fails a tool call with a message for the model, which sees no other error's text."""
