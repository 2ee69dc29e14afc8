"""The points at which a sub-protocol, such as Environments, joins a task's life.

The code of tasks names no sub-protocol. `_subprotocols.py` lists their hooks.
"""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from uhpkit._harness_api.task import Answer
from uhpkit._harness_api.tools import ServerTool
from uhpkit._harness_api.updates import Update
from uhpkit._sandbox.spec import SandboxSpec
from uhpkit._store.database import Sql
from uhpkit._store.harnesses import HarnessRow
from uhpkit._store.sessions import SessionRow
from uhpkit._store.statuses import Status
from uhpkit._store.tasks import TaskRef
from uhpkit_api import models


class TaskRequest(NamedTuple):
    """A request for a task, once its harness and session are known."""

    ref: TaskRef
    body: models.CreateResponseRequest
    harness: HarnessRow
    config: models.HarnessCreate
    session: SessionRow | None
    """The one that the task continues or branches from, if any."""
    version: str
    """The call's protocol version."""
    capabilities: Mapping[str, bool]
    """Each capability of the call's protocol version, and whether it is offered."""


@dataclass(slots=True)
class RequestAdditions:
    """What hooks add to a task while its request is resolved."""

    hook_data: dict[str, Any] = field(default_factory=dict)
    """JSON data for the later hooks. Its keys are stored in the task's queued job."""
    response_metadata: dict[str, Any] = field(default_factory=dict)
    reserved_metadata: set[str] = field(default_factory=set)
    """Keys of the request's metadata that are not the caller's own."""
    ignored_fields: list[str] = field(default_factory=list)
    admission_steps: list[Callable[[Sql], None]] = field(default_factory=list)
    """They run last in the transaction that admits the task, and can refuse it."""


class LaunchingTask(Protocol):
    """A task whose harness is about to start."""

    ref: TaskRef
    harness_id: str
    answer: Answer | None
    hook_data: dict[str, Any]

    @property
    def prompt(self) -> str: ...


class TurnObserver(Protocol):
    """Follows one task, in the process that runs it."""

    def see(self, update: Update) -> None:
        """Take an update that has become part of the response."""

    async def ending(self, status: Status) -> None:
        """Act just before the task's ending is stored. This must be quick, and not raise."""


@dataclass(slots=True)
class LaunchAdditions:
    """What hooks add to a task just before its harness starts."""

    instructions: list[str] = field(default_factory=list)
    sandbox_changes: list[Callable[[SandboxSpec], SandboxSpec]] = field(
        default_factory=list
    )
    task_arguments: dict[str, Any] = field(default_factory=dict)
    """Keyword arguments for the harness's `Task`."""
    tools: list[ServerTool] = field(default_factory=list)
    prime: Callable[[], Awaitable[str]] | None = None
    """Returns text that the agent must be given whenever it does not hold it already."""
    observer: TurnObserver | None = None
    response_metadata: dict[str, Any] = field(default_factory=dict)
    """It is read when the task ends, so it may be filled until then."""


class TaskHooks(Protocol):
    """One sub-protocol's part in tasks. Each hook may run in a different process."""

    async def resolve(self, request: TaskRequest, additions: RequestAdditions) -> None:
        """Read a request before its task is admitted, or refuse it with an `APIError`."""

    async def prepare(self, task: LaunchingTask, additions: LaunchAdditions) -> None:
        """Set a task up where it runs, or fail it with `TaskFailed`."""

    async def finished(self, hook_data: Mapping[str, Any]) -> None:
        """Let go of what a task used, however it ended."""

    async def sweep(self) -> None:
        """Finish any removal that was put off or interrupted."""

    async def remove_orphans(self, before: float) -> None:
        """Remove files that no record names, if they last changed before this time."""
