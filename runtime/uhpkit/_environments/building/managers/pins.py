"""Turns a project's lock file, or else its uv sources, into constraints for pip.

A lock file only pins: pyproject.toml says what is installed. So a lock that is out of date
leaves nothing out, and packages come from the operator's registries, whichever it names.
"""

import os
from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl

from packaging.utils import canonicalize_name

from uhpkit._environments.building.managers import manifests
from uhpkit._environments.building.managers.manifests import PoetryPackage, Uv, UvSource


class Pin(NamedTuple):
    """The one version or URL from which a package may be installed."""

    name: str
    version: str = ""
    url: str = ""
    marker: str = ""

    def __str__(self) -> str:
        wanted = f" @ {self.url}" if self.url else f"=={self.version}"
        return self.name + wanted + (f" ; {self.marker}" if self.marker else "")


def of_uv(uv: Uv, folder: Path, mount: Path) -> Iterator[Pin]:
    """Return the pins of uv.lock, and of uv's sources and members that it lacks."""
    pins = [
        Pin(
            canonicalize_name(each.name),
            each.version,
            _uv_url(each.source, mount),
            " or ".join(f"({marker})" for marker in each.resolution_markers),
        )
        for each in manifests.load(manifests.UvLock, folder / "uv.lock").package
    ]
    unlocked = [
        Pin(name, url=_uv_url(source, mount), marker=source.marker)
        for name, source in uv_sources(uv)
    ]
    locked = {pin.name for pin in pins}
    for pin in (*unlocked, *workspace_members(uv, folder, mount)):
        if pin.name not in locked:
            pins.append(pin)
    return (p for p in pins if (p.version or p.url) and p.url != mount.as_uri())


def uv_sources(uv: Uv) -> Iterator[tuple[str, UvSource]]:
    """Yield, by package, the sources that hold with no extra and no dependency group."""
    for name, listed in uv.sources.items():
        for source in listed if isinstance(listed, list) else [listed]:
            if not (source.extra or source.group):
                yield canonicalize_name(name), source


def workspace_members(uv: Uv, folder: Path, mount: Path) -> Iterator[Pin]:
    """Yield a pin to the folder of each member of a uv workspace."""

    def is_among(member: Path, patterns: list[str]) -> bool:
        return any(
            len(pattern.parts) == len(member.parts)
            and all(map(fnmatchcase, member.parts, pattern.parts))
            for pattern in map(Path, patterns)
        )

    if not uv.workspace.members:
        return
    # The patterns are not given to `glob`, as they could lead out of the folder.
    for file in sorted(folder.glob("*/**/pyproject.toml")):
        member = file.parent.relative_to(folder)
        is_listed = is_among(member, uv.workspace.members)
        if is_listed and not is_among(member, uv.workspace.exclude):
            project = manifests.load(manifests.Pyproject, file).project
            if project:
                name = canonicalize_name(project.name)
                yield Pin(name, url=(mount / member).as_uri())


def _uv_url(source: UvSource, mount: Path) -> str:
    if source.git:
        # In a lock file, it is URL?subdirectory=FOLDER&tag=TAG#COMMIT.
        address, _, commit = source.git.removeprefix("git+").partition("#")
        address, _, query = address.partition("?")
        ref = commit or source.rev or source.tag or source.branch
        subdirectory = dict(parse_qsl(query)).get("subdirectory", source.subdirectory)
        return _git_url(address, ref, subdirectory)
    if source.url:
        return source.url + _fragment(source.subdirectory)
    editable = source.editable if isinstance(source.editable, str) else ""
    path = source.path or source.directory or editable or source.virtual
    return _file_url(mount, path) if path else ""


def of_poetry(folder: Path, mount: Path) -> Iterator[Pin]:
    """Yield the pins of poetry.lock."""
    packages = manifests.load(manifests.PoetryLock, folder / "poetry.lock").package
    versions = Counter(each.name for each in packages)
    for each in packages:
        pin = Pin(canonicalize_name(each.name), each.version, _poetry_url(each, mount))
        markers = each.markers
        marker = markers if isinstance(markers, str) else markers.get("main")
        if versions[each.name] == 1:
            yield pin
        elif marker:  # Before Poetry 2, a lock does not say which version holds where.
            yield pin._replace(marker=marker)


def _poetry_url(package: PoetryPackage, mount: Path) -> str:
    source = package.source
    match source.type:
        case "git":
            return _git_url(source.url, source.resolved_reference, source.subdirectory)
        case "url":
            return source.url + _fragment(source.subdirectory)
        case "directory" | "file":
            return _file_url(mount, source.url)
    return ""


def _git_url(address: str, ref: str, subdirectory: str) -> str:
    if "://" not in address:  # git@host:path
        address = f"ssh://{address.replace(':', '/', 1)}"
    return f"git+{address}" + (f"@{ref}" if ref else "") + _fragment(subdirectory)


def _fragment(subdirectory: str) -> str:
    return f"#subdirectory={subdirectory}" if subdirectory else ""


def _file_url(mount: Path, path: str) -> str:
    return Path(os.path.normpath(mount / path)).as_uri()
