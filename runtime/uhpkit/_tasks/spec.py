"""A resolved request for a task, as plain data, so that any process can run it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from uhpkit._harness_api.task import Answer
from uhpkit._store import responses, tasks
from uhpkit._tasks.response.builder import ResponseBuilder
from uhpkit._tasks.turns import Exchange
from uhpkit._tasks.workspace import Attachment
from uhpkit_api import models


@dataclass(slots=True, kw_only=True)
class TaskSpec:
    """All that a process needs to run a task. `_cluster/payload.py` has its stored form."""

    ref: tasks.TaskRef
    request_id: str
    harness_id: str
    base: str
    config: models.HarnessCreate
    exchanges: list[Exchange]
    instructions: list[str]
    """Those in the request's input."""
    attachments: list[Attachment]
    is_first: bool
    """Whether its session has no stored history or files to read."""
    model: str
    max_step: int | None
    seconds: float
    """How long it may run."""
    options: dict[str, Any]
    """The optional request fields that its base acts on."""
    metadata: dict[str, Any]
    """The caller's own keys."""
    base_url: str
    """Where the caller can download its artifacts."""
    hook_data: dict[str, Any]
    answer: Answer | None = None
    is_resumed: bool = False

    @property
    def prompt(self) -> str:
        return self.exchanges[-1].prompt


class PendingTask(NamedTuple):
    """A task that has yet to be admitted."""

    admission: tasks.Admission
    builder: ResponseBuilder
    """It holds the opening events."""
    spec: TaskSpec
    is_large: bool = False
    """Whether storing it may take too long for the event loop."""
    source: responses.ResponseRow | None = None
    """The response that its session is to be a branch of."""
