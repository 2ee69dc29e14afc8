"""What this machine can build with."""

import platform
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from uhpkit._environments.validation import Manager
from uhpkit._sandbox import installs
from uhpkit_api import models

_PYTHON_PROBE = (
    "import ensurepip, importlib.util, sys, venv;"
    "print('%d.%d.%d' % sys.version_info[:3], bool(importlib.util.find_spec('pip')))"
)
_PROGRAMS = {"npm": ("node", "npm"), "apt": ("apt-get", "apt-cache", "dpkg-deb", "tar")}


class PythonInterpreter(NamedTuple):
    program: str
    version: str
    has_pip: bool


class Toolchain(NamedTuple):
    pythons: dict[str, PythonInterpreter]
    """By minor version. The first is the default."""
    node: str | None
    npm_major: int
    has_apt: bool

    @property
    def managers(self) -> list[Manager]:
        """The package managers that can be used."""
        found: dict[Manager, object]
        found = {"pip": self.pythons, "npm": self.node, "apt": self.has_apt}
        return [manager for manager in found if found[manager]]

    def described(self) -> models.EnvironmentRuntimes:
        release: dict[str, str] = {}
        with suppress(OSError):
            release = platform.freedesktop_os_release()
        return models.EnvironmentRuntimes(
            python=list(self.pythons),
            node=[self.node] if self.node else [],
            os=models.OperatingSystem(
                name=release.get("ID", "linux"), version=release.get("VERSION_ID", "")
            ),
            apt=self.has_apt,
        )


def _output(*command: str) -> str:
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.run(
            command, capture_output=True, text=True, check=True, timeout=30
        ).stdout
    return ""


@cache
def find() -> Toolchain:
    """It runs programs, so call it in a thread."""
    pythons: dict[str, PythonInterpreter] = {}
    # A task sees only these interpreters, so only they can be behind a `.venv`.
    system = sorted(Path("/usr").glob("bin/python3.*")) + sorted(
        Path("/usr").glob("local/bin/python3.*")
    )
    others = [str(p) for p in system if re.fullmatch(r"python3\.\d+", p.name)]
    for program in (sys.executable, *others):
        if said := _output(program, "-I", "-c", _PYTHON_PROBE).split():
            minor = said[0].rpartition(".")[0]
            pythons.setdefault(
                minor, PythonInterpreter(program, said[0], said[1] == "True")
            )
    has = {name: all(map(shutil.which, each)) for name, each in _PROGRAMS.items()}
    node = re.match(r"v(\d+)", _output("node", "--version")) if has["npm"] else None
    npm = re.match(r"\d+", _output("npm", "--version")) if node else None
    return Toolchain(pythons, node and node[1], int(npm[0]) if npm else 0, has["apt"])


@cache
def paths() -> list[Path]:
    """What builds, and the tasks that use them, must see of the machine."""
    programs = filter(None, map(shutil.which, ("node", "npm", "git")))
    return [
        path
        for each in programs
        for path in installs.required_paths(Path(each).absolute())
    ]
