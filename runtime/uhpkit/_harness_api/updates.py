"""What a harness yields."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, TypeAlias

from uhpkit_api.errors import ArgumentError

MAX_QUESTION_LENGTH = 16_000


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


@dataclass(frozen=True, slots=True)
class Ask:
    """Ends the task with a question. The session's next task gets `task.answer`."""

    prompt: str
    _: KW_ONLY
    kind: Literal["choice", "confirm", "free_text", "secret"] = "free_text"
    options: Mapping[str, str] | None = None
    """The label of each possible answer. A `confirm` has `yes` and `no` by default."""
    expires_in: float | None = None
    """For how many seconds it can be answered. By default there is no limit."""

    def __post_init__(self) -> None:
        if self.kind == "confirm" and self.options is None:
            object.__setattr__(self, "options", {"yes": "Yes", "no": "No"})
        problem = self._problem()
        if problem:
            raise ArgumentError(f"a question {problem}")

    def _problem(self) -> str | None:
        if not (isinstance(self.prompt, str) and self.prompt.strip()):
            return "needs a prompt"
        if self.kind not in ("choice", "confirm", "free_text", "secret"):
            return "has the kind choice, confirm, free_text or secret"
        seconds = self.expires_in
        if seconds is not None and not (
            isinstance(seconds, int | float) and 0 < seconds < 1e9
        ):
            return "expires in a positive number of seconds"
        texts = [self.prompt]
        if self.kind in ("choice", "confirm"):
            if self.options and not isinstance(self.options, Mapping):
                return 'takes its options as labels by id, such as {"red": "Red"}'
            if not self.options or len(self.options) < 2:
                return f"of the kind {self.kind} needs two or more options"
            texts += [*self.options, *self.options.values()]
        elif self.options:
            return "with options has the kind choice or confirm"
        if not all(isinstance(each, str) and each.strip() for each in texts):
            return "needs text for the id and the label of each option"
        if sum(len(each) + 1 for each in texts) > MAX_QUESTION_LENGTH:
            return f"may have {MAX_QUESTION_LENGTH} characters, with its options"
        return None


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
    Text | Reasoning | ToolCall | ToolResult | Usage | State | Notice | Incomplete | Ask
)
