"""The parts of pyproject.toml, uv.lock and poetry.lock that a build reads."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from uhpkit._environments.building.context import BuildFailed, read_manifest


class _Table(BaseModel):
    """A TOML table, whose keys have dashes where its fields have underscores."""

    model_config = ConfigDict(
        alias_generator=lambda name: name.replace("_", "-"),
        populate_by_name=True,
        defer_build=True,
    )


class ProjectTable(_Table):
    """The `project` table."""

    name: str = ""
    requires_python: str = ""
    dependencies: list[str] = []
    dynamic: list[str] = []
    scripts: dict[str, Any] = {}
    gui_scripts: dict[str, Any] = {}
    entry_points: dict[str, Any] = {}


class BuildSystem(_Table):
    """The `build-system` table."""

    build_backend: str = ""


class PackageIndex(_Table):
    """An entry of `tool.uv.index` or of `tool.poetry.source`."""

    name: str = ""
    url: str = ""
    explicit: bool = False
    priority: str = ""


class UvSource(_Table):
    """Where a package comes from, in `tool.uv.sources` or in uv.lock."""

    index: str = ""
    git: str = ""
    rev: str = ""
    tag: str = ""
    branch: str = ""
    url: str = ""
    subdirectory: str = ""
    path: str = ""
    directory: str = ""
    editable: bool | str = False
    virtual: str = ""
    marker: str = ""
    extra: str = ""
    group: str = ""


class UvWorkspace(_Table):
    """The `tool.uv.workspace` table."""

    members: list[str] = []
    exclude: list[str] = []


class Uv(_Table):
    """The `tool.uv` table."""

    package: bool | None = None
    index: list[PackageIndex] = []
    sources: dict[str, UvSource | list[UvSource]] = {}
    workspace: UvWorkspace = UvWorkspace()
    constraint_dependencies: list[str] = []


class Poetry(_Table):
    """The `tool.poetry` table."""

    name: str = ""
    package_mode: bool = True
    source: list[PackageIndex] = []
    packages: list[Any] = []
    scripts: dict[str, Any] = {}
    plugins: dict[str, Any] = {}
    build: Any = None


class ToolTable(_Table):
    """The `tool` table."""

    uv: Uv = Uv()
    poetry: Poetry | None = None
    setuptools: dict[str, Any] | None = None


class Pyproject(_Table):
    """A pyproject.toml file."""

    project: ProjectTable | None = None
    build_system: BuildSystem | None = None
    tool: ToolTable = ToolTable()


class UvPackage(_Table):
    """A package in uv.lock."""

    name: str
    version: str = ""
    source: UvSource = UvSource()
    resolution_markers: list[str] = []


class UvLock(_Table):
    """A uv.lock file."""

    package: list[UvPackage] = []


class PoetrySource(_Table):
    """Where a package in poetry.lock comes from."""

    type: str = ""
    url: str = ""
    resolved_reference: str = ""
    subdirectory: str = ""


class PoetryPackage(_Table):
    """A package in poetry.lock."""

    name: str
    version: str
    source: PoetrySource = PoetrySource()
    markers: str | dict[str, str] = ""


class PoetryLock(_Table):
    """A poetry.lock file."""

    package: list[PoetryPackage] = []


T = TypeVar("T", bound=_Table)


def load(kind: type[T], file: Path) -> T:
    """Read a TOML file, or fail the build. An absent file reads as an empty one."""
    try:
        return kind.model_validate(tomllib.loads(read_manifest(file)))
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, fault["loc"]))[:200]
        raise BuildFailed(f"{file.name} is wrong at {key}: {fault['msg']}.") from None
    except (ValueError, RecursionError) as error:
        raise BuildFailed(f"{file.name} is not valid TOML: {error}.") from None
