"""What the programs of one task or build may take of the machine."""

import signal
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from uhpkit._settings import Limits

# How the system's refusals read, in the words of the C library and of Node.
_SYMPTOMS = {
    "processes": ("temporarily unavailable", "cannot fork", "new thread", "eagain"),
    "file_bytes": ("file too large", "file size limit", "efbig"),
    "tmp_bytes": ("no space left", "enospc"),
}


@dataclass(frozen=True, kw_only=True)
class SandboxLimits:
    """The `max_sandbox_*` settings, each under the rest of its name. None is no limit."""

    memory_bytes: int | None = None
    processes: int | None = None
    file_bytes: int | None = None
    tmp_bytes: int | None = None

    @classmethod
    def of(cls, limits: Limits) -> Self:
        """Return those of a principal's limits that are for its programs."""
        return cls(
            memory_bytes=limits.max_sandbox_memory_bytes,
            processes=limits.max_sandbox_processes,
            file_bytes=limits.max_sandbox_file_bytes,
            tmp_bytes=limits.max_sandbox_tmp_bytes,
        )

    @property
    def needs_monitor(self) -> bool:
        """Whether any is a total, which the kernel keeps only with a cgroup."""
        return bool(self.memory_bytes or self.processes or self.tmp_bytes)

    def settings(self) -> list[str]:
        """Return the names of the settings that are set."""
        return [setting_of(name) for name, value in vars(self).items() if value]

    def shown_by(self, status: int) -> str | None:
        """Return the setting that a sandboxed program's exit status says it ran into."""
        is_too_large = self.file_bytes and status == 128 + signal.SIGXFSZ
        return setting_of("file_bytes") if is_too_large else None

    def suspects(self, stderr: str) -> Iterator[str]:
        """Yield the settings that would explain a failed program's last words."""
        for name, symptoms in _SYMPTOMS.items():
            if getattr(self, name) and any(s in stderr.lower() for s in symptoms):
                yield setting_of(name)


def setting_of(limit: str) -> str:
    """Return the setting behind one of the fields of `SandboxLimits`."""
    return f"max_sandbox_{limit}"


class LimitExceeded(Exception):
    """A program was stopped at the limit that a setting gives."""

    def __init__(self, setting: str) -> None:
        super().__init__(f"A program was stopped at this server's limit {setting}.")
        self.setting = setting
