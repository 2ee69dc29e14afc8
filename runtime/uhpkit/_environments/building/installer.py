"""The stages of a build, in their order (ENV-7)."""

import os
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from uhpkit._environments.building.context import BuildContext, BuildFailed
from uhpkit._environments.building.managers import apt, npm, pip, python_project
from uhpkit._environments.sandbox import registries
from uhpkit._environments.source import blobs
from uhpkit._sandbox.spec import SandboxSpec
from uhpkit._util import threads
from uhpkit._util.json import loads
from uhpkit_api import models

_MAX_SHEBANG_BYTES = 256
_APT, _HIDDEN_APT = "apt", ".uhpkit-apt"
_UNREAD_REQUIREMENTS = (
    *("Pipfile", "environment.yml", "environment.yaml"),
    *("requirements.in", "requirements/*.txt"),
)
_UNREAD_LOCKS = {"pdm.lock", "pnpm-lock.yaml", "bun.lock", "bun.lockb"}


class Installer:
    def __init__(
        self, steps: BuildContext, apt_access: registries.RegistryAccess
    ) -> None:
        self._steps, self._apt_access = steps, apt_access
        self._files: set[str] = set()
        self._layout: python_project.PythonProject | None = None
        self._shell: list[str] = []

    async def install(
        self, config: models.EnvironmentCreate
    ) -> list[models.EnvironmentPackage]:
        steps, declared = self._steps, config.packages or models.PackageSpecs()
        await threads.run_to_completion(lambda: self._read_project(declared))
        for name in sorted(self._files & _UNREAD_LOCKS):
            steps.journal.say(
                f"{name} is not read, so other versions may be installed."
            )
        # First, as the others may need its libraries, and only it sees apt's secrets.
        found = await self._system_packages(declared.apt) if declared.apt else []
        version = config.runtime.python if config.runtime else None
        await self._python_packages(declared.pip or [], version, has_apt=bool(found))
        await npm.install(steps, self._files, declared.npm or [])
        if self._shell:
            steps.journal.begin(blobs.SETUP)
            await steps.run(blobs.SETUP, [*self._shell, str(steps.mount / blobs.SETUP)])
        steps.journal.begin("finishing")
        return [*await self._pip_list(), *await self._npm_list(), *found]

    def _read_project(self, declared: models.PackageSpecs) -> None:
        """Before any of its code runs, as nothing in its folder can be trusted after."""
        folder = self._steps.folder
        self._files = {each.name for each in folder.iterdir() if each.is_file()}
        self._layout = python_project.prepare(folder, self._steps.mount)
        self._shell = _shell(folder) if blobs.SETUP in self._files else []
        if self._layout:
            pip.prepare(self._steps, self._layout)
        npm.prepare(self._steps)
        has_requirements = self._layout or "requirements.txt" in self._files
        if not (has_requirements or declared.pip or self._shell):
            _refuse_unread_requirements(folder)

    async def _system_packages(
        self, specs: list[str]
    ) -> list[models.EnvironmentPackage]:
        steps = self._steps
        steps.begin("system packages", "apt")
        home, target = steps.shop.home, steps.mount / _APT
        view = replace(steps.shop.view(self._apt_access), writable=steps.writable)
        await steps.run("apt-get update", apt.command("apt-get", home, "update"), view)
        await steps.run("apt-get install", apt.download(home, specs), view)
        said = await steps.shop.capture(apt.unpack(home, target), view)
        steps.journal.say(said.output + said.complaints)
        if said.status:
            raise BuildFailed("The system packages could not be unpacked; see the log.")
        scripts = (await steps.shop.capture(apt.scripts(home), view)).output
        await steps.run("linking", apt.link(target, scripts), view)
        await steps.run("rm", apt.clean(home), view)
        rows = (line.partition("\t") for line in said.output.splitlines())
        return [_package("apt", name, version) for name, _, version in rows]

    async def _python_packages(
        self, specs: list[str], version: str | None, *, has_apt: bool
    ) -> None:
        steps, has_requirements = self._steps, "requirements.txt" in self._files
        if not (has_requirements or self._layout or specs or version):
            return
        steps.begin("python packages", "pip")
        python = pip.choose_python(steps, version, self._layout)
        # The project's modules must not stand in for those that pip imports.
        view = replace(steps.view, leading={**steps.view.leading, "PYTHONPATH": ()})
        await steps.run("venv", [python.program, "-I", "-m", "venv", ".venv"], view)
        if has_apt:
            # setuptools would take that folder for one of the project's own packages.
            view = await self._move(_APT, _HIDDEN_APT, view)
        installer = pip.Pip(steps, view)
        if has_requirements:
            await installer.install("--requirement", "requirements.txt")
        if self._layout:
            await installer.install_project(self._layout)
        if specs:  # Last, so that their pins are the ones that hold.
            await installer.install("--", *specs)
        if has_apt:
            await self._move(_HIDDEN_APT, _APT, view)

    async def _move(self, old: str, new: str, view: SandboxSpec) -> SandboxSpec:
        """Renames a folder of the version, and gives a view whose paths follow it."""
        await self._steps.run("mv", ["mv", "-T", old, new])
        before, after = (f"{self._steps.mount / each}/" for each in (old, new))
        leading = {
            name: [each.replace(before, after, 1) for each in folders]
            for name, folders in view.leading.items()
        }
        return replace(view, leading=leading)

    def _holds(self, name: str) -> bool:
        return os.path.lexists(self._steps.folder / name)

    async def _pip_list(self) -> list[models.EnvironmentPackage]:
        if self._holds(".venv"):
            python = str(self._steps.mount / ".venv/bin/python")
            command = [python, "-I", "-m", "pip", "list", "--format=json"]
            said = await self._steps.shop.capture(command, self._steps.view)
            with suppress(ValueError, LookupError, TypeError):
                found = loads(said.output)
                return [
                    _package("pip", each["name"], each["version"]) for each in found
                ]
        return []

    async def _npm_list(self) -> list[models.EnvironmentPackage]:
        if self._holds("node_modules"):
            command = ["npm", "ls", "--json"]
            said = await self._steps.shop.capture(command, self._steps.view)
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


def _refuse_unread_requirements(folder: Path) -> None:
    """Otherwise the build would be ready with none of the project's packages."""
    for pattern in _UNREAD_REQUIREMENTS:
        for file in sorted(folder.glob(pattern)):
            raise BuildFailed(
                f"The project lists its packages in {file.relative_to(folder)}, which a"
                " build does not read. Add a requirements.txt or a setup.sh, or declare"
                " pip packages."
            )
