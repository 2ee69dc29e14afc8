"""The sandbox in which we run package managers, git and setup scripts for a caller."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

from uhpkit._environments.sandbox import toolchain
from uhpkit._environments.sandbox.registries import RegistryAccess
from uhpkit._proxy.access import PROXY_ADDRESS, NetworkAccess
from uhpkit._sandbox.installs import listed_variables
from uhpkit._sandbox.limits import LimitExceeded
from uhpkit._sandbox.sandboxes import ProcessScope, Sandbox
from uhpkit._sandbox.spec import SandboxSpec
from uhpkit._settings import Limits, Settings
from uhpkit._util import filesystem, threads
from uhpkit._util.ids import new_id

# A build's files have a limit of their own, `max_environment_bytes`.
_ANY_FILE_SIZE = {"max_sandbox_file_bytes": None}
_MAX_CAPTURED_BYTES = 8 * 1024 * 1024
_QUIET = {
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "PIP_NO_INPUT": "1",
    "PIP_PROGRESS_BAR": "off",
    "PYTHONUNBUFFERED": "1",
    **{f"npm_config_{name}": "false" for name in ("audit", "fund", "update_notifier")},
}

_OnChunk = Callable[[bytes], None]


class CommandOutput(NamedTuple):
    """A finished command's exit status, and the start of what it printed."""

    status: int
    stdout: str
    stderr: str


@dataclass(frozen=True)
class BuildSandbox:
    """Runs commands with a temporary home folder, and with access to registries."""

    sandbox: Sandbox
    home: Path
    access: RegistryAccess

    @property
    def spec(self) -> SandboxSpec:
        """What a command sees, unless it is given another spec."""
        # The sandbox's own /tmp is in memory, and installers need much room.
        env = {**_QUIET, "TMPDIR": str(self.home), **self.access.env}
        # The operator's files are out of sight, so these name our copies.
        env["NETRC"] = str(self.home / ".netrc")
        env["npm_config_userconfig"] = str(self.home / ".npmrc")
        if self.sandbox.network:  # Or a proxy in that .npmrc would take its place.
            url = f"http://{PROXY_ADDRESS}"
            env |= {"npm_config_proxy": url, "npm_config_https_proxy": url}
        network = NetworkAccess(operator_urls=self.access.urls)
        spec = replace(self.sandbox.spec(self.home, self.home), network=network)
        return spec.extended([*toolchain.paths(), *self.access.paths], env)

    async def run(
        self,
        command: Sequence[str],
        spec: SandboxSpec,
        on_stdout: _OnChunk,
        on_stderr: _OnChunk,
    ) -> int:
        """Run a command, pass on its output as it comes, and return its exit status."""
        try:
            async with ProcessScope(self.sandbox).spawn(command, spec) as process:
                process.stdin.close()
                await asyncio.gather(
                    _relay(process.stdout, on_stdout), _relay(process.stderr, on_stderr)
                )
                return await process.wait()
        except LimitExceeded as error:
            on_stderr(f"\nerror: {error}\n".encode())
            return await process.wait()

    async def capture(
        self, command: Sequence[str], spec: SandboxSpec | None = None
    ) -> CommandOutput:
        """Run a command, and return its output."""
        stdout, stderr = bytearray(), bytearray()
        keep = partial(
            _keep, min(_MAX_CAPTURED_BYTES, self.sandbox.max_output_bytes // 2)
        )
        status = await self.run(
            command, spec or self.spec, partial(keep, stdout), partial(keep, stderr)
        )
        return CommandOutput(
            status, stdout.decode(errors="replace"), stderr.decode(errors="replace")
        )


class BuildSandboxFactory:
    """Opens build sandboxes, which have none of the variables that agents are given."""

    def __init__(self, settings: Settings, scratch: Path) -> None:
        self.build_env = listed_variables(settings.build_env)
        self.limits: Limits = settings
        for_builds = {"sandbox_env": (), **_ANY_FILE_SIZE}
        self.sandbox = Sandbox(settings.model_copy(update=for_builds), self.build_env)
        self._scratch = scratch

    def within(self, limits: Limits) -> Self:
        """Return the factory for a principal that has these limits."""
        own = copy(self)
        own.limits = limits
        own.sandbox = self.sandbox.within(limits.model_copy(update=_ANY_FILE_SIZE))
        return own

    @asynccontextmanager
    async def open(self, access: RegistryAccess) -> AsyncIterator[BuildSandbox]:
        """Give a sandbox with a new home, which is removed when the block ends."""
        home = self._scratch / new_id("")
        home.mkdir()
        try:
            (home / ".npmrc").write_text(access.npmrc, encoding="utf-8")
            (home / ".netrc").write_text(access.netrc(), encoding="utf-8")
            yield BuildSandbox(self.sandbox, home, access)
        finally:
            await threads.run_to_completion(partial(filesystem.remove, home))


async def _relay(stream: asyncio.StreamReader, on_chunk: _OnChunk) -> None:
    while chunk := await stream.read(64 * 1024):
        on_chunk(chunk)


def _keep(max_bytes: int, kept: bytearray, chunk: bytes) -> None:
    kept.extend(chunk[: max_bytes - len(kept)])
