"""What loading a package gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from uhpkit_api.errors import UHPError


class PluginError(UHPError):
    """The input cannot be read as packages at all, or is past a limit."""


class Repair(NamedTuple):
    """A change that mends a fault: new text for a span of a file."""

    start: int
    end: int
    text: str


class Excerpt(NamedTuple):
    """The part of a line around a diagnostic, with any secrets masked."""

    text: str
    offset: int
    """Where in the text the diagnostic points."""


@dataclass(frozen=True, kw_only=True)
class Diagnostic:
    """One place where a package breaks a rule."""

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


@dataclass(frozen=True)
class Skill:
    """A skill that a client would load."""

    name: str
    description: str
    path: str


@dataclass(frozen=True, kw_only=True)
class Package:
    """What a client would load of a package, and all that is wrong with it."""

    path: str
    manifest: Mapping[str, Any] | None
    """Without the fields that a client ignores; None if the plugin is rejected."""
    skills: Sequence[Skill]
    mcp_servers: Mapping[str, Mapping[str, Any]]
    diagnostics: Sequence[Diagnostic]

    @property
    def loads(self) -> bool:
        """Whether a client would accept the plugin, if only in part."""
        return self.manifest is not None

    @property
    def conforms(self) -> bool:
        """Whether the package has no error."""
        return all(each.severity != "error" for each in self.diagnostics)


class Validation(NamedTuple):
    """A package, with what the command line needs to show and mend its diagnostics."""

    package: Package
    excerpts: Mapping[Diagnostic, Excerpt]
    repairs: Mapping[Diagnostic, Repair]
    ignored: int = 0
    """How many diagnostics its author has had left out."""


class Conversion(NamedTuple):
    """What became of one plugin in a vendor's format."""

    source: str
    result: Validation | None
    """Of the package that was written, or None if none could be."""
    notes: Sequence[str]
    """What was changed or has no portable form, or else why nothing was written."""
