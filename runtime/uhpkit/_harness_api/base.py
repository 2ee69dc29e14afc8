"""A harness function, and what it declares about itself."""

from collections.abc import AsyncIterator, Callable, Collection, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TypeAlias

from uhpkit._harness_api.task import Task
from uhpkit._harness_api.updates import Update
from uhpkit_api.errors import ArgumentError

HarnessFunction: TypeAlias = Callable[[Task], AsyncIterator[Update]]


@dataclass(frozen=True)
class Base:
    """A harness function, with what the server should say and assume about it."""

    run: HarnessFunction
    _: KW_ONLY
    name: str
    label: str | None = None
    models: Sequence[str] = ("default",)
    """The first is the default."""
    any_model: bool = False
    """Whether a model that is not listed is passed on too."""
    available: Callable[[str], bool] | None = None
    """Says whether a model can run right now. It must not block."""
    transports: Collection[str] = ("http", "sse", "stdio")
    honours: Collection[str] = ("instructions",)
    """The optional request fields that it acts on; others are reported as ignored."""
    blocks_tools: bool = False
    """Whether it enforces `disabled_tools`. If not, the instructions forbid them."""
    reports_tools: bool = True
    """Whether it yields its tool calls. If not, `max_step` is reported as ignored."""
    spawns: bool = False
    """Whether its agent runs through `Task.spawn`, and starts stdio MCP servers there."""
    reads_history: bool = True
    """Whether it reads `Task.history`. If not, that is empty, and turns start sooner."""
    asks: bool = True
    """Whether it may yield `Ask`. The server reports this, and does not enforce it."""

    def __post_init__(self) -> None:
        for name in ("models", "transports", "honours"):
            if isinstance(getattr(self, name), str):
                raise ArgumentError(f"{name} must be a list of names, not one string")
        if not (self.name and self.models and callable(self.run)):
            raise ArgumentError(
                "a base needs a function, a name and at least one model"
            )

    def can_run(self, model: str) -> bool:
        """Say whether a task could use this model right now."""
        is_offered = self.any_model or model in self.models
        return is_offered and (self.available is None or bool(self.available(model)))


class SessionKeepingBase(Base):
    """A base whose agent remembers its session, and so calls `TaskControl.prime` itself."""
