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
from uhpkit._plugins.trees import ExecutableContent, LinkTarget, MemoryTree, TreeNode
from uhpkit._util import archives, bundles

MAX_MEMBERS = 20_000
MAX_UNPACKED_BYTES = 64 * 1024 * 1024
_MAX_NESTING = 64
_DAMAGE = (*archives.DAMAGE_ERRORS, bundles.BundleError)


def _check_limits(members: int, size: int) -> None:
    if members > MAX_MEMBERS:
        raise ValueError(f"it has more than the limit of {MAX_MEMBERS} members")
    if size > MAX_UNPACKED_BYTES:
        raise ValueError(
            f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES} bytes"
        )


def read(file: Path) -> MemoryTree:
    """Read a file into a tree, or raise `PluginError` if it is damaged or too large."""
    members: dict[str, TreeNode] = {}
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
        return MemoryTree.of(members)
    except _DAMAGE as error:
        raise PluginError(f"{file} cannot be read: {error}") from None


def _members(file: Path) -> Iterator[tuple[str, TreeNode]]:
    if file.suffix.lower() == ".json":
        yield from _wire_members(file)
        return
    with file.open("rb") as opened:
        archive = archives.open_tar(opened)
        if archive:
            yield from _tar_members(archive)
        elif zipfile.is_zipfile(opened):
            yield from _zip_members(opened)
        else:
            raise ValueError(
                "it is no folder, whole zip or tar archive, or .json list of files"
            )


def _content(data: bytes, mode: int) -> bytes:
    return ExecutableContent(data) if mode & stat.S_IXUSR else data


def _zip_members(file: BinaryIO) -> Iterator[tuple[str, TreeNode]]:
    with archives.open_zip(file) as archive:
        size = 0
        for count, info in enumerate(archive.infolist(), 1):
            size += info.file_size
            _check_limits(count, size)
            archives.check_method(info)
        for info in archive.infolist():
            mode = info.external_attr >> 16
            if info.filename.endswith(("/", "\\")):
                yield info.filename, {}
                continue
            with archive.open(info) as member:
                data = member.read(info.file_size + 1)
            if stat.S_ISLNK(mode):
                yield info.filename, LinkTarget(data.decode())
            else:
                yield info.filename, _content(data, mode)


def _tar_members(archive: tarfile.TarFile) -> Iterator[tuple[str, TreeNode]]:
    size = 0
    seen: dict[str, TreeNode] = {}
    with archive:
        for count, info in enumerate(archive, 1):
            size += max(info.size, 0)
            _check_limits(count, size)
            member: TreeNode = {} if info.isdir() else None
            if info.issym():
                member = LinkTarget(info.linkname)
            elif info.islnk():
                member = seen.get(info.linkname, LinkTarget("/"))
            elif info.isfile():
                source = archive.extractfile(info)
                assert source
                member = seen[info.name] = _content(source.read(), info.mode)
            yield info.name, member


def _wire_members(file: Path) -> Iterator[tuple[str, TreeNode]]:
    _check_limits(1, file.stat().st_size)
    document = json.loads(file.read_bytes())
    entries = document.get("files") if isinstance(document, dict) else document
    if not isinstance(entries, list) or not all(map(_is_entry, entries)):
        raise ValueError(
            'it is not of the form {"files": [{"path": ..., "content": ...}]}'
        )
    _check_limits(len(entries), 0)
    for path, content in bundles.decode(entries).items():
        # It has no modes, so a server goes by how a file starts.
        is_program = bundles.looks_runnable(content)
        yield path, ExecutableContent(content) if is_program else content


def _is_entry(entry: object) -> bool:
    if not isinstance(entry, dict):
        return False
    texts = (entry.get("path"), entry.get("content", ""), entry.get("content_b64", ""))
    return all(isinstance(each, str) for each in texts)
