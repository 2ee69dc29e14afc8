"""A server's sandbox, and the scope in it that holds one task's or build's processes."""

import logging
import shutil
import sys
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager, contextmanager
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Self

from uhpkit._sandbox import bubblewrap, installs, processes
from uhpkit._sandbox.availability import NoSandbox
from uhpkit._sandbox.limits import LimitExceeded, SandboxLimits
from uhpkit._sandbox.monitor import Watch
from uhpkit._sandbox.network import NetworkRules, ScopeNetwork
from uhpkit._sandbox.processes import Process
from uhpkit._sandbox.spec import SandboxSpec
from uhpkit._settings import Limits, Settings
from uhpkit_api.errors import ArgumentError, UHPError

log = logging.getLogger("uhpkit")


class Sandbox:
    """What the operator's settings give to every program, and keep from it.

    Its proxy goes out as the server's variables say, or those listed, or `outbound_env`.
    """

    def __init__(
        self, settings: Settings, outbound_env: Mapping[str, str] | None = None
    ) -> None:
        self.is_on = settings.sandbox
        self.principal_limits: Limits = settings
        self._env = installs.listed_variables(settings.sandbox_env)
        self._paths = installs.listed_paths(settings.sandbox_paths)
        secrets = (settings.data_dir, *settings.files, Path(".env"))
        self._hidden = [each.expanduser().resolve() for each in secrets]
        self._bubblewrap = shutil.which("bwrap")
        self.network: NetworkRules | None = None
        """None if programs share the server's network."""
        if self.is_on and settings.sandbox_network == "allowlist":
            self.network = NetworkRules(settings, outbound_env or self._env)
        self._python_paths: list[Path] = []

    def within(self, limits: Limits) -> Self:
        """Return the sandbox for a principal that has these limits."""
        if limits is self.principal_limits:
            return self
        own = copy(self)
        own.principal_limits = limits
        return own

    @property
    def limits(self) -> SandboxLimits:
        """What the programs of one task or build may take."""
        return (
            SandboxLimits.of(self.principal_limits) if self.is_on else SandboxLimits()
        )

    @property
    def max_output_bytes(self) -> int:
        """How much of a program's output is taken."""
        return self.principal_limits.max_output_bytes

    @property
    def problem(self) -> str | None:
        """Why no program can be started, if none can."""
        if not self.is_on:
            return None
        return bubblewrap.probe(self._bubblewrap, own_network=bool(self.network))

    @property
    def is_usable(self) -> bool:
        """Whether it is turned on, and works on this machine."""
        return self.is_on and not self.problem

    def require(self) -> str:
        """Return bubblewrap's path, or raise `NoSandbox`."""
        if self.problem:
            raise NoSandbox(self.problem)
        return self._bubblewrap or ""

    @property
    def _python(self) -> list[Path]:
        if (
            not self._python_paths
        ):  # The list is shared with copies, so it is filled once.
            self._python_paths[:] = installs.required_paths(Path(sys.executable))
        return self._python_paths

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
            limits=self.limits,
        )

    def wrap_command(
        self, command: Sequence[str], spec: SandboxSpec, marker: str | None
    ) -> list[str]:
        """Return a command line that enters the sandbox, for someone else to start."""
        program = self.require()
        unlisted = {k: v for k, v in spec.env.items() if self._env.get(k) != v}
        options = bubblewrap.options(program, replace(spec, env=unlisted))
        arguments = ["--new-session", *options]
        return bubblewrap.command_line(program, arguments, command, spec, marker)


class ProcessScope:
    """The programs of one task or build, which share their limits and end together."""

    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox = sandbox
        self._running: set[Process] = set()
        self._is_closed = False
        self._watch: Watch | None = None
        self._watch_users = 0
        self._network = ScopeNetwork(sandbox.network) if sandbox.network else None

    @asynccontextmanager
    async def spawn(
        self, command: Sequence[str], spec: SandboxSpec
    ) -> AsyncIterator[Process]:
        """Start a program, in the sandbox if that is on. It is killed when the block ends.

        If a limit is known to have stopped it, the block raises `LimitExceeded`.
        """
        if any("\0" in each for each in (*spec.env, *spec.env.values(), str(spec.cwd))):
            raise ArgumentError("a variable or a folder holds a null character")
        self._check_open()
        program = self.sandbox.require() if self.sandbox.is_on else None
        with self._watching() as marker, ExitStack() as cleanup:
            if self._network:
                spec = cleanup.enter_context(self._network.for_spawn(spec))
            if program:
                starting = bubblewrap.start(program, command, spec, marker)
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
        setting = spec.limits.shown_by(await process.wait())
        if setting:
            raise LimitExceeded(setting)

    def wrap_command(self, command: Sequence[str], spec: SandboxSpec) -> list[str]:
        """Return a command line for someone else to start, within the scope's limits."""
        self._check_open()
        watch = self._use_watch()  # For as long as the scope is open.
        prefix: list[str] = []
        if self._network:
            prefix, spec = self._network.for_command(spec)
        marker = watch.marker if watch else None
        return [*prefix, *self.sandbox.wrap_command(command, spec, marker)]

    def _use_watch(self) -> Watch | None:
        if not self._watch and self.sandbox.limits.needs_monitor:
            self._watch = Watch(self.sandbox.limits)
        self._watch_users += 1
        return self._watch

    @contextmanager
    def _watching(self) -> Iterator[str | None]:
        """Give a program's marker, and raise if the monitor kills it inside the block."""
        watch = self._use_watch()
        earlier = len(watch.exceeded()) if watch else 0

        def check() -> None:
            for setting in watch.exceeded()[earlier:] if watch else ():
                raise LimitExceeded(setting) from None

        try:
            yield watch.marker if watch else None
        except Exception:
            check()  # The limit is the cause of whatever else went wrong.
            raise
        else:
            check()
        finally:
            self._watch_users -= 1
            if not self._watch_users:
                self._end_watch()

    def _end_watch(self) -> None:
        if self._watch:
            for setting in set(self._watch.exceeded()):
                log.warning("Programs were killed at the limit %s", setting)
            self._watch.close()
            self._watch = None

    def _check_open(self) -> None:
        if self._is_closed:
            raise UHPError("the task has ended, so it can start no program")

    def close(self) -> None:
        """Kill all that is running, whether or not its owner heeds cancellation."""
        self._is_closed = True
        for process in self._running:
            process.kill()
        if self._network:
            self._network.close()
        if self._watch:
            self._end_watch()
