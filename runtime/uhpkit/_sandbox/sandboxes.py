"""A server's sandbox, and the scope in it that holds one task's or build's processes."""

import shutil
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from uhpkit._sandbox import bubblewrap, installs, processes
from uhpkit._sandbox.availability import NoSandbox
from uhpkit._sandbox.processes import Process
from uhpkit._sandbox.spec import SandboxSpec
from uhpkit._settings import Settings
from uhpkit_api.errors import ArgumentError, UHPError


class Sandbox:
    """What the operator's settings give to every program, and keep from it."""

    def __init__(self, settings: Settings) -> None:
        self.is_on = settings.sandbox
        self._env = installs.listed_variables(settings.sandbox_env)
        self._paths = installs.listed_paths(settings.sandbox_paths)
        secrets = (settings.data_dir, *settings.files, Path(".env"))
        self._hidden = [each.expanduser().resolve() for each in secrets]
        self._bubblewrap = shutil.which("bwrap")

    @property
    def problem(self) -> str | None:
        """Why no program can be started, if none can."""
        return bubblewrap.probe(self._bubblewrap) if self.is_on else None

    @property
    def is_usable(self) -> bool:
        """Whether it is turned on, and works on this machine."""
        return self.is_on and not self.problem

    def require(self) -> str:
        """Return bubblewrap's path, or raise `NoSandbox`."""
        if self.problem:
            raise NoSandbox(self.problem)
        return self._bubblewrap or ""

    @cached_property
    def _python(self) -> list[Path]:
        return list(installs.required_paths(Path(sys.executable)))

    def spec(
        self,
        cwd: Path,
        home: Path,
        *,
        writable: Sequence[Path] = (),
        readable: Sequence[Path] = (),
    ) -> SandboxSpec:
        """Return what a program in `cwd` sees. Each path is the same inside as outside."""
        return SandboxSpec(
            cwd=cwd,
            env={"HOME": str(home), **self._env},
            shown=[*self._python, *self._paths],
            hidden=self._hidden,
            readable={each: each for each in readable},
            writable={each: each for each in (cwd, home, *writable)},
        )

    def wrap_command(self, command: Sequence[str], spec: SandboxSpec) -> list[str]:
        """Return a command line that enters the sandbox, for someone else to start."""
        unlisted = {k: v for k, v in spec.env.items() if self._env.get(k) != v}
        options = bubblewrap.options(replace(spec, env=unlisted))
        return [self.require(), "--new-session", *options, "--", *command]


class ProcessScope:
    """The programs of one task or build, which end together."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._running: set[Process] = set()
        self._is_closed = False

    @asynccontextmanager
    async def spawn(
        self, command: Sequence[str], spec: SandboxSpec
    ) -> AsyncIterator[Process]:
        """Start a program, in the sandbox if that is on. It is killed when the block ends."""
        if any("\0" in each for each in (*spec.env, *spec.env.values(), str(spec.cwd))):
            raise ArgumentError("a variable or a folder holds a null character")
        self._check_open()
        if self._sandbox.is_on:
            starting = bubblewrap.start(self._sandbox.require(), command, spec)
        else:
            env = spec.variables(is_isolated=False)
            starting = processes.start(command, env=env, cwd=spec.cwd)
        async with starting as process:
            self._check_open()
            self._running.add(process)
            try:
                yield process
            finally:
                self._running.remove(process)

    def _check_open(self) -> None:
        if self._is_closed:
            raise UHPError("the task has ended, so it can start no program")

    def close(self) -> None:
        """Kill all that is running, whether or not its owner heeds cancellation."""
        self._is_closed = True
        for process in self._running:
            process.kill()
