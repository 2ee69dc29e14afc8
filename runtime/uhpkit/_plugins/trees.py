"""A package's files, whether on disk or in memory. Paths use `/`, and the root is ""."""

import os
import posixpath
import stat
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import Literal, Protocol, TypeAlias

from uhpkit._util import bundles

Kind: TypeAlias = Literal["file", "folder", "link", "other"]

NOT_SEARCHED = frozenset(
    (".git", ".hg", ".svn", ".venv", "venv", ".tox", "node_modules", "site-packages")
    + ("__pycache__", "__MACOSX")
)
_MAX_LINKS = 40
_SIGNATURE_BYTES = 4


class Tree(Protocol):
    def resolve(self, path: str) -> str | None:
        """The path with its links followed, or None if it ends up outside."""

    def kind(self, path: str) -> Kind | None:
        """What is at a resolved path."""

    def entries(self, path: str) -> Mapping[str, Kind]: ...
    def read(self, path: str, most: int) -> bytes: ...
    def is_executable(self, path: str) -> bool: ...
    def below(self, path: str) -> "Tree": ...


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def walk(tree: Tree) -> Iterator[tuple[str, dict[str, Kind]]]:
    """Each folder with its entries; remove an entry to skip it. Links are not followed."""
    pending = [""]
    while pending:
        folder = pending.pop()
        listed = sorted(tree.entries(folder).items())
        entries = {name: kind for name, kind in listed if name not in NOT_SEARCHED}
        yield folder, entries
        pending += [
            join(folder, n) for n in reversed(entries) if entries[n] == "folder"
        ]


def _kind(mode: int) -> Kind:
    kinds: dict[int, Kind] = {stat.S_IFREG: "file", stat.S_IFDIR: "folder"}
    return kinds.get(stat.S_IFMT(mode), "other")


def _is_windows() -> bool:
    return os.sep == "\\"


class Folder:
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
            # Most paths have no link, and realpath would walk the root again.
            return path if self._is_direct(path) else self.path_of(self._on_disk(path))
        except (ValueError, RecursionError):
            return None

    def _is_direct(self, path: str) -> bool:
        if _is_windows():  # Junctions and backslashes can lead out too.
            return False
        names = path.split("/")
        return {"", ".", ".."}.isdisjoint(names) and not any(
            os.path.islink(self._on_disk(each)) for each in accumulate(names, join)
        )

    def kind(self, path: str) -> Kind | None:
        try:
            return _kind(os.lstat(self._on_disk(path)).st_mode)
        except (OSError, ValueError):
            return None

    def entries(self, path: str) -> Mapping[str, Kind]:
        found: dict[str, Kind] = {}
        with os.scandir(self._on_disk(path)) as listing:
            for each in listing:
                if each.is_symlink():
                    found[each.name] = "link"
                elif each.is_dir():
                    found[each.name] = "folder"
                else:
                    found[each.name] = "file" if each.is_file() else "other"
        return found

    def read(self, path: str, most: int) -> bytes:
        with open(self._on_disk(path), "rb") as file:
            return file.read(min(most, os.fstat(file.fileno()).st_size))

    def is_executable(self, path: str) -> bool:
        if _is_windows():  # It has no such bit, so judge as a server judges `files`.
            return bundles.looks_runnable(self.read(path, _SIGNATURE_BYTES))
        return bool(os.stat(self._on_disk(path)).st_mode & stat.S_IXUSR)

    def below(self, path: str) -> "Folder":
        return Folder(self._on_disk(path))


class Link(str):
    """The target of a symbolic link."""

    __slots__ = ()


class Program(bytes):
    """The content of an executable file."""


Node: TypeAlias = "dict[str, Node] | bytes | Link | None"
"""A folder, a file, a link, or something else such as a device."""


class Memory:
    def __init__(self, root: dict[str, Node]) -> None:
        self._root = root

    @classmethod
    def of(cls, members: Mapping[str, Node]) -> "Memory":
        """Raises ValueError if one path is both a folder and something else."""
        root: dict[str, Node] = {}
        for path, member in members.items():
            *parents, name = path.split("/")
            folder: Node = root
            for parent in parents:
                folder = (
                    folder.setdefault(parent, {}) if isinstance(folder, dict) else None
                )
            is_clash = isinstance(folder, dict) and name in folder and member != {}
            if is_clash or not isinstance(folder, dict):
                raise ValueError(f"{path!r} makes one path both a file and a folder")
            folder.setdefault(name, member)
        return cls(root)

    def _at(self, path: str) -> Node:
        node: Node = self._root
        for name in filter(None, path.split("/")):
            if not isinstance(node, dict):
                raise KeyError(path)
            node = node[name]
        return node

    def resolve(self, path: str) -> str | None:
        pending, links = path.split("/")[::-1], 0
        names: list[str] = []
        nodes: list[Node] = [self._root]
        while pending:
            name, here = pending.pop(), nodes[-1]
            node = here.get(name) if isinstance(here, dict) else None
            if name == "..":
                if not names:
                    return None
                del names[-1], nodes[-1]
            elif isinstance(node, Link) and links < _MAX_LINKS:
                if posixpath.isabs(node):
                    return None
                links += 1
                pending += node.split("/")[::-1]
            elif name not in ("", "."):
                names.append(name)
                nodes.append(node)
        return "/".join(names)

    def kind(self, path: str) -> Kind | None:
        try:
            node = self._at(path)
        except KeyError:
            return None
        return _kind_of(node)

    def entries(self, path: str) -> Mapping[str, Kind]:
        return {name: _kind_of(node) for name, node in self._folder(path).items()}

    def _folder(self, path: str) -> dict[str, Node]:
        folder = self._at(path)
        assert isinstance(folder, dict)
        return folder

    def read(self, path: str, most: int) -> bytes:
        content = self._at(path)
        assert isinstance(content, bytes)
        return content[:most]

    def is_executable(self, path: str) -> bool:
        return isinstance(self._at(path), Program)

    def below(self, path: str) -> "Memory":
        return Memory(self._folder(path))


def _kind_of(node: Node) -> Kind:
    if isinstance(node, dict):
        return "folder"
    return "link" if isinstance(node, Link) else "other" if node is None else "file"
