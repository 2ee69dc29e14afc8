"""What a harness is given, and what it declares about itself."""

from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

from uhpkit._updates import Update
from uhpkit_api.errors import ArgumentError, UHPError


@dataclass(frozen=True, kw_only=True)
class Turn:
    """An earlier task of the session."""

    prompt: str
    output_text: str
    status: str = "completed"
    id: str | None = None
    """None for an exchange that the caller wrote into the input."""


@dataclass(frozen=True, kw_only=True)
class McpServer:
    """An enabled MCP server: `url` for `http` and `sse`, or a command for `stdio`."""

    name: str
    transport: str
    url: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    command: str | None = None
    args: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    cwd: Path | None = None


class Task:
    """One turn of work. Make one yourself to test a harness without a server."""

    def __init__(
        self,
        prompt: str,
        workspace: Path | Callable[[], Path],
        *,
        history: Sequence[Turn] = (),
        state: Any = None,
        instructions: str = "",
        model: str = "default",
        files: Sequence[Path] = (),
        skills: Mapping[str, Path] | None = None,
        disabled_skills: Sequence[str] = (),
        mcp_servers: Sequence[McpServer] = (),
        disabled_tools: Sequence[str] = (),
        max_step: int | None = None,
        options: Mapping[str, Any] | None = None,
        metadata: Mapping[str, Any] | None = None,
        id: str = "",
        session_id: str = "",
        principal: str = "",
    ) -> None:
        self.prompt = prompt
        self.history = history
        self.state = state
        self.instructions = instructions
        self.model = model
        self.files = files
        self.skills = skills or {}
        self.disabled_skills = disabled_skills
        self.mcp_servers = mcp_servers
        self.disabled_tools = disabled_tools
        self.max_step = max_step
        self.options = options or {}
        self.metadata = metadata or {}
        self.id = id
        self.session_id = session_id
        self.principal = principal
        self._workspace = workspace

    @cached_property
    def workspace(self) -> Path:
        """The session's folder. Files that are written here become artifacts."""
        # Made on first use, so that a task with no files never touches the disk.
        folder = self._workspace() if callable(self._workspace) else self._workspace
        folder.mkdir(parents=True, exist_ok=True)
        return folder


class TaskFailed(UHPError):
    """Fails a task with a message for the client, who sees no other exception's text."""

    def __init__(self, message: str, *, code: str = "harness_error") -> None:
        super().__init__(message)
        self.code = code


Agent: TypeAlias = Callable[[Task], AsyncIterator[Update]]


@dataclass(frozen=True)
class Base:
    """A harness function, with what the server should say and assume about it."""

    run: Agent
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

    def __post_init__(self) -> None:
        for name in ("models", "transports", "honours"):
            if isinstance(getattr(self, name), str):
                raise ArgumentError(f"{name} must be a list of names, not one string")
        if not (self.name and self.models and callable(self.run)):
            raise ArgumentError(
                "a base needs a function, a name and at least one model"
            )

    def can_run(self, model: str) -> bool:
        is_offered = self.any_model or model in self.models
        return is_offered and (self.available is None or bool(self.available(model)))
