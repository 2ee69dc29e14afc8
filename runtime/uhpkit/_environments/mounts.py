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
_LEADING = {
    "PATH": (
        ".venv/bin",
        "node_modules/.bin",
        "apt/usr/bin",
        "apt/bin",
        "apt/usr/games",
    ),
    "PYTHONPATH": (".",),
    "NODE_PATH": ("node_modules",),
    "LD_LIBRARY_PATH": (
        *(f"apt/usr/lib/{_ARCHITECTURE}", f"apt/lib/{_ARCHITECTURE}"),
        "apt/usr/lib",
    ),
}


def are_possible(settings: Settings) -> bool:
    """Say whether a server with these settings can mount environments."""
    return settings.environments and availability.is_usable(settings)


def mount_point(slug: str) -> Path:
    """A sandbox holds one environment, so principals' slugs cannot collide."""
    return Path("/env", slug)


def with_search_paths(view: SandboxSpec, mount: Path) -> SandboxSpec:
    leading = {
        name: [str(mount / each) for each in folders]
        for name, folders in _LEADING.items()
    }
    shown = view.extended(toolchain.paths(), {"PROJECT_ROOT": str(mount)})
    return replace(shown, leading=leading)


class Mount(NamedTuple):
    environment_id: str
    version: int
    slug: str
    entry: str

    def added_to(self, view: SandboxSpec, source: Path) -> SandboxSpec:
        readable = {**view.readable, mount_point(self.slug): source}
        return with_search_paths(
            replace(view, readable=readable), mount_point(self.slug)
        )

    def instructions(self) -> str:
        text = (
            f"A project is mounted at {mount_point(self.slug)}. It is shared and read-only, and"
            " its dependencies are installed and on your paths. Write everything in"
            " your working directory."
        )
        return f"{text} To run the project: {self.entry}" if self.entry else text
