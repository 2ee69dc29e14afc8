"""What the stages of one build work with."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from uhpkit._environments.building.log import BuildLog
from uhpkit._environments.packages import Manager
from uhpkit._environments.sandbox.build_sandbox import BuildSandbox, CommandOutput
from uhpkit._environments.sandbox.toolchain import Toolchain
from uhpkit._sandbox.spec import SandboxSpec

_MAX_MANIFEST_BYTES = 8 * 1024 * 1024
_TAIL_BYTES = 16 * 1024
_MAX_CAUSE_LENGTH = 400
# The lines with which tools explain a failure, the most telling kind first.
_CAUSES = (
    re.compile(r"(?m)^ +((?:error|[\w.]+Error): (?!subprocess-exited).+)"),
    re.compile(r"(?m)^(?:ERROR|error|[\w.]+Error): (?!subprocess-exited|Ignored)(.+)"),
    re.compile(r"(?m)^npm (?:error|ERR!) (?!code |errno |syscall |path )(\S.+)"),
)


class BuildFailed(Exception):
    """Ends a build, with a message for the environment's owner."""


@dataclass(frozen=True, kw_only=True)
class BuildContext:
    """Runs one build's commands in the sandbox, with the new version mounted writable."""

    sandbox: BuildSandbox
    spec: SandboxSpec
    tools: Toolchain
    log: BuildLog
    mount: Path
    """The version, as commands see it."""
    folder: Path
    """The version, outside the sandbox. Once the project's code has run, a file in there
    or in the sandbox's home may be a link, so none may be opened by the server."""

    def begin_stage(self, stage: str, manager: Manager) -> None:
        """Begin a stage that needs a package manager. Without that, the build fails."""
        self.log.begin_stage(stage)
        if manager not in self.tools.managers:
            raise BuildFailed(f"The project needs {manager}, which this server lacks.")

    def log_command(self, *words: str) -> None:
        """Show a command in the log, as a user would type it."""
        self.log.write_line(f"$ {shlex.join(words)}")

    async def run(self, name: str, command: Sequence[str]) -> None:
        """Run a command, and log its output. If it fails, so does the build."""
        tail = bytearray()

        def on_stderr(chunk: bytes) -> None:
            self.log.write(chunk)
            tail.extend(chunk)
            del tail[:-_TAIL_BYTES]

        status = await self.sandbox.run(command, self.spec, self.log.write, on_stderr)
        if status:
            raise self.failure(name, status, tail.decode(errors="replace"))

    async def capture(self, command: Sequence[str]) -> CommandOutput:
        """Run a command, and return its output without logging it."""
        return await self.sandbox.capture(command, self.spec)

    def failure(self, name: str, status: int, stderr: str) -> BuildFailed:
        """Return the error for a failed command, with the cause that it gave, if any."""
        outcome = f"{name} exited with status {status}"
        text = self.log.redactor.redact(stderr).replace("\0", "")
        for pattern in _CAUSES:
            match = pattern.search(text)
            if match:
                cause = match[1][:_MAX_CAUSE_LENGTH].rstrip(" .:\r")
                return BuildFailed(f"{outcome}: {cause}. The log has more.")
        return BuildFailed(f"{outcome}; see the log.")


def read_manifest(file: Path) -> str:
    """Return the text of one of the project's files. An absent file reads as empty."""
    if not file.is_file():
        return ""
    if file.stat().st_size > _MAX_MANIFEST_BYTES:
        limit = f"the limit of {_MAX_MANIFEST_BYTES} bytes"
        raise BuildFailed(f"{file.name} is larger than {limit}.")
    return file.read_text(encoding="utf-8-sig", errors="replace")
