"""A throwaway home in the sandbox, for the programs that we run on a caller's behalf."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from uhpkit._environments.sandbox import toolchain
from uhpkit._environments.sandbox.registries import RegistryAccess
from uhpkit._sandbox.installs import listed_variables
from uhpkit._sandbox.sandboxes import ProcessScope, Sandbox
from uhpkit._sandbox.spec import SandboxSpec
from uhpkit._settings import Settings
from uhpkit._util import filesystem, threads
from uhpkit._util.ids import new_id

_MAX_CAPTURED_BYTES = 8 * 1024 * 1024
_QUIET = {
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "PIP_NO_INPUT": "1",
    "PIP_PROGRESS_BAR": "off",
    "PYTHONUNBUFFERED": "1",
    **{f"npm_config_{name}": "false" for name in ("audit", "fund", "update_notifier")},
}


class CommandOutput(NamedTuple):
    status: int
    output: str
    complaints: str


@dataclass(frozen=True)
class BuildSandbox:
    sandbox: Sandbox
    home: Path

    def view(self, access: RegistryAccess) -> SandboxSpec:
        # The sandbox's own /tmp is in memory, and installers need much room.
        env = {**_QUIET, "TMPDIR": str(self.home), **access.env}
        # The operator's files are out of sight, so these name our copies.
        env["NETRC"] = str(self.home / ".netrc")
        env["npm_config_userconfig"] = str(self.home / ".npmrc")
        view = self.sandbox.spec(self.home, self.home)
        return view.extended([*toolchain.paths(), *access.paths], env)

    async def run(
        self,
        command: Sequence[str],
        view: SandboxSpec,
        output: Callable[[bytes], object],
        complaints: Callable[[bytes], object],
    ) -> int:
        async def relay(
            stream: asyncio.StreamReader, take: Callable[[bytes], object]
        ) -> None:
            while chunk := await stream.read(64 * 1024):
                take(chunk)

        async with ProcessScope(self.sandbox).spawn(command, view) as process:
            process.stdin.close()
            await asyncio.gather(
                relay(process.stdout, output), relay(process.stderr, complaints)
            )
            return await process.wait()

    async def capture(self, command: Sequence[str], view: SandboxSpec) -> CommandOutput:
        def keep(kept: bytearray, chunk: bytes) -> None:
            kept += chunk[: _MAX_CAPTURED_BYTES - len(kept)]

        said = bytearray(), bytearray()
        status = await self.run(command, view, *(partial(keep, each) for each in said))
        return CommandOutput(status, *(each.decode(errors="replace") for each in said))


class BuildSandboxFactory:
    """Opens workshops, in a sandbox that has none of the agents' variables."""

    def __init__(self, settings: Settings, scratch: Path) -> None:
        self.variables = listed_variables(settings.build_env)
        self._sandbox = Sandbox(settings.model_copy(update={"sandbox_env": ()}))
        self._scratch = scratch

    @asynccontextmanager
    async def open(self, access: RegistryAccess) -> AsyncIterator[BuildSandbox]:
        (home := self._scratch / new_id("")).mkdir()
        try:
            (home / ".npmrc").write_text(access.npmrc, encoding="utf-8")
            (home / ".netrc").write_text(access.netrc(), encoding="utf-8")
            yield BuildSandbox(self._sandbox, home)
        finally:
            await threads.run_to_completion(partial(filesystem.remove, home))
