"""What this machine can build with."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from uhpkit._environments.packages import Manager
from uhpkit._sandbox import installs

_PYTHON_PROBE = (
    "import ensurepip, importlib.util, sys, venv;"
    "print('%d.%d.%d' % sys.version_info[:3], bool(importlib.util.find_spec('pip')))"
)
# A Python with no pip of its own has the wheel that it gives to new virtual environments.
_PIP_PROBE = """
import ensurepip, pathlib, sys, sysconfig
bundled = pathlib.Path(ensurepip.__file__).with_name("_bundled")
for folder in filter(None, [bundled, sysconfig.get_config_var("WHEEL_PKG_DIR")]):
    sys.path += map(str, pathlib.Path(folder).glob("pip-*.whl"))
from pip._internal.models.index import PyPI
print(PyPI.simple_url, "https://" + PyPI.file_storage_domain)
"""


class PythonInterpreter(NamedTuple):
    """A Python with which a build can make a virtual environment."""

    program: str
    version: str
    has_pip: bool


class Toolchain(NamedTuple):
    """The interpreters and package managers that this machine has."""

    pythons: dict[str, PythonInterpreter]
    """By minor version. The first is the default."""
    node: str | None
    """Its major version, if npm is there too."""
    npm_major: int
    has_apt: bool

    @property
    def managers(self) -> list[Manager]:
        """The package managers that can be used."""
        found: dict[Manager, object]
        found = {"pip": self.pythons, "npm": self.node, "apt": self.has_apt}
        return [manager for manager in found if found[manager]]


def _output(*command: str, env: dict[str, str] | None = None) -> str:
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.run(
            command, capture_output=True, text=True, check=True, timeout=30, env=env
        ).stdout
    return ""


def _has_programs(*names: str) -> bool:
    return all(shutil.which(name) for name in names)


@cache
def find() -> Toolchain:
    """Find what this machine has. The first call runs programs, so make it in a thread."""
    node = npm = None
    if _has_programs("node", "npm"):
        node = re.match(r"v(\d+)", _output("node", "--version"))
    if node:
        npm = re.match(r"\d+", _output("npm", "--version"))
    return Toolchain(
        pythons=_find_pythons(),
        node=node[1] if node else None,
        npm_major=int(npm[0]) if npm else 0,
        has_apt=_has_programs("apt-get", "apt-cache", "dpkg-deb", "tar"),
    )


@cache
def default_pip_urls() -> tuple[str, str]:
    """Ask pip for the index that it uses unless told otherwise, and where that has its files."""
    index, _, files = _output(sys.executable, "-I", "-c", _PIP_PROBE).partition(" ")
    return index, files.strip()


@cache
def default_npm_url() -> str:
    """Ask npm, with none of its settings, for its registry. Empty if there is no npm."""
    with tempfile.TemporaryDirectory() as empty:
        env = {"PATH": os.environ.get("PATH", os.defpath), "HOME": empty}
        files = (f"--prefix={empty}", f"--globalconfig={empty}/none")
        return _output("npm", "config", "get", "registry", *files, env=env).strip()


def _find_pythons() -> dict[str, PythonInterpreter]:
    # A task sees only these interpreters, so only they can be behind a `.venv`.
    programs = [sys.executable]
    for folder in ("/usr/bin", "/usr/local/bin"):
        files = sorted(Path(folder).glob("python3.*"))
        programs += [str(f) for f in files if re.fullmatch(r"python3\.\d+", f.name)]
    pythons: dict[str, PythonInterpreter] = {}
    for program in programs:
        words = _output(program, "-I", "-c", _PYTHON_PROBE).split()
        if words:
            python = PythonInterpreter(program, words[0], has_pip=words[1] == "True")
            pythons.setdefault(python.version.rpartition(".")[0], python)
    return pythons


@cache
def paths() -> list[Path]:
    """Return what builds, and the tasks that use them, must see of the machine."""
    programs = filter(None, map(shutil.which, ("node", "npm", "git")))
    return [
        path
        for each in programs
        for path in installs.required_paths(Path(each).absolute())
    ]
