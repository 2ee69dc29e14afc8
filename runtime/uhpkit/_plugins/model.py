"""What loading a package gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from uhpkit_api.errors import UHPError


class PluginError(UHPError):
    """The input cannot be read as packages at all, or is past a limit."""


class Repair(NamedTuple):
    """Replaces a span of a file's text."""

    start: int
    end: int
    text: str


@dataclass(frozen=True, kw_only=True)
class Diagnostic:
    rule: str
    severity: str
    """`error`, `warning` or `note`."""
    file: str
    """Relative to the package."""
    line: int
    column: int
    message: str
    hint: str
    section: str
    skipped: str | None = None
    """What a client leaves out for it, such as `skills/x`; `.` is the whole plugin."""
    _excerpt: tuple[str, int] | None = field(default=None, repr=False)
    _repair: Repair | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    path: str


@dataclass(frozen=True, kw_only=True)
class Package:
    path: str
    manifest: Mapping[str, Any] | None
    """Without the fields that a client ignores; None if the plugin is rejected."""
    skills: Sequence[Skill]
    mcp_servers: Mapping[str, Mapping[str, Any]]
    diagnostics: Sequence[Diagnostic]

    @property
    def loads(self) -> bool:
        return self.manifest is not None

    @property
    def conforms(self) -> bool:
        return all(each.severity != "error" for each in self.diagnostics)
