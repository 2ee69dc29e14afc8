"""The steps of a build (ENV-7). Each runs in the sandbox, with the version at its mount."""

import os
import shlex
import shutil
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from uhpkit._environments import apt, blobs, mounts, registries
from uhpkit._environments.journal import Journal
from uhpkit._environments.toolchain import Toolchain
from uhpkit._environments.workshop import Workshop
from uhpkit._json import loads
from uhpkit._sandbox.view import View
from uhpkit_api import models

_MAX_MANIFEST_BYTES = 1024 * 1024
_MAX_SHEBANG_BYTES = 256
_APT, _HIDDEN_APT = "apt", ".uhpkit-apt"


class BuildFailed(Exception):
    """Its message is for the environment's owner."""


class Installer:
    def __init__(
        self,
        shop: Workshop,
        access: registries.Access,
        tools: Toolchain,
        journal: Journal,
        folder: Path,
        mount: Path,
    ) -> None:
        self._shop, self._tools, self._journal = shop, tools, journal
        self._mount = mount
        self._writable = {shop.home: shop.home, mount: folder}
        inside = replace(shop.view(access), cwd=mount, writable=self._writable)
        self._view = mounts.led_by(inside, mount)
        self._python = str(mount / ".venv/bin/python")
        # Read now: once the project's code has run, nothing in there can be trusted.
        self._files = {each.name for each in folder.iterdir() if each.is_file()}
        self._is_package = "pyproject.toml" in self._files and _is_package(folder)
        self._shell = _shell(folder) if blobs.SETUP in self._files else None

    async def install(
        self, config: models.EnvironmentCreate
    ) -> list[models.EnvironmentPackage]:
        declared = config.packages or models.PackageSpecs()
        # First, as the others may need its libraries, and only it sees apt's secrets.
        found = await self._system_packages(declared.apt) if declared.apt else []
        version = config.runtime.python if config.runtime else None
        await self._python_packages(declared.pip or [], version, has_apt=bool(found))
        await self._node_packages(declared.npm or [])
        if self._shell:
            self._journal.begin(blobs.SETUP)
            await self._run(blobs.SETUP, [*self._shell, str(self._mount / blobs.SETUP)])
        self._journal.begin("finishing")
        return [*await self._pip_list(), *await self._npm_list(), *found]

    def _begin(self, stage: str, manager: str) -> None:
        self._journal.begin(stage)
        if not self._tools.has(manager):
            raise BuildFailed(f"The project needs {manager}, which this server lacks.")

    async def _run(
        self, name: str, command: Sequence[str], view: View | None = None
    ) -> None:
        write = self._journal.write
        if status := await self._shop.run(command, view or self._view, write, write):
            raise BuildFailed(f"{name} exited with status {status}; see the log.")

    async def _system_packages(
        self, specs: list[str]
    ) -> list[models.EnvironmentPackage]:
        self._begin("system packages", "apt")
        home = self._shop.home
        view = replace(self._shop.view(registries.for_apt()), writable=self._writable)
        await self._run("apt-get update", apt.command("apt-get", home, "update"), view)
        await self._run("apt-get install", apt.download(home, specs), view)
        said = await self._shop.capture(apt.unpack(home, self._mount / _APT), view)
        self._journal.say(said.output + said.complaints)
        if said.status:
            raise BuildFailed("The system packages could not be unpacked; see the log.")
        scripts = (await self._shop.capture(apt.scripts(home), view)).output
        await self._run("linking", apt.link(self._mount / _APT, scripts), view)
        rows = (line.partition("\t") for line in said.output.splitlines())
        return [_package("apt", name, version) for name, _, version in rows]

    async def _python_packages(
        self, specs: list[str], version: str | None, *, has_apt: bool
    ) -> None:
        # Declared packages go last, so that their pins are the ones that hold.
        installs = [
            *[["--requirement", "requirements.txt"]]
            * ("requirements.txt" in self._files),
            *[["."]] * self._is_package,
            *[["--", *specs]] * bool(specs),
        ]
        if not (installs or version):
            return
        self._begin("python packages", "pip")
        pythons = self._tools.pythons
        if not (python := pythons.get(version or next(iter(pythons)))):
            raise BuildFailed(f"This server no longer has Python {version}.")
        # The project's modules must not stand in for those that pip imports.
        view = replace(self._view, leading={**self._view.leading, "PYTHONPATH": ()})
        await self._run("venv", [python.program, "-I", "-m", "venv", ".venv"], view)
        if has_apt:
            # setuptools would take that folder for one of the project's own packages.
            view = await self._move(_APT, _HIDDEN_APT, view)
        for words in installs:
            self._journal.say(f"$ pip install {shlex.join(words)}")
            command = [self._python, "-I", "-m", "pip", "install", *words]
            await self._run("pip install", command, view)
        if has_apt:
            await self._move(_HIDDEN_APT, _APT, view)

    async def _move(self, old: str, new: str, view: View) -> View:
        """Renames a folder of the version, and gives a view whose paths follow it."""
        await self._run("mv", ["mv", "-T", old, new])
        before, after = (f"{self._mount / each}/" for each in (old, new))
        leading = {
            name: [each.replace(before, after, 1) for each in folders]
            for name, folders in view.leading.items()
        }
        return replace(view, leading=leading)

    async def _node_packages(self, specs: list[str]) -> None:
        is_locked = self._files & {"package-lock.json", "npm-shrinkwrap.json"}
        installs = [
            *[["ci" if is_locked else "install"]] * ("package.json" in self._files),
            *[["install", "--", *specs]] * bool(specs),
        ]
        if installs:
            self._begin("node packages", "npm")
        for words in installs:
            self._journal.say(f"$ npm {shlex.join(words)}")
            await self._run(
                f"npm {words[0]}", ["npm", f"--prefix={self._mount}", *words]
            )

    def _holds(self, name: str) -> bool:
        return os.path.lexists(self._writable[self._mount] / name)

    async def _pip_list(self) -> list[models.EnvironmentPackage]:
        if self._holds(".venv"):
            command = [self._python, "-I", "-m", "pip", "list", "--format=json"]
            said = await self._shop.capture(command, self._view)
            with suppress(ValueError, LookupError, TypeError):
                found = loads(said.output)
                return [
                    _package("pip", each["name"], each["version"]) for each in found
                ]
        return []

    async def _npm_list(self) -> list[models.EnvironmentPackage]:
        if self._holds("node_modules"):
            said = await self._shop.capture(["npm", "ls", "--json"], self._view)
            with suppress(ValueError, LookupError, TypeError, AttributeError):
                found = loads(said.output)["dependencies"].items()
                return [
                    _package("npm", n, e["version"]) for n, e in found if "version" in e
                ]
        return []


def _package(manager: str, name: str, version: str) -> models.EnvironmentPackage:
    return models.EnvironmentPackage(manager=manager, name=name, version=version)


def _shell(folder: Path) -> list[str]:
    """Left to the system, a missing interpreter would be reported as a missing script."""
    with (folder / blobs.SETUP).open("rb") as script:
        line = os.fsdecode(script.readline(_MAX_SHEBANG_BYTES).partition(b"\0")[0])
    named = line[2:].strip().split(maxsplit=1) if line.startswith("#!") else []
    return named or ["bash" if shutil.which("bash") else "sh"]


def _is_package(folder: Path) -> bool:
    """False for a pyproject.toml that only configures tools. pip explains a broken one."""
    with (
        suppress(ValueError, RecursionError),
        (folder / "pyproject.toml").open("rb") as file,
    ):
        tables = tomllib.loads(file.read(_MAX_MANIFEST_BYTES).decode("utf-8-sig"))
        has_script = (folder / "setup.py").exists()
        return has_script or bool(tables.keys() & {"project", "build-system"})
    return True
