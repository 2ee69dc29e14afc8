"""Starts a program inside bubblewrap, with the options that a `SandboxSpec` calls for."""

import asyncio
import os
import socket
import sys
import tempfile
from collections.abc import AsyncIterator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path

from uhpkit._sandbox import diagnosis, installs, kernel_limits, processes
from uhpkit._sandbox.handover import VARIABLE_PREFIX, Handover
from uhpkit._sandbox.spec import SYSTEM_FOLDERS, SandboxSpec
from uhpkit._util.destinations import Destination

_IN_MEMORY = "/dev/shm"
# Not all of /etc: that is where a machine keeps its secrets.
_SHOWN_IN_ETC = """
    alternatives ld.so.cache localtime os-release passwd group
    hosts resolv.conf nsswitch.conf protocols services mime.types
    ssl/certs ssl/cert.pem ssl/openssl.cnf ca-certificates fonts
    pki/tls/certs pki/ca-trust crypto-policies java-*
"""


@asynccontextmanager
async def start(
    bubblewrap: str,
    command: Sequence[str],
    spec: SandboxSpec,
    marker: str | None = None,
) -> AsyncIterator[processes.Process]:
    """Start a command in a new sandbox. `bubblewrap` is that program's path."""
    # The options hold secrets, which a command line would show to the whole machine.
    # So they go in a file with no name, and in memory where that is possible.
    folder = _IN_MEMORY if os.access(_IN_MEMORY, os.W_OK) else None
    with tempfile.TemporaryFile(dir=folder) as file:
        file.writelines(os.fsencode(f"{each}\0") for each in options(bubblewrap, spec))
        file.seek(0)
        from_file = ["--args", str(file.fileno())]
        command = command_line(bubblewrap, from_file, command, spec, marker)
        fds = [file.fileno(), *([spec.handover.descriptor] if spec.handover else [])]
        starting = processes.start(command, {}, Path("/"), fds=fds)
        async with starting as process:
            yield process


def command_line(
    bubblewrap: str,
    arguments: Sequence[str],
    command: Sequence[str],
    spec: SandboxSpec,
    marker: str | None,
) -> list[str]:
    """Return what runs a command within its limits. The monitor finds it by `marker`."""
    marking = (
        ["--unsetenv", marker] if marker else []
    )  # The option itself does nothing.
    outside = [*kernel_limits.outer_prefix(spec.limits), bubblewrap, *marking]
    opening = spec.handover.inner_prefix() if spec.handover else []
    inside = [*opening, *kernel_limits.inner_prefix(spec.limits), *command]
    return [*outside, *arguments, "--", *inside]


@cache
def probe(bubblewrap: str | None, *, own_network: bool) -> str | None:
    """Start a program just as a task would, and say what is wrong if that fails."""
    if not bubblewrap:
        return diagnosis.why_missing()
    # On a thread, since the caller may or may not be inside an event loop.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(_try_on_thread, bubblewrap, own_network).result()


def _try_on_thread(bubblewrap: str, own_network: bool) -> str | None:
    if not own_network:
        return asyncio.run(_try_to_run(bubblewrap, SandboxSpec(cwd=Path("/"))))
    ours, theirs = socket.socketpair()
    with ours, theirs:
        spec = SandboxSpec(
            cwd=Path("/"),
            shown=list(installs.required_paths(Path(sys.executable))),
            handover=Handover(theirs.fileno(), [Destination("127.0.0.1", 0)]),
        )
        return asyncio.run(_try_to_run(bubblewrap, spec))


async def _try_to_run(bubblewrap: str, spec: SandboxSpec) -> str | None:
    try:
        async with start(bubblewrap, ["true"], spec) as process:
            stderr = (await processes.read_tail(process.stderr)).strip()
            status = await process.wait()
    except OSError as error:
        return f"bubblewrap cannot be started ({error})"
    return diagnosis.why_failing(stderr or f"status {status}") if status else None


def options(bubblewrap: str, spec: SandboxSpec) -> list[str]:
    """Return bubblewrap's options for a specification."""
    return [str(word) for option in _options(bubblewrap, spec) for word in option]


def _options(bubblewrap: str, spec: SandboxSpec) -> Iterator[Sequence[object]]:
    yield "--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts"
    yield "--unshare-cgroup-try", "--cap-drop", "ALL", "--die-with-parent"
    if spec.handover:
        yield ("--unshare-net",)
    yield "--proc", "/proc", "--dev", "/dev"
    yield from kernel_limits.tmp_options(bubblewrap, spec.limits)
    # A server that runs as root owns the kernel's settings, even with no capability.
    yield "--ro-bind", "/proc/sys", "/proc/sys"
    yield from _system_mounts()
    shown = _outermost(spec.shown)
    yield from (("--ro-bind-try", path, path) for path in shown)
    covered = []
    for secret in spec.hidden:
        for place in _appearances(secret, shown):
            if secret.is_dir():
                covered.append(place)
                yield "--tmpfs", place
            elif secret.exists():
                yield "--ro-bind", os.devnull, place
    yield from (("--ro-bind-try", source, at) for at, source in spec.readable.items())
    yield from (("--bind-try", source, at) for at, source in spec.writable.items())
    yield from (("--remount-ro", place) for place in (*covered, "/"))
    if spec.limits.tmp_bytes:
        yield "--remount-ro", "/dev"  # It is a tmpfs too.
    yield "--chdir", spec.cwd, "--clearenv"
    # Never bubblewrap's own environment, where LD_PRELOAD would act outside.
    prefix = VARIABLE_PREFIX if spec.handover else ""
    for name, value in spec.variables(is_isolated=True).items():
        yield "--setenv", prefix + name, value


@cache
def _system_mounts() -> Sequence[Sequence[object]]:
    mounts: list[Sequence[object]] = []
    for path in SYSTEM_FOLDERS:
        if path.is_symlink():
            mounts.append(("--symlink", path.readlink(), path))
        elif path.exists():
            mounts.append(("--ro-bind", path, path))
    for pattern in _SHOWN_IN_ETC.split():
        mounts += [("--ro-bind-try", path, path) for path in Path("/etc").glob(pattern)]
    trigger = Path("/proc/sysrq-trigger")
    if os.geteuid() == 0 and trigger.exists():
        mounts.append(("--ro-bind", trigger, trigger))
    return mounts


def _outermost(paths: Sequence[Path]) -> list[Path]:
    """Keep the paths that are inside no other, nor inside a system folder.

    bubblewrap cannot mount on a link, and what is inside a mount needs none.
    """
    kept: list[Path] = []
    for path in sorted(paths):
        if not any(path.is_relative_to(outer) for outer in SYSTEM_FOLDERS + kept):
            kept.append(path)
    return kept


def _appearances(secret: Path, shown: Sequence[Path]) -> set[Path]:
    """Return a hidden path's own place, and each other one that a link gives it."""
    places = {secret} if secret.is_dir() else set()
    for path in (*shown, Path("/usr")):
        real = path.resolve()
        if secret.is_relative_to(real):
            places.add(path / secret.relative_to(real))
    return places
