"""A server's sandbox, and the cell in it that holds one job's processes."""

import asyncio
import logging
import os
import shutil
import sys
import tempfile
from collections.abc import AsyncIterator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

from uhpkit._sandbox import diagnosis, installs, processes
from uhpkit._sandbox.processes import Process
from uhpkit._sandbox.spec import SandboxSpec
from uhpkit._settings import Settings
from uhpkit_api.errors import ArgumentError, UHPError

log = logging.getLogger("uhpkit")

_OWN_SECRETS = ("UHP_API_KEY", "UHPKIT_")
_IN_MEMORY = "/dev/shm"


class NoSandbox(UHPError):
    def __init__(self, problem: str) -> None:
        super().__init__(
            f"there is no sandbox here: {problem}. To run programs with all of your "
            "rights instead, pass --no-sandbox (the setting sandbox = false)"
        )


def listed_variables(entries: Iterable[str]) -> dict[str, str]:
    """Each entry is NAME=VALUE, or a NAME whose value the server's environment has."""
    values = {}
    for entry in entries:
        name, is_given, value = entry.partition("=")
        if not name.isidentifier() or "\0" in value:
            raise ArgumentError(f"{name!r} is not the name of an environment variable")
        if is_given:
            values[name] = value
        elif name.startswith(_OWN_SECRETS):
            raise ArgumentError(f"{name} is the server's own, and no agent may see it")
        elif name in os.environ:
            values[name] = os.environ[name]
        else:
            log.warning("%s is listed for the sandbox, but is not set", name)
    return values


def listed_paths(entries: Iterable[str | os.PathLike[str]]) -> list[Path]:
    paths = [Path(os.path.abspath(os.path.expanduser(each))) for each in entries]
    for path in paths:
        if not path.exists():
            raise ArgumentError(f"{path} is listed for the sandbox, but is not there")
        if path == Path("/"):
            raise ArgumentError("the sandbox cannot show all of /; list its parts")
    return paths


@asynccontextmanager
async def _confined(
    bubblewrap: str, command: Sequence[str], view: SandboxSpec
) -> AsyncIterator[Process]:
    # The options hold secrets, which a command line would show to the whole machine.
    # So they go in a file with no name, and in memory where that is possible.
    folder = _IN_MEMORY if os.access(_IN_MEMORY, os.W_OK) else None
    with tempfile.TemporaryFile(dir=folder) as options:
        options.writelines(os.fsencode(f"{o}\0") for o in view.bubblewrap_options())
        options.seek(0)
        async with processes.running(
            [bubblewrap, "--args", str(options.fileno()), "--", *command],
            env={},
            cwd=Path("/"),
            fds=[options.fileno()],
        ) as process:
            yield process


async def _try_to_run(bubblewrap: str) -> str | None:
    try:
        async with _confined(
            bubblewrap, ["true"], SandboxSpec(cwd=Path("/"))
        ) as process:
            said = await processes.tail(process.stderr)
            status = await process.wait()
    except OSError as error:
        return f"bubblewrap cannot be started ({error})"
    return diagnosis.why_failing(said.strip() or f"status {status}") if status else None


@cache
def _probe(bubblewrap: str | None) -> str | None:
    """Start a program just as a task would, and say what is wrong if that fails."""
    if not bubblewrap:
        return diagnosis.why_missing()
    # On a thread, since the caller may or may not be inside an event loop.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, _try_to_run(bubblewrap)).result()


def _problem(settings: Settings) -> str | None:
    return _probe(shutil.which("bwrap")) if settings.sandbox else None


def is_usable(settings: Settings) -> bool:
    return settings.sandbox and not _problem(settings)


def require(settings: Settings) -> None:
    if problem := _problem(settings):
        raise NoSandbox(problem)


def warn_if_missing(settings: Settings) -> None:
    """For a server that has started, as one with only Python harnesses can without it."""
    if problem := _problem(settings):
        log.warning(
            "Environments and plugins' stdio servers are off, as there is no sandbox "
            "here: %s",
            problem,
        )


class Sandbox:
    def __init__(self, settings: Settings) -> None:
        self.is_on = settings.sandbox
        self._env = listed_variables(settings.sandbox_env)
        self._paths = listed_paths(settings.sandbox_paths)
        secrets = (settings.data_dir, *settings.files, Path(".env"))
        self._hidden = [each.expanduser().resolve() for each in secrets]
        self._program = shutil.which("bwrap")

    @property
    def problem(self) -> str | None:
        """Why no program can be started, if none can."""
        return _probe(self._program) if self.is_on else None

    @property
    def is_usable(self) -> bool:
        return self.is_on and not self.problem

    def require(self) -> str:
        if problem := self.problem:
            raise NoSandbox(problem)
        return self._program or ""

    @cached_property
    def _python(self) -> list[Path]:
        return list(installs.needs(Path(sys.executable)))

    def spec(
        self,
        cwd: Path,
        home: Path,
        *,
        writable: Sequence[Path] = (),
        readable: Sequence[Path] = (),
    ) -> SandboxSpec:
        """Each path is the same inside as outside."""
        return SandboxSpec(
            cwd=cwd,
            env={"HOME": str(home), **self._env},
            shown=[*self._python, *self._paths],
            hidden=self._hidden,
            readable={each: each for each in readable},
            writable={each: each for each in (cwd, home, *writable)},
        )

    def wrapped(self, command: Sequence[str], view: SandboxSpec) -> list[str]:
        """A command line that enters the sandbox, for someone else to start."""
        unlisted = {k: v for k, v in view.env.items() if self._env.get(k) != v}
        options = replace(view, env=unlisted).bubblewrap_options()
        return [self.require(), "--new-session", *options, "--", *command]


class ProcessScope:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._running: set[Process] = set()
        self._is_closed = False

    @asynccontextmanager
    async def spawn(
        self, command: Sequence[str], view: SandboxSpec
    ) -> AsyncIterator[Process]:
        if any("\0" in each for each in (*view.env, *view.env.values(), str(view.cwd))):
            raise ArgumentError("a variable or a folder holds a null character")
        self._check_open()
        if self._sandbox.is_on:
            starting = _confined(self._sandbox.require(), command, view)
        else:
            env = view.variables(is_isolated=False)
            starting = processes.running(command, env=env, cwd=view.cwd)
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
