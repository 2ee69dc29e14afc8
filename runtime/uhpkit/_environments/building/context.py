"""Runs the commands of one build in the sandbox, with the version at its mount."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from uhpkit._environments import mounts
from uhpkit._environments.building.log import BuildLog
from uhpkit._environments.sandbox.build_sandbox import BuildSandbox
from uhpkit._environments.sandbox.registries import RegistryAccess
from uhpkit._environments.sandbox.toolchain import Toolchain
from uhpkit._sandbox.spec import SandboxSpec

MAX_MANIFEST_BYTES = 8 * 1024 * 1024

_TAIL_BYTES = 16 * 1024
_MAX_CAUSE_LENGTH = 400
# The lines with which tools explain a failure, the most telling kind first.
_CAUSES = (
    re.compile(r"(?m)^ +((?:error|[\w.]+Error): (?!subprocess-exited).+)"),
    re.compile(r"(?m)^(?:ERROR|error|[\w.]+Error): (?!subprocess-exited|Ignored)(.+)"),
    re.compile(r"(?m)^npm (?:error|ERR!) (?!code |errno |syscall |path )(\S.+)"),
)


class BuildFailed(Exception):
    """Its message is for the environment's owner."""


class BuildContext:
    def __init__(
        self,
        shop: BuildSandbox,
        access: RegistryAccess,
        tools: Toolchain,
        journal: BuildLog,
        folder: Path,
        mount: Path,
    ) -> None:
        self.shop, self.tools, self.journal = shop, tools, journal
        self.mount = mount
        self.folder = folder
        """The version outside the sandbox. Once the project's code has run, a file in
        there or in the workshop's home may be a link, so none is opened from here."""
        self.writable = {shop.home: shop.home, mount: folder}
        inside = replace(shop.view(access), cwd=mount, writable=self.writable)
        self.view = mounts.with_search_paths(inside, mount)

    def begin(self, stage: str, manager: str) -> None:
        self.journal.begin(stage)
        if manager not in self.tools.managers:
            raise BuildFailed(f"The project needs {manager}, which this server lacks.")

    def announce(self, *words: str) -> None:
        self.journal.say(f"$ {shlex.join(words)}")

    async def run(
        self, name: str, command: Sequence[str], view: SandboxSpec | None = None
    ) -> None:
        """Run a command into the log. If it fails, so does the build."""
        tail = bytearray()

        def complain(chunk: bytes) -> None:
            self.journal.write(chunk)
            tail[:] = (tail + chunk)[-_TAIL_BYTES:]

        view = view or self.view
        status = await self.shop.run(command, view, self.journal.write, complain)
        if status:
            raise self.failure(name, status, tail.decode(errors="replace"))

    def failure(self, name: str, status: int, complaints: str) -> BuildFailed:
        outcome = f"{name} exited with status {status}"
        text = self.journal.mask.over(complaints).replace("\0", "")
        for pattern in _CAUSES:
            found = pattern.search(text)
            if found:
                cause = found[1][:_MAX_CAUSE_LENGTH].rstrip(" .:\r")
                return BuildFailed(f"{outcome}: {cause}. The log has more.")
        return BuildFailed(f"{outcome}; see the log.")


def read_manifest(file: Path) -> str:
    """The text of one of the project's files, or none if it is absent."""
    if not file.is_file():
        return ""
    if file.stat().st_size > MAX_MANIFEST_BYTES:
        limit = f"the limit of {MAX_MANIFEST_BYTES} bytes"
        raise BuildFailed(f"{file.name} is larger than {limit}.")
    return file.read_text(encoding="utf-8-sig", errors="replace")
