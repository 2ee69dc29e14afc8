"""What a harness yields."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeAlias


@dataclass(frozen=True, slots=True)
class Text:
    """More of the answer. Consecutive pieces form one message."""

    text: str
    _: KW_ONLY
    message_id: str | None = None
    """A changed id starts a new message. No client sees the id."""


@dataclass(frozen=True, slots=True)
class Reasoning:
    """More of a summary of the agent's thinking."""

    text: str


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A tool is about to run. Yield this first, so that `max_step` can stop it."""

    name: str
    arguments: Mapping[str, Any] | str = "{}"
    """A mapping, or JSON text."""
    _: KW_ONLY
    call_id: str | None = None


@dataclass(frozen=True, slots=True)
class ToolResult:
    """What a tool gave. With no `call_id`, it answers the oldest open call."""

    output: str
    _: KW_ONLY
    call_id: str | None = None
    is_error: bool = False
    """Whether the tool failed. Say so in `output` too, as some clients show only that."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Usage:
    """Tokens consumed since the last `Usage`. A task's are added up."""

    input_tokens: int
    output_tokens: int
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None


@dataclass(frozen=True, slots=True)
class State:
    """JSON data that the session's next task gets as `task.state`. No client sees it."""

    value: Any


@dataclass(frozen=True, slots=True)
class Notice:
    """A problem that does not end the task, such as an unreachable MCP server."""

    message: str
    _: KW_ONLY
    code: str = "uhpkit_notice"


@dataclass(frozen=True, slots=True)
class Incomplete:
    """Ends the task because a budget of the harness's own ran out."""

    reason: str


@dataclass(frozen=True, slots=True, kw_only=True)
class ReportedCall(ToolCall):
    """Not public: a call that an agent's process reports, perhaps after starting it."""

    may_have_run: bool = False
    """If so, it is recorded even when it is past `max_step`."""
    starts_step: bool = False
    """Whether it is a new step even right after another call, as a subagent's first is."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ModelChosen(Text):
    """Not public: the model that an agent chose, for a task that left that to it.

    To code that knows only the public updates, it is a piece of text with nothing in it.
    """

    name: str
    text: str = ""


Update: TypeAlias = (
    Text | Reasoning | ToolCall | ToolResult | Usage | State | Notice | Incomplete
)
