"""What a harness is given, and how it says that it has failed."""

import os
import tempfile
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

from uhpkit import _settings
from uhpkit._harness_api.control import TaskControl
from uhpkit._harness_api.memory import TaskMemory
from uhpkit._harness_api.updates import Ask
from uhpkit._proxy.access import NetworkAccess
from uhpkit._sandbox import installs, processes
from uhpkit._sandbox.limits import LimitExceeded
from uhpkit._sandbox.processes import Process
from uhpkit._sandbox.sandboxes import ProcessScope, Sandbox
from uhpkit._sandbox.spec import SandboxSpec
from uhpkit_api.errors import UHPError

ANSWER_VARIABLE = "UHP_ANSWER"
"""Holds a secret answer for a task's programs. Codex hides names with SECRET or KEY."""


@dataclass(frozen=True, kw_only=True)
class Turn:
    """An earlier task of the session."""

    prompt: str
    output_text: str
    status: str = "completed"
    id: str | None = None
    """None for a turn that was imported from an input, or from another session."""


@dataclass(frozen=True, kw_only=True)
class Answer:
    """What the person said to the question with which the last task ended."""

    question: Ask
    value: str = field(repr=False)
    """The id of an option, or else their own text."""

    @property
    def secret(self) -> str | None:
        """The value, if the question asked for a secret."""
        return self.value if self.question.kind == "secret" else None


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


class _StandaloneSandbox:
    """The `TaskSandbox` of a task that no server made."""

    def __init__(self, task: "Task") -> None:
        self._task = task

    @cached_property
    def _home(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(ignore_cleanup_errors=True)

    @cached_property
    def _processes(self) -> ProcessScope:
        return ProcessScope(Sandbox(_settings.load(None, {})))

    def home(self) -> Path:
        return Path(self._home.name)

    def processes(self) -> ProcessScope:
        return self._processes

    def spec(self) -> SandboxSpec:
        workspace, skills = self._task.workspace.absolute(), self._task.skills.values()
        sandbox = self._processes.sandbox
        return sandbox.spec(workspace, self.home(), readable=list(skills))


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
        answer: Answer | None = None,
        is_resumed: bool = False,
        memory: TaskMemory | None = None,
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
        self.answer = answer
        self.is_resumed = is_resumed
        """Whether it goes on from a task that was interrupted."""
        self.memory = memory or TaskMemory()
        """The memories that the harness's agent has been granted."""
        self.id = id
        self.session_id = session_id
        self.principal = principal
        self._workspace = workspace
        self._control = TaskControl(_StandaloneSandbox(self))

    @cached_property
    def workspace(self) -> Path:
        """The session's folder. Files that are written here become artifacts."""
        # Made on first use, so that a task with no files never touches the disk.
        folder = self._workspace() if callable(self._workspace) else self._workspace
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    @cached_property
    def home(self) -> Path:
        """The HOME of the session's programs. Nothing in it becomes an artifact."""
        folder = self._control.sandbox.home()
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
        If one of the server's limits stops it, the block raises `TaskFailed`.
        """
        folder = self.workspace.absolute() / cwd
        self.home.mkdir(parents=True, exist_ok=True)
        sandbox, secrets = self._control.sandbox, self._control.secrets
        spec = sandbox.spec()
        secrets.update(value for name, value in spec.env.items() if name != "HOME")
        if self.answer and self.answer.secret:
            env = {ANSWER_VARIABLE: self.answer.secret, **(env or {})}
        secrets.update((env or {}).values())
        readable = [Path(os.path.abspath(path)) for path in paths]
        network = network_access(self)
        spec = replace(spec.extended(readable, env or {}), cwd=folder, network=network)
        starting = sandbox.processes().spawn(installs.split_command(command), spec)
        try:
            async with starting as process:
                yield process
        except LimitExceeded as error:
            raise limit_failure(error) from None

    async def run(
        self,
        command: str | Sequence[str],
        *,
        input: str = "",
        env: Mapping[str, str] | None = None,
        paths: Sequence[str | os.PathLike[str]] = (),
        cwd: str | os.PathLike[str] = ".",
    ) -> CompletedProcess[str]:
        """Run a program in the session's sandbox, and return its status and output.

        It reads `input` on its standard input. The other arguments are `spawn`'s.
        Output past `max_output_bytes` stops it, and raises `TaskFailed`.
        """
        async with self.spawn(command, env=env, paths=paths, cwd=cwd) as process:
            processes.send_input(process, input.encode())
            stdout, stderr = await processes.read_output(process, output_limit(self))
            return CompletedProcess(command, await process.wait(), stdout, stderr)


def control_of(task: Task) -> TaskControl:
    """Return the server's side of a task. It is no method, as `Task` is public."""
    return task._control  # noqa: SLF001


def network_access(task: Task) -> NetworkAccess:
    """Return what a task's programs may reach besides the operator's listed hosts."""
    urls = [each.url for each in task.mcp_servers if each.url]
    return replace(control_of(task).network, caller_urls=urls)


def output_limit(task: Task) -> int:
    """Return the most that may be held of the output of one of a task's programs."""
    return control_of(task).sandbox.processes().sandbox.max_output_bytes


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


def limit_failure(error: LimitExceeded) -> TaskFailed:
    """Return the failure of a task whose program was stopped at a limit."""
    return TaskFailed(str(error), code="uhpkit_limit_exceeded", reason=error.setting)
