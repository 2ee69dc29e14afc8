# uhpkit generated this models.py. Do not edit it.
"""The messages, exactly as they are on the wire."""

from typing import Annotated

from pydantic import Field

from ._support.wire import StrictFloat, StrictInt, WireModel


class Identity(WireModel):
    """Whose a token is, and what it may do."""

    principal: str
    read_only: bool
    operator: bool


class DailyUsage(WireModel):
    """What a principal used of one harness and model in one day, by UTC."""

    day: str
    principal: str
    harness: str
    model: str
    tasks: StrictInt
    seconds: StrictFloat
    input_tokens: StrictInt
    output_tokens: StrictInt


class UsageReport(WireModel):
    """What principals have used."""

    usage: list[DailyUsage]


class TaskSummary(WireModel):
    """A task as an operator sees it, with none of its content."""

    id: str
    principal: str
    session_id: str
    harness_id: str
    status: str
    created_at: StrictInt
    completed_at: StrictInt | None


class TaskList(WireModel):
    """A page of tasks, newest first."""

    tasks: list[TaskSummary]
    next_cursor: str | None


class MarkdownRequest(WireModel):
    """Texts in Markdown, such as an agent's messages."""

    texts: Annotated[list[str], Field(max_length=100)]


class RenderedMarkdown(WireModel):
    """The sanitised HTML of each text, in order."""

    html: list[str]
