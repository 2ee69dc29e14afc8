"""A package's files, whether on disk or in memory. Paths use `/`, and the root is ""."""

import os
import posixpath
import stat
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import Literal, Protocol, TypeAlias

from uhpkit._util import bundles
from uhpkit._util.virtual_environments import VIRTUAL_ENVIRONMENT_MARKS

EntryKind: TypeAlias = Literal["file", "folder", "link", "other"]

NOT_SEARCHED = frozenset(
    (".git", ".hg", ".svn", ".venv", "venv", ".tox", "node_modules", "site-packages")
    + ("__pycache__", "__MACOSX")
)
_MAX_LINKS = 40
_SIGNATURE_BYTES = 4


class PackageTree(Protocol):
    """Read access to a folder of files. All but `resolve` take a resolved path."""

    def resolve(self, path: str) -> str | None:
        """The path with its links followed, or None if it ends up outside."""

    def kind(self, path: str) -> EntryKind | None:
        """What is at a path, or None if nothing is."""

    def entries(self, path: str) -> Mapping[str, EntryKind]:
        """What is in a folder, by name."""

    def read(self, path: str, limit: int) -> bytes:
        """The content of a file, cut at `limit` bytes."""

    def is_executable(self, path: str) -> bool:
        """Whether a file can be run as a program."""

    def below(self, path: str) -> "PackageTree":
        """The tree whose root is this folder."""


def join(folder: str, name: str) -> str:
    """The path of a name in a folder."""
    return f"{folder}/{name}" if folder else name


def walk(tree: PackageTree) -> Iterator[tuple[str, dict[str, EntryKind]]]:
    """Yield each folder with its entries, following no link. Remove one to skip it."""
    pending = [""]
    while pending:
        folder = pending.pop()
        listed = sorted(tree.entries(folder).items())
        entries = {name: kind for name, kind in listed if name not in NOT_SEARCHED}
        if folder and not entries.keys().isdisjoint(VIRTUAL_ENVIRONMENT_MARKS):
            continue
        yield folder, entries
        for name in reversed(entries):
            if entries[name] == "folder":
                pending.append(join(folder, name))


def leads_nowhere(tree: PackageTree, path: str) -> bool:
    """Whether a path stays within a tree, and nothing is there."""
    real = tree.resolve(path)
    return real is not None and tree.kind(real) is None


def _kind_of_mode(mode: int) -> EntryKind:
    kinds: dict[int, EntryKind] = {stat.S_IFREG: "file", stat.S_IFDIR: "folder"}
    return kinds.get(stat.S_IFMT(mode), "other")


def _is_windows() -> bool:
    return os.sep == "\\"


class FolderTree:
    """A `PackageTree` on disk."""

    def __init__(self, root: str) -> None:
        self.root = os.path.join(os.path.realpath(root), "")

    def _on_disk(self, path: str) -> str:
        return self.root + path.replace("/", os.sep)

    def path_of(self, file: str) -> str | None:
        """The package's path for a file on disk, or None if that is outside it."""
        real = os.path.join(os.path.realpath(file), "")
        if not real.startswith(self.root):
            return None
        return real[len(self.root) : -1].replace(os.sep, "/")

    def resolve(self, path: str) -> str | None:
        if "\0" in path:
            return None
        try:
            # Most paths have no link, and realpath would add a sixth to a load's CPU.
            if self._has_no_link(path):
                return path
            return self.path_of(self._on_disk(path))
        except (ValueError, RecursionError):
            return None

    def _has_no_link(self, path: str) -> bool:
        if _is_windows():  # Junctions and backslashes can lead out too.
            return False
        names = path.split("/")
        return {"", ".", ".."}.isdisjoint(names) and not any(
            os.path.islink(self._on_disk(each)) for each in accumulate(names, join)
        )

    def kind(self, path: str) -> EntryKind | None:
        try:
            return _kind_of_mode(os.lstat(self._on_disk(path)).st_mode)
        except (OSError, ValueError):
            return None

    def entries(self, path: str) -> Mapping[str, EntryKind]:
        found: dict[str, EntryKind] = {}
        with os.scandir(self._on_disk(path)) as listing:
            for each in listing:
                if each.is_symlink():
                    found[each.name] = "link"
                elif each.is_dir():
                    found[each.name] = "folder"
                else:
                    found[each.name] = "file" if each.is_file() else "other"
        return found

    def read(self, path: str, limit: int) -> bytes:
        with open(self._on_disk(path), "rb") as file:
            return file.read(min(limit, os.fstat(file.fileno()).st_size))

    def is_executable(self, path: str) -> bool:
        if _is_windows():  # It has no such bit, so judge as a server judges `files`.
            return bundles.looks_runnable(self.read(path, _SIGNATURE_BYTES))
        return bool(os.stat(self._on_disk(path)).st_mode & stat.S_IXUSR)

    def below(self, path: str) -> "FolderTree":
        return FolderTree(self._on_disk(path))


class LinkTarget(str):
    """The target of a symbolic link."""

    __slots__ = ()


class ExecutableContent(bytes):
    """The content of an executable file."""


TreeNode: TypeAlias = "dict[str, TreeNode] | bytes | LinkTarget | None"
"""A folder, a file, a link, or something else such as a device."""


class MemoryTree:
    """A `PackageTree` in memory, from an archive or a request."""

    def __init__(self, root: dict[str, TreeNode]) -> None:
        self._root = root

    @classmethod
    def of(cls, members: Mapping[str, TreeNode]) -> "MemoryTree":
        """Build a tree from paths. One that is both file and folder is a ValueError."""
        root: dict[str, TreeNode] = {}
        for path, member in members.items():
            *parents, name = path.split("/")
            folder: TreeNode = root
            for parent in parents:
                if isinstance(folder, dict):
                    folder = folder.setdefault(parent, {})
            if not isinstance(folder, dict) or (name in folder and member != {}):
                raise ValueError(f"{path!r} makes one path both a file and a folder")
            folder.setdefault(name, member)
        return cls(root)

    def _at(self, path: str) -> TreeNode:
        node: TreeNode = self._root
        for name in filter(None, path.split("/")):
            if not isinstance(node, dict):
                raise KeyError(path)
            node = node[name]
        return node

    def resolve(self, path: str) -> str | None:
        pending = path.split("/")[::-1]
        links = 0
        names: list[str] = []
        nodes: list[TreeNode] = [self._root]
        while pending:
            name = pending.pop()
            node = nodes[-1].get(name) if isinstance(nodes[-1], dict) else None
            if name == "..":
                if not names:
                    return None
                del names[-1], nodes[-1]
            elif isinstance(node, LinkTarget) and links < _MAX_LINKS:
                if posixpath.isabs(node):
                    return None
                links += 1
                pending += node.split("/")[::-1]
            elif name not in ("", "."):
                names.append(name)
                nodes.append(node)
        return "/".join(names)

    def kind(self, path: str) -> EntryKind | None:
        try:
            return _kind_of(self._at(path))
        except KeyError:
            return None

    def entries(self, path: str) -> Mapping[str, EntryKind]:
        return {name: _kind_of(node) for name, node in self._folder(path).items()}

    def _folder(self, path: str) -> dict[str, TreeNode]:
        folder = self._at(path)
        assert isinstance(folder, dict)
        return folder

    def read(self, path: str, limit: int) -> bytes:
        content = self._at(path)
        assert isinstance(content, bytes)
        return content[:limit]

    def is_executable(self, path: str) -> bool:
        return isinstance(self._at(path), ExecutableContent)

    def below(self, path: str) -> "MemoryTree":
        return MemoryTree(self._folder(path))


def _kind_of(node: TreeNode) -> EntryKind:
    if isinstance(node, dict):
        return "folder"
    if isinstance(node, LinkTarget):
        return "link"
    return "other" if node is None else "file"
