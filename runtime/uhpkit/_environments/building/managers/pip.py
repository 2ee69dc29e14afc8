"""The stage of a build that installs Python packages into `.venv`."""

import os
from contextlib import suppress
from dataclasses import replace

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from uhpkit._environments.building.context import BuildContext, BuildFailed
from uhpkit._environments.building.managers import apt
from uhpkit._environments.building.managers.python_project import (
    Dependency,
    PythonProject,
)
from uhpkit._environments.config import EnvironmentConfig
from uhpkit._environments.sandbox.toolchain import PythonInterpreter
from uhpkit._util.json import loads
from uhpkit_api import models

REQUIREMENTS = "requirements.txt"

_CONSTRAINTS = "constraints.txt"
_HIDDEN_APT = ".uhpkit-apt"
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


def write_constraints(context: BuildContext, project: PythonProject) -> None:
    """Write the constraints that hold pip to the project's pins."""
    pins = project.pins
    if project.declared_by == "backend":
        # pip refuses two URLs for one package, and the backend will give its own.
        direct = {e.name for e in project.dependencies if e.parsed and e.parsed.url}
        pins = [pin for pin in pins if pin.name not in direct]
    lines = [*map(str, pins), *project.constraints]
    (context.sandbox.home / _CONSTRAINTS).write_text("\n".join(lines), encoding="utf-8")


async def install(
    context: BuildContext,
    config: EnvironmentConfig,
    files: set[str],
    project: PythonProject | None,
    *,
    has_apt: bool,
) -> None:
    """Install what the `files` at the root ask for, and then the declared packages."""
    specs = config.packages.get("pip")
    if not (REQUIREMENTS in files or project or specs or config.python):
        return
    context.begin_stage("python packages", "pip")
    python = _choose_python(context.tools.pythons, config.python, project)
    # The project's modules must not stand in for those that pip imports.
    leading = {**context.spec.leading, "PYTHONPATH": ()}
    isolated = replace(context, spec=replace(context.spec, leading=leading))
    await isolated.run("venv", [python.program, "-I", "-m", "venv", ".venv"])
    if has_apt:
        # setuptools would take that folder for one of the project's own packages.
        await context.run("mv", ["mv", "-T", apt.FOLDER, _HIDDEN_APT])
        isolated = _with_hidden_apt(isolated)
    if REQUIREMENTS in files:
        await _pip_install(isolated, "--requirement", REQUIREMENTS)
    if project:
        await _install_project(isolated, project)
    if specs:  # Last, so that their pins are the ones that hold.
        await _pip_install(isolated, "--", *specs)
    if has_apt:
        await context.run("mv", ["mv", "-T", _HIDDEN_APT, apt.FOLDER])


async def installed(context: BuildContext) -> list[models.EnvironmentPackage]:
    """List the packages in `.venv`."""
    if os.path.lexists(context.folder / ".venv"):
        command = _python(context, "-m", "pip", "list", "--format=json")
        output = await context.capture(command)
        with suppress(ValueError, LookupError, TypeError):
            return [
                models.EnvironmentPackage(
                    manager="pip", name=each["name"], version=each["version"]
                )
                for each in loads(output.stdout)
            ]
    return []


def _choose_python(
    pythons: dict[str, PythonInterpreter], version: str, project: PythonProject | None
) -> PythonInterpreter:
    """Return the Python that is asked for, or else the first that the project accepts."""
    if version and version not in pythons:
        raise BuildFailed(f"This server no longer has Python {version}.")
    candidates = [pythons[version]] if version else list(pythons.values())
    wanted = project.requires_python if project else ""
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


def _with_hidden_apt(context: BuildContext) -> BuildContext:
    """Return a context whose search paths follow apt's folder to its hidden name."""
    before = f"{context.mount / apt.FOLDER}/"
    after = f"{context.mount / _HIDDEN_APT}/"
    leading = {
        name: [each.replace(before, after, 1) for each in folders]
        for name, folders in context.spec.leading.items()
    }
    return replace(context, spec=replace(context.spec, leading=leading))


def _python(context: BuildContext, *words: str) -> list[str]:
    return [str(context.mount / ".venv/bin/python"), "-I", *words]


async def _pip_install(context: BuildContext, *words: str) -> None:
    context.log_command("pip", "install", *words)
    await context.run("pip install", _python(context, "-m", "pip", "install", *words))


async def _install_project(context: BuildContext, project: PythonProject) -> None:
    dependencies = project.dependencies
    if project.declared_by == "poetry":
        dependencies = await _poetry_dependencies(context)
    options = []
    if project.pins or project.constraints:
        options.append(f"--constraint={context.sandbox.home / _CONSTRAINTS}")
    await _install_from_own_indexes(context, project, dependencies, options)
    for index in project.indexes:
        if index.url and not (index.explicit or index.priority == "explicit"):
            options.append(f"--extra-index-url={index.url}")
    if project.declared_by == "backend":
        await _pip_install(context, *options, ".")
    else:
        located = {pin.name for pin in project.pins if pin.url}
        wanted = [_without_url(each, located) for each in dependencies]
        if wanted:
            await _pip_install(context, *options, "--", *dict.fromkeys(wanted))
        await _install_as_package(context, project)
    await context.run("linking", _python(context, "-c", _LINK_BUILT_FILES))


async def _install_as_package(context: BuildContext, project: PythonProject) -> None:
    if project.install == "never":
        return
    try:
        await _pip_install(context, "--no-deps", ".")
    except BuildFailed:
        if project.install == "always":
            raise
        context.log.write_line(
            "The project is an application, so it need not install as a package."
            " Its dependencies are installed, and its root is on PYTHONPATH."
        )


async def _install_from_own_indexes(
    context: BuildContext,
    project: PythonProject,
    dependencies: list[Dependency],
    options: list[str],
) -> None:
    """Install the packages that are tied to an index.

    They go first and alone, or pip might take a namesake from another index.
    """
    no_others = {"PIP_EXTRA_INDEX_URL": "", "PIP_FIND_LINKS": ""}
    alone = replace(context, spec=context.spec.extended([], no_others))
    for index in project.indexes:
        tied = [each.requirement for each in dependencies if each.source == index.name]
        if tied and index.name and index.url:
            source = f"--index-url={index.url}"
            await _pip_install(alone, *options, "--no-deps", source, "--", *tied)


async def _poetry_dependencies(context: BuildContext) -> list[Dependency]:
    library = str(context.sandbox.home / "poetry-core")
    await _pip_install(context, "--quiet", f"--target={library}", "poetry-core>=2,<3")
    output = await context.capture(
        _python(context, "-c", _POETRY_DEPENDENCIES, library)
    )
    if not output.status:
        with suppress(ValueError, TypeError):
            listed = loads(output.stdout)
            return [Dependency(str(text), str(source)) for text, source in listed]
    context.log.write_line(output.stderr)
    raise context.failure("Poetry", output.status, output.stderr)


def _without_url(dependency: Dependency, located: set[str]) -> str:
    """Drop a requirement's URL if a pin has one, as pip refuses two for a package."""
    requirement = dependency.parsed
    if not (requirement and dependency.name in located):
        return dependency.requirement
    requirement.url = None
    return str(requirement)
