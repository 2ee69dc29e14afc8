# uhpkit generated this typed_dicts.py. Do not edit it.
"""The messages as plain dicts with wire keys. Nothing checks them at run time."""

from typing_extensions import TypedDict


class Identity(TypedDict):
    """Whose a token is, and what it may do."""

    principal: str
    read_only: bool
    operator: bool


class UsageReport(TypedDict):
    """What principals have used."""

    usage: "list[DailyUsage]"


class DailyUsage(TypedDict):
    """What a principal used of one harness and model in one day, by UTC."""

    day: str
    principal: str
    harness: str
    model: str
    tasks: int
    seconds: float
    input_tokens: int
    output_tokens: int


class TaskSummary(TypedDict):
    """A task as an operator sees it, with none of its content."""

    id: str
    principal: str
    session_id: str
    harness_id: str
    status: str
    created_at: int
    completed_at: int | None


class TaskList(TypedDict):
    """A page of tasks, newest first."""

    tasks: list[TaskSummary]
    next_cursor: str | None


class MarkdownRequest(TypedDict):
    """Texts in Markdown, such as an agent's messages."""

    texts: list[str]


class RenderedMarkdown(TypedDict):
    """The sanitised HTML of each text, in order."""

    html: list[str]
