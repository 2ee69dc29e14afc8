"""What a sandboxed program sees."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from uhpkit._proxy.access import NetworkAccess
from uhpkit._sandbox.handover import Handover
from uhpkit._sandbox.limits import SandboxLimits

_SYSTEM_NAMES = ("usr", "bin", "sbin", "lib", "lib32", "lib64", "nix/store")
SYSTEM_FOLDERS = [Path("/", name) for name in _SYSTEM_NAMES]
_DEFAULT_PATH = ("/usr/local/bin", "/usr/bin", "/bin")


@dataclass(frozen=True, kw_only=True)
class SandboxSpec:
    """The folder, variables and mounts with which a program starts."""

    cwd: Path
    env: Mapping[str, str] = field(default_factory=dict)
    shown: Sequence[Path] = ()
    """The operator's paths, read-only."""
    hidden: Sequence[Path] = ()
    """Paths that stay out of sight, even inside shown ones."""
    readable: Mapping[Path, Path] = field(default_factory=dict)
    """Our own folders, by where they appear. Any that is absent is left out."""
    writable: Mapping[Path, Path] = field(default_factory=dict)
    """The folders that it may change, by where they appear."""
    leading: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Folders that come first in variables such as PATH."""
    limits: SandboxLimits = field(default_factory=SandboxLimits)
    network: NetworkAccess = field(default_factory=NetworkAccess)
    handover: Handover | None = None
    """Set, when it is about to start, if it gets a network of its own."""

    def extended(self, paths: Sequence[Path], env: Mapping[str, str]) -> "SandboxSpec":
        """Return a copy with more read-only paths and more variables."""
        return replace(self, shown=[*self.shown, *paths], env={**self.env, **env})

    def variables(self, *, is_isolated: bool) -> dict[str, str]:
        """Return the program's whole environment. If isolated, PATH has only what it sees."""
        folders = [*filter(os.path.isabs, os.get_exec_path()), *_DEFAULT_PATH]
        visible = [f for f in folders if not is_isolated or self._shows(Path(f))]
        values = {"PATH": ":".join(dict.fromkeys(visible)), "LANG": "C.UTF-8"}
        values |= self.env
        for name, first in self.leading.items():
            values[name] = ":".join(filter(None, [*first, values.get(name)]))
        return values

    def _shows(self, path: Path) -> bool:
        return any(path.is_relative_to(root) for root in (*self.shown, *SYSTEM_FOLDERS))
