"""What a harness is given, and what it declares about itself."""

import asyncio
import os
import tempfile
from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any, Protocol, TypeAlias

from uhpkit import _settings
from uhpkit._sandbox import installs, processes
from uhpkit._sandbox.cells import Cell, Sandbox
from uhpkit._sandbox.processes import Process
from uhpkit._sandbox.view import View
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


class Quarters(Protocol):
    """Where a task's programs run."""

    def home(self) -> Path: ...
    def cell(self) -> Cell: ...
    def view(self) -> View: ...


class _OwnQuarters:
    """For a task that no server made."""

    def __init__(self, task: "Task") -> None:
        self._task = task
        self._home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._sandbox = Sandbox(_settings.load(None, {}))

    def home(self) -> Path:
        return Path(self._home.name)

    def cell(self) -> Cell:
        return Cell(self._sandbox)

    def view(self) -> View:
        workspace, skills = self._task.workspace.absolute(), self._task.skills.values()
        return self._sandbox.view(workspace, self.home(), readable=list(skills))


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
        environment: Path | None = None,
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
        self.environment = environment
        """Where the programs that it starts find their project, if it has one."""
        self.id = id
        self.session_id = session_id
        self.principal = principal
        self._workspace = workspace
        self._secrets: set[str] = set()
        self._ask_to_stop: Callable[[], None] | None = None
        """Set while an agent runs that would report its usage if asked to stop."""

    @cached_property
    def workspace(self) -> Path:
        """The session's folder. Files that are written here become artifacts."""
        # Made on first use, so that a task with no files never touches the disk.
        folder = self._workspace() if callable(self._workspace) else self._workspace
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    @cached_property
    def _quarters(self) -> Quarters:
        return _OwnQuarters(self)

    @cached_property
    def home(self) -> Path:
        """The HOME of the session's programs. Nothing in it becomes an artifact."""
        folder = self._quarters.home()
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    @asynccontextmanager
    async def spawn(
        self,
        command: str | Sequence[str],
        *,
        env: Mapping[str, str] | None = None,
        paths: Sequence[str | os.PathLike[str]] = (),
        cwd: str | os.PathLike[str] = ".",
    ) -> AsyncIterator[Process]:
        """Start a program in the session's sandbox, with no shell.

        It may also read `paths`. It is killed when the block or the task ends.
        """
        folder, _ = self.workspace.absolute() / cwd, self.home
        view = self._quarters.view()
        self._secrets.update(v for k, v in view.env.items() if k != "HOME")
        self._secrets.update((env or {}).values())
        view = view.showing([Path(os.path.abspath(p)) for p in paths], env or {})
        cell = self._quarters.cell()
        async with cell.spawn(
            installs.words(command), replace(view, cwd=folder)
        ) as run:
            yield run

    async def run(
        self,
        command: str | Sequence[str],
        *,
        input: str = "",
        env: Mapping[str, str] | None = None,
        paths: Sequence[str | os.PathLike[str]] = (),
        cwd: str | os.PathLike[str] = ".",
    ) -> CompletedProcess[str]:
        """As `spawn`, but wait for the program's exit status and its output."""
        async with self.spawn(command, env=env, paths=paths, cwd=cwd) as process:
            processes.feed(process, input.encode())
            streams = await asyncio.gather(process.stdout.read(), process.stderr.read())
            stdout, stderr = (each.decode(errors="replace") for each in streams)
            return CompletedProcess(command, await process.wait(), stdout, stderr)


class TaskFailed(UHPError):
    """Fails a task with a message for the client, who sees no other exception's text.

    `code` becomes the error's code, and `reason`, if given, its `detail.reason`.
    """

    reason: str | None = None

    def __init__(
        self, message: str, *, code: str = "harness_error", reason: str | None = None
    ) -> None:
        super().__init__(message)
        self.code = code
        self.reason = reason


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
    reports_tools: bool = True
    """Whether it yields its tool calls. If not, `max_step` is reported as ignored."""
    spawns: bool = False
    """Whether its agent runs through `Task.spawn`, and starts stdio MCP servers there."""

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
