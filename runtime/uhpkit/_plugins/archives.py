"""Reads a zip, a tar or a UHP `files` document into memory. Nothing is unpacked to disk."""

import json
import posixpath
import stat
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from uhpkit._plugins.model import PluginError
from uhpkit._plugins.trees import Link, Memory, Node, Program
from uhpkit._util import archives, bundles

MAX_MEMBERS = 20_000
MAX_UNPACKED_BYTES = 64 * 1024 * 1024
_MAX_NESTING = 64
_DAMAGE = (*archives.DAMAGE, OSError, ValueError, RuntimeError, bundles.BundleError)


class _Budget:
    def __init__(self) -> None:
        self._members = self._bytes = 0

    def spend(self, size: int) -> None:
        self._members += 1
        self._bytes += max(size, 0)
        if self._members > MAX_MEMBERS:
            raise ValueError(f"it has more than the limit of {MAX_MEMBERS} members")
        if self._bytes > MAX_UNPACKED_BYTES:
            raise ValueError(
                f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES} bytes"
            )


def read(file: Path) -> Memory:
    members: dict[str, Node] = {}
    try:
        for name, member in _members(file):
            path = posixpath.normpath(name.replace("\\", "/"))
            if path.count("/") > _MAX_NESTING:
                raise ValueError(
                    f"it nests deeper than the limit of {_MAX_NESTING} folders"
                )
            if path != ".":
                if bundles.check_path(path) in members and member != {}:
                    raise ValueError(f"{path!r} is in it twice")
                members[path] = member
        return Memory.of(members)
    except _DAMAGE as error:
        raise PluginError(f"{file} cannot be read: {error}") from None


def _members(file: Path) -> Iterator[tuple[str, Node]]:
    if file.suffix.lower() == ".json":
        yield from _wire(file)
        return
    with file.open("rb") as opened:
        if archive := archives.open_tar(opened):
            yield from _tar(archive)
        elif zipfile.is_zipfile(opened):
            yield from _zip(opened)
        else:
            raise ValueError(
                "it is no folder, whole zip or tar archive, or .json list of files"
            )


def _content(data: bytes, mode: int) -> bytes:
    return Program(data) if mode & stat.S_IXUSR else data


def _zip(file: BinaryIO) -> Iterator[tuple[str, Node]]:
    with archives.open_zip(file) as archive:
        budget = _Budget()
        for info in archive.infolist():
            budget.spend(info.file_size)
            archives.check_method(info)
        for info in archive.infolist():
            mode = info.external_attr >> 16
            if info.filename.endswith(("/", "\\")):
                yield info.filename, {}
                continue
            with archive.open(info) as member:
                data = member.read(info.file_size + 1)
            yield info.filename, (
                Link(data.decode()) if stat.S_ISLNK(mode) else _content(data, mode)
            )


def _tar(archive: tarfile.TarFile) -> Iterator[tuple[str, Node]]:
    budget = _Budget()
    seen: dict[str, Node] = {}
    with archive:
        for info in archive:
            budget.spend(info.size)
            member: Node = {} if info.isdir() else None
            if info.issym():
                member = Link(info.linkname)
            elif info.islnk():
                member = seen.get(info.linkname, Link("/"))
            elif info.isfile() and (source := archive.extractfile(info)):
                member = seen[info.name] = _content(source.read(), info.mode)
            yield info.name, member


def _wire(file: Path) -> Iterator[tuple[str, Node]]:
    budget = _Budget()
    budget.spend(file.stat().st_size)
    document = json.loads(file.read_bytes())
    entries = document.get("files") if isinstance(document, dict) else document
    if not isinstance(entries, list) or not all(map(_is_entry, entries)):
        raise ValueError(
            'it is not of the form {"files": [{"path": ..., "content": ...}]}'
        )
    for _ in entries[1:]:
        budget.spend(0)
    yield from bundles.decode(entries).items()


def _is_entry(entry: object) -> bool:
    return (
        isinstance(entry, dict)
        and isinstance(entry.get("path"), str)
        and all(
            isinstance(entry.get(key, ""), str) for key in ("content", "content_b64")
        )
    )
