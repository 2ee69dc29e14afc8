"""How a version looks from inside the sandbox (ENV-13)."""

import sysconfig
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from uhpkit._environments.sandbox import toolchain
from uhpkit._sandbox import availability
from uhpkit._sandbox.spec import SandboxSpec
from uhpkit._settings import Settings

_ARCHITECTURE = sysconfig.get_config_var("MULTIARCH") or ""
_APT_PROGRAMS = ("apt/usr/bin", "apt/bin", "apt/usr/games")
_APT_LIBRARIES = (f"apt/usr/lib/{_ARCHITECTURE}", f"apt/lib/{_ARCHITECTURE}")
_SEARCH_PATHS = {
    "PATH": (".venv/bin", "node_modules/.bin", *_APT_PROGRAMS),
    "PYTHONPATH": (".",),
    "NODE_PATH": ("node_modules",),
    "LD_LIBRARY_PATH": (*_APT_LIBRARIES, "apt/usr/lib"),
}


def are_possible(settings: Settings) -> bool:
    """Say whether a server with these settings can mount environments."""
    return settings.environments and availability.is_usable(settings)


def mount_point(slug: str) -> Path:
    """Return where an environment appears. A sandbox has one, so slugs cannot collide."""
    return Path("/env", slug)


def with_search_paths(spec: SandboxSpec, mount: Path) -> SandboxSpec:
    """Return a spec in which a mounted version's programs and libraries are found first."""
    leading = {
        name: [str(mount / each) for each in folders]
        for name, folders in _SEARCH_PATHS.items()
    }
    shown = spec.extended(toolchain.paths(), {"PROJECT_ROOT": str(mount)})
    return replace(shown, leading=leading)


class Mount(NamedTuple):
    """The version that a task reads. A queued job stores these fields, in this order."""

    environment_id: str
    version: int
    slug: str
    entry: str

    def added_to(self, spec: SandboxSpec, source: Path) -> SandboxSpec:
        """Return a spec that also mounts this version, from `source`, read-only."""
        readable = {**spec.readable, mount_point(self.slug): source}
        return with_search_paths(
            replace(spec, readable=readable), mount_point(self.slug)
        )

    def instructions(self) -> str:
        """Return what the agent is told of the project."""
        text = (
            f"A project is mounted at {mount_point(self.slug)}. It is shared and"
            " read-only, and its dependencies are installed and on your paths. Write"
            " everything in your working directory."
        )
        return f"{text} To run the project: {self.entry}" if self.entry else text
