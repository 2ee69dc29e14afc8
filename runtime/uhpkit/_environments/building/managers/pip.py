"""The stage of a build that installs Python packages into `.venv`."""

from collections.abc import Sequence
from contextlib import suppress

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from uhpkit._environments.building.context import BuildContext, BuildFailed
from uhpkit._environments.building.managers.python_project import (
    Dependency,
    PythonProject,
)
from uhpkit._environments.sandbox.toolchain import PythonInterpreter
from uhpkit._sandbox.spec import SandboxSpec
from uhpkit._util.json import loads

_CONSTRAINTS = "constraints.txt"
# Poetry has its own syntax for dependencies, so its own library translates them.
_POETRY_DEPENDENCIES = """
import json, pathlib, platform, sys
sys.path.insert(0, sys.argv[1])
from poetry.core.constraints.version import Version
from poetry.core.factory import Factory

package = Factory().create_poetry(pathlib.Path.cwd()).package
have = platform.python_version()
if not package.python_constraint.allows(Version.parse(have)):
    sys.exit(f"error: the project needs Python {package.python_versions}, not {have}")
listed = []
if package.has_dependency_group("main"):
    listed = package.dependency_group("main").dependencies_for_locking
needed = [each for each in listed if not (each.is_optional() or each.in_extras)]
print(json.dumps([[each.to_pep_508(), each.source_name or ""] for each in needed]))
"""
# The root comes first on PYTHONPATH, so a package there hides its installed copy, and
# with it the extension modules and other files that its build made.
_LINK_BUILT_FILES = """
import importlib.metadata, json, os, pathlib

root = pathlib.Path.cwd()
for installed in importlib.metadata.distributions():
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    for file in installed.files if origin.get("url") == root.as_uri() else ():
        is_hidden = (root / file.parts[0] / "__init__.py").is_file()
        if is_hidden and file.suffix != ".pyc" and not os.path.lexists(file):
            (root / file).parent.mkdir(parents=True, exist_ok=True)
            (root / file).symlink_to(file.locate())
"""


def prepare(steps: BuildContext, layout: PythonProject) -> None:
    """Write the constraints that hold pip to the project's pins."""
    pins = layout.pins
    if layout.declared_by == "backend":
        # pip refuses two URLs for one package, and the backend will give its own.
        direct = {e.name for e in layout.dependencies if e.parsed and e.parsed.url}
        pins = [pin for pin in pins if pin.name not in direct]
    lines = [*map(str, pins), *layout.constraints]
    (steps.shop.home / _CONSTRAINTS).write_text("\n".join(lines), encoding="utf-8")


def choose_python(
    steps: BuildContext, version: str | None, layout: PythonProject | None
) -> PythonInterpreter:
    """The one that is asked for, or else the first that the project accepts."""
    pythons = steps.tools.pythons
    if version and version not in pythons:
        raise BuildFailed(f"This server no longer has Python {version}.")
    candidates = [pythons[version]] if version else list(pythons.values())
    wanted = layout.requires_python if layout else ""
    try:
        accepted = SpecifierSet(wanted)
    except InvalidSpecifier:
        return candidates[0]  # As pip does.
    for python in candidates:
        if python.version in accepted:
            return python
    offered = ", ".join(each.version for each in candidates)
    holder = "the environment asks for" if version else "this server has"
    raise BuildFailed(f"The project needs Python {wanted}, and {holder} {offered}.")


class Pip:
    def __init__(self, steps: BuildContext, view: SandboxSpec) -> None:
        self._steps, self._view = steps, view
        self._python = [str(steps.mount / ".venv/bin/python"), "-I"]

    async def install(self, *words: str, view: SandboxSpec | None = None) -> None:
        self._steps.announce("pip", "install", *words)
        command = [*self._python, "-m", "pip", "install", *words]
        await self._steps.run("pip install", command, view or self._view)

    async def install_project(self, layout: PythonProject) -> None:
        dependencies = layout.dependencies
        if layout.declared_by == "poetry":
            dependencies = await self._poetry_dependencies()
        options = []
        if layout.pins or layout.constraints:
            options.append(f"--constraint={self._steps.shop.home / _CONSTRAINTS}")
        await self._install_from_own_indexes(layout, dependencies, options)
        for index in layout.indexes:
            if index.url and not (index.explicit or index.priority == "explicit"):
                options.append(f"--extra-index-url={index.url}")
        if layout.declared_by == "backend":
            await self.install(*options, ".")
        else:
            located = {pin.name for pin in layout.pins if pin.url}
            wanted = [_without_url(each, located) for each in dependencies]
            if wanted:
                await self.install(*options, "--", *dict.fromkeys(wanted))
            await self._install_itself(layout)
        command = [*self._python, "-c", _LINK_BUILT_FILES]
        await self._steps.run("linking", command, self._view)

    async def _install_itself(self, layout: PythonProject) -> None:
        if layout.install == "never":
            return
        try:
            await self.install("--no-deps", ".")
        except BuildFailed:
            if layout.install == "always":
                raise
            self._steps.journal.say(
                "The project is an application, so it need not install as a package."
                " Its dependencies are installed, and its root is on PYTHONPATH."
            )

    async def _install_from_own_indexes(
        self,
        layout: PythonProject,
        dependencies: Sequence[Dependency],
        options: Sequence[str],
    ) -> None:
        """These go first and alone, or pip might take a namesake from another index."""
        alone = self._view.extended(
            [], {"PIP_EXTRA_INDEX_URL": "", "PIP_FIND_LINKS": ""}
        )
        for index in layout.indexes:
            tied = [e.requirement for e in dependencies if e.source == index.name]
            if tied and index.name and index.url:
                words = (*options, "--no-deps", f"--index-url={index.url}", "--", *tied)
                await self.install(*words, view=alone)

    async def _poetry_dependencies(self) -> list[Dependency]:
        library = self._steps.shop.home / "poetry-core"
        await self.install("--quiet", f"--target={library}", "poetry-core>=2,<3")
        command = [*self._python, "-c", _POETRY_DEPENDENCIES, str(library)]
        said = await self._steps.shop.capture(command, self._view)
        if not said.status:
            with suppress(ValueError, TypeError):
                return [Dependency(str(r), str(i)) for r, i in loads(said.output)]
        self._steps.journal.say(said.complaints)
        raise self._steps.failure("Poetry", said.status, said.complaints)


def _without_url(dependency: Dependency, located: set[str]) -> str:
    """A pin has the exact commit, and pip refuses two URLs for one package."""
    requirement = dependency.parsed
    if not (requirement and dependency.name in located):
        return dependency.requirement
    requirement.url = None
    return str(requirement)
