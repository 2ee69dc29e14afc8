"""Reads a tree that an agent controls, so no link is followed. Everything here blocks."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

_LIST_AND_ENTER = stat.S_IRUSR | stat.S_IXUSR


class _Level(NamedTuple):
    status: os.stat_result
    unvisited: list[str]
    """Its folders, last first."""


def walk(root: Path) -> Iterator[tuple[list[str], str, os.stat_result]]:
    """Yield the folders above, the name and the status of all that is under `root`.

    The list of folders is reused. Only one folder is open at a time, so any depth will do.
    """
    folder = _enter(str(root), None)
    if folder is None:
        return
    parents: list[str] = []
    levels: list[_Level] = []
    try:
        while True:
            if len(levels) == len(parents):  # This folder has just been entered.
                entries = _entries(folder)
                below = [n for n, status in entries if stat.S_ISDIR(status.st_mode)]
                levels.append(_Level(os.fstat(folder), below[::-1]))
                yield from ((parents, name, status) for name, status in entries)
            if levels[-1].unvisited:
                name = levels[-1].unvisited.pop()
                following = _enter(name, folder)
                if following is None:
                    continue
                parents.append(name)
            else:
                levels.pop()
                following = _leave(folder, levels[-1].status) if levels else None
                if following is None:
                    return
                parents.pop()
            os.close(folder)
            folder = following
    finally:
        os.close(folder)


def _open_folder(name: str | Path, parent: int | None) -> int:
    return os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)


def _entries(folder: int) -> list[tuple[str, os.stat_result]]:
    entries = []
    for name in sorted(os.listdir(folder)):
        with suppress(OSError):
            entries.append((name, os.lstat(name, dir_fd=folder)))
    return entries


def _enter(name: str, parent: int | None) -> int | None:
    """Open a folder, even one whose mode was changed to hide what it holds."""
    try:
        mode = os.lstat(name, dir_fd=parent).st_mode
        if stat.S_ISDIR(mode) and mode & _LIST_AND_ENTER != _LIST_AND_ENTER:
            mode = stat.S_IMODE(mode) | _LIST_AND_ENTER
            with suppress(PermissionError, NotImplementedError, ValueError):
                os.chmod(name, mode, dir_fd=parent, follow_symlinks=False)
        return _open_folder(name, parent)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return None


def _leave(folder: int, expected: os.stat_result) -> int | None:
    """Open a folder's parent, unless the folder has been moved meanwhile."""
    try:
        parent = _open_folder("..", folder)
    except (FileNotFoundError, PermissionError):
        return None
    if os.path.samestat(os.fstat(parent), expected):
        return parent
    os.close(parent)
    return None


def open_plain(root: Path, path: str) -> BinaryIO | None:
    """Open a file under `root`, unless it is unreadable, special or any kind of link."""
    *parents, name = path.split("/")
    try:
        folder = _open_folder(root, None)
        try:
            for parent in parents:
                above, folder = folder, _open_folder(parent, folder)
                os.close(above)
            flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
            descriptor = os.open(name, flags, dir_fd=folder)
        finally:
            os.close(folder)
    except OSError:
        return None
    status = os.fstat(descriptor)
    # A second hard link may be a file from anywhere on the volume.
    if stat.S_ISREG(status.st_mode) and status.st_nlink == 1:
        return os.fdopen(descriptor, "rb")
    os.close(descriptor)
    return None
