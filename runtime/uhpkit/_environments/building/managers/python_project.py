"""Works out what a Python project needs installed, from the files at its root."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from uhpkit._environments.building.context import BuildFailed, read_manifest
from uhpkit._environments.building.managers import manifests, pins
from uhpkit._environments.building.managers.manifests import (
    PackageIndex,
    Poetry,
    ProjectTable,
    Pyproject,
)
from uhpkit._environments.building.managers.pins import Pin

DeclaredBy = Literal["backend", "pyproject", "poetry"]
InstallPolicy = Literal["always", "if possible", "never"]

_POETRY_BACKEND = """
[build-system]
requires = ["poetry-core"]
build-backend = "poetry.core.masonry.api"
"""
_SETUPTOOLS_SCRIPT = re.compile(r"\b(setuptools|distutils|skbuild)\b")
_SETUPTOOLS_SETTINGS = re.compile(r"(?m)^(\[options\]|\[metadata\][^\[]*^name\s*[=:])")


class Dependency(NamedTuple):
    """A package that a project needs."""

    requirement: str
    source: str = ""
    """The name of the only index that it may come from, if any."""

    @property
    def parsed(self) -> Requirement | None:
        try:
            return Requirement(self.requirement)
        except InvalidRequirement:  # pip explains it, or the backend fills it in.
            return None

    @property
    def name(self) -> str:
        parsed = self.parsed
        return canonicalize_name(parsed.name) if parsed else ""


@dataclass(frozen=True, kw_only=True)
class PythonProject:
    """How a Python project is to be installed."""

    declared_by: DeclaredBy
    """Who knows the dependencies. If it is the backend, `dependencies` may lack some."""
    install: InstallPolicy
    """Whether the project itself is installed, beside being on `PYTHONPATH`."""
    requires_python: str
    dependencies: list[Dependency]
    pins: list[Pin]
    constraints: list[str]
    indexes: list[PackageIndex]


def prepare(folder: Path, mount: Path) -> PythonProject | None:
    """Read the project, and add to the version's copy what pip would miss.

    There is no project if the files only configure tools.
    """
    file = folder / "pyproject.toml"
    pyproject = manifests.load(Pyproject, file)
    tool = pyproject.tool
    has_setup = _has_setup(folder)
    uses_poetry = _uses_poetry(pyproject, has_setup)
    members = [
        Dependency(m.name) for m in pins.workspace_members(tool.uv, folder, mount)
    ]
    is_project = pyproject.project or pyproject.build_system or has_setup or uses_poetry
    if not (is_project or members):
        return None
    if file.is_dir():
        raise BuildFailed("pyproject.toml is a folder.")
    if uses_poetry and not pyproject.build_system:
        file.write_text(read_manifest(file) + _POETRY_BACKEND, encoding="utf-8")
    elif not (folder / "setup.py").is_file():
        file.touch()  # pip does not take a setup.cfg alone.

    project = pyproject.project or ProjectTable()
    install = _install_policy(pyproject, folder, has_setup) if is_project else "never"
    declared_by: DeclaredBy = "pyproject"
    if uses_poetry:
        declared_by = "poetry"
    elif install == "always" or "dependencies" in project.dynamic:
        declared_by = "backend"
    pinned = (
        pins.of_poetry(folder, mount)
        if uses_poetry
        else pins.of_uv(tool.uv, folder, mount)
    )
    return PythonProject(
        declared_by=declared_by,
        install=install,
        requires_python=project.requires_python,
        dependencies=_dependencies(project, tool.uv) if is_project else members,
        pins=list(pinned),
        constraints=tool.uv.constraint_dependencies,
        indexes=(tool.poetry or Poetry()).source if uses_poetry else tool.uv.index,
    )


def _has_setup(folder: Path) -> bool:
    """Whether setup.py or setup.cfg describes a package, as either may serve other ends."""
    return bool(
        _SETUPTOOLS_SCRIPT.search(read_manifest(folder / "setup.py"))
        or _SETUPTOOLS_SETTINGS.search(read_manifest(folder / "setup.cfg"))
    )


def _uses_poetry(pyproject: Pyproject, has_setup: bool) -> bool:
    poetry = pyproject.tool.poetry
    if poetry and not poetry.package_mode:
        return True
    if pyproject.build_system:
        return pyproject.build_system.build_backend.startswith("poetry")
    return poetry is not None and not has_setup


def _install_policy(
    pyproject: Pyproject, folder: Path, has_setup: bool
) -> InstallPolicy:
    tool = pyproject.tool
    project = pyproject.project or ProjectTable()
    poetry = tool.poetry or Poetry()
    if tool.uv.package is False or not poetry.package_mode:
        return "never"
    # Poetry writes a build system for applications too.
    has_backend = pyproject.build_system and not _uses_poetry(pyproject, has_setup)
    module = canonicalize_name(project.name or poetry.name).replace("-", "_")
    has_source_layout = any(each.stem == module for each in folder.glob("src/*"))
    is_configured = has_backend or has_setup or tool.setuptools or tool.uv.package
    has_entry_points = project.scripts or project.gui_scripts or project.entry_points
    is_poetry_package = (
        poetry.scripts or poetry.plugins or poetry.packages or poetry.build
    )
    if has_source_layout or is_configured or has_entry_points or is_poetry_package:
        return "always"
    return "if possible"


def _dependencies(project: ProjectTable, uv: manifests.Uv) -> list[Dependency]:
    """Return the dependencies of `[project]`, and again each that uv ties to an index."""
    listed = [Dependency(each) for each in project.dependencies]
    by_name: dict[str, list[Requirement]] = {}
    for parsed in filter(None, (each.parsed for each in listed)):
        by_name.setdefault(canonicalize_name(parsed.name), []).append(parsed)
    for name, source in pins.uv_sources(uv):
        if not source.index:
            continue
        for wanted in by_name.get(name, []):
            markers = [f"({each})" for each in (wanted.marker, source.marker) if each]
            condition = f" ; {' and '.join(markers)}" if markers else ""
            requirement = f"{name}{wanted.specifier}{condition}"
            listed.append(Dependency(requirement, source.index))
    return listed
