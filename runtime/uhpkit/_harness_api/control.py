"""The side of a task that only the server and our own agents see."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from uhpkit._harness_api.tools import ServerTool
from uhpkit._proxy.access import NetworkAccess
from uhpkit._sandbox.sandboxes import ProcessScope
from uhpkit._sandbox.spec import SandboxSpec


class TaskSandbox(Protocol):
    """Where a task's programs run."""

    def home(self) -> Path: ...
    def processes(self) -> ProcessScope: ...
    def spec(self) -> SandboxSpec: ...


@dataclass(slots=True)
class TaskControl:
    """What a task shares with the server, and keeps out of its public interface."""

    sandbox: TaskSandbox
    secrets: set[str] = field(default_factory=set)
    """The values of the variables that the task's programs were given."""
    network: NetworkAccess = field(default_factory=NetworkAccess)
    """The model's endpoint and keys, for programs that have a network of their own."""
    tools: list[ServerTool] = field(default_factory=list)
    """What the server offers the task's agent. Fill it before the harness starts."""
    prime: Callable[[], Awaitable[str]] | None = None
    """Returns what a `SessionKeepingBase` must tell an agent that does not hold it already."""
    ask_to_stop: Callable[[], None] | None = None
    """Set while an agent runs that would report its usage if asked to stop."""
