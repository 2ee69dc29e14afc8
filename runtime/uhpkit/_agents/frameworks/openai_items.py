"""Reads and writes the items of OpenAI's Responses API, which its Agents SDK works in."""

import json
from collections.abc import Mapping
from typing import Any, TypeAlias

from pydantic_core import to_json

from uhpkit._harness_api.task import Turn

Item: TypeAlias = Mapping[str, Any]

# The provider runs these during its answer, and gives the result in the call's own item.
HOSTED_CALLS = (
    "code_interpreter_call",
    "file_search_call",
    "image_generation_call",
    "mcp_call",
    "web_search_call",
)


def of_turn(turn: Turn, saved: str | None) -> list[Item]:
    """Return an earlier turn as input: its saved items, or else its text."""
    if saved:
        return list(json.loads(saved))
    asked = {"role": "user", "content": turn.prompt}
    answered = {"role": "assistant", "content": turn.output_text}
    return [asked, answered] if turn.output_text else [asked]


def call_id(item: Item) -> str:
    """Return the id that joins a call to its result."""
    return str(item.get("call_id") or item.get("id"))


def tool_name(call: Item) -> str:
    """Return a function's name, or the kind of any other call."""
    return str(call.get("name") or call["type"].removesuffix("_call"))


def arguments(call: Item) -> str:
    """Return a function's arguments, or the input fields of another kind of call."""
    if "arguments" in call:
        return as_text(call["arguments"])
    inputs = ("action", "actions", "code", "input", "operation", "queries")
    return as_text({name: call[name] for name in inputs if name in call})


def output(item: Item) -> str:
    """Return what a tool gave, as text. Some hosted tools tell only their status."""
    fields = ("error", "output", "outputs", "results", "status")
    value = next((item[name] for name in fields if item.get(name) is not None), "")
    if isinstance(value, list):
        texts = [part["text"] for part in value if part.get("type") == "input_text"]
        if texts:
            return "\n".join(texts)
    return as_text(value)


def has_failed(item: Item) -> bool:
    """Whether an item says that its tool failed."""
    return bool(item.get("error")) or item.get("status") == "failed"


def as_text(value: object) -> str:
    """Return text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else to_json(value, fallback=str).decode()
