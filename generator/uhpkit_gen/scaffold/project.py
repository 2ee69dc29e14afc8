"""Renders a new server project, and writes it into a folder that holds no work."""

import re
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

import jinja2

from uhpkit_gen.errors import SpecError
from uhpkit_gen.scaffold.install_source import (
    InstallSource,
    parse_source,
    recorded_source,
)
from uhpkit_gen.scaffold.package_name import choose_package_name

HARNESSES = ("python", "command", "acp")
Variant: TypeAlias = Literal["python", "command", "acp", "bare"]
"""A project's kind of harness, or `bare` for a generated package with no runtime."""

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("uhpkit_templates", "scaffold"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_ALLOWED_IN_FOLDER = {".git", ".venv", ".DS_Store"}


@dataclass(frozen=True)
class NewProject:
    """What was chosen for a project that has been written."""

    package: str
    uhpkit_source: InstallSource


def create_project(
    folder: Path, variant: Variant, version: str | None, uhpkit_source: str | None
) -> NewProject:
    """Write a project into a new or empty folder.

    A bare project serves only `version`, if one is given. The project installs uhpkit
    from `uhpkit_source`, or else from where this uhpkit came.
    """
    _check_empty(folder)
    source = recorded_source() if uhpkit_source is None else parse_source(uhpkit_source)
    project = NewProject(choose_package_name(folder.name), source)
    _write(_render(project, variant, version), folder)
    return project


def _check_empty(folder: Path) -> None:
    present = {each.name for each in folder.iterdir()} if folder.exists() else set()
    unexpected = present - _ALLOWED_IN_FOLDER
    if unexpected:
        message = f"already holds {min(unexpected)}; name a new or empty folder"
        raise SpecError(folder, None, message)


def _render(
    project: NewProject, variant: Variant, version: str | None
) -> dict[str, str]:
    package = project.package
    api_folder = f"src/{package}/api"
    version_option = f" --protocol-version {version}" if version else ""
    context = {
        "variant": variant,
        "package": package,
        "project": package.replace("_", "-"),
        "uhpkit_source": project.uhpkit_source,
        "runs_programs": variant in ("command", "acp"),
        "regenerate": f"uhpkit generate{version_option} --out {api_folder}",
    }
    groups = {"common", "bare"} if variant == "bare" else {"common", "hosted", variant}
    files = {
        _destination(name, package): _TEMPLATES.get_template(name).render(context)
        for name in _TEMPLATES.list_templates(extensions=["jinja"])
        if name.partition("/")[0] in groups
    }
    if variant == "bare":
        # The other variants start a second sooner without the code generator.
        from uhpkit_gen import pipeline

        api = pipeline.generate(Path(api_folder), [] if version is None else [version])
        for name, text in api.files.items():
            files[f"{api_folder}/{name}"] = text
    return files


def _destination(template: str, package: str) -> str:
    path = template.partition("/")[2].removesuffix(".jinja")
    # Under their real names, dot files would act on this repository and on its build.
    return re.sub(r"^dot-", ".", path).replace("src/package/", f"src/{package}/")


def _write(files: Mapping[str, str], folder: Path) -> None:
    """Create every file, or else leave nothing behind. None is ever replaced."""
    with ExitStack() as undo:
        for name, text in files.items():
            path = folder / name
            for parent in reversed(path.parents):
                if not parent.exists():
                    parent.mkdir()
                    undo.callback(parent.rmdir)
            with path.open("x", encoding="utf-8", newline="\n") as file:
                undo.callback(path.unlink)
                file.write(text)
        undo.pop_all()
