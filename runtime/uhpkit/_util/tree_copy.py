"""Copies folders that an agent controls, and may be changing. All of it blocks."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_MAX_DEPTH = 200
_CHUNK_BYTES = 2**20
# Something was removed or replaced after its folder was listed.
_CHANGED = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENXIO, errno.EEXIST)
_OUT_OF_REACH = (errno.EACCES, errno.ENAMETOOLONG)


class TreeCopier:
    """Keeps modes, times, holes and hard links. A symbolic link is never followed."""

    def __init__(self) -> None:
        self.skipped: list[Path] = []
        """What could not be read, or lies too deep."""
        self._copies: dict[tuple[int, ...], Path] = {}

    def copy(self, source: Path, target: Path) -> None:
        """Copy a file or a folder, unless it has gone or `target` exists."""
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileNotFoundError), _opened(source.parent, None) as parent:
            self._copy_entry(parent, source, target, 0)

    def _copy_entry(self, parent: int, source: Path, target: Path, depth: int) -> None:
        # Each name is opened within its folder's descriptor, so no part of its path
        # can be swapped for a link meanwhile.
        try:
            mode = os.lstat(source.name, dir_fd=parent).st_mode
            if stat.S_ISLNK(mode):
                target.symlink_to(os.readlink(source.name, dir_fd=parent))
            elif depth > _MAX_DEPTH:
                self.skipped.append(source)
            elif stat.S_ISDIR(mode) or stat.S_ISREG(mode):
                with _opened(source.name, parent) as descriptor:
                    self._copy_open(descriptor, source, target, depth)
        except OSError as error:
            if error.errno in _OUT_OF_REACH:
                self.skipped.append(source)
            elif error.errno not in _CHANGED:
                raise

    def _copy_open(
        self, descriptor: int, source: Path, target: Path, depth: int
    ) -> None:
        status = os.fstat(descriptor)
        if stat.S_ISDIR(status.st_mode):
            target.mkdir(mode=0o700)
            for name in os.listdir(descriptor):
                self._copy_entry(descriptor, source / name, target / name, depth + 1)
        elif stat.S_ISREG(status.st_mode):
            self._copy_file(descriptor, status, target)
        else:
            return
        target.chmod(status.st_mode & 0o777)
        os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))

    def _copy_file(self, descriptor: int, status: os.stat_result, target: Path) -> None:
        identity = (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns)
        if identity in self._copies:
            with suppress(OSError):  # Some file systems have no hard links.
                target.hardlink_to(self._copies[identity])
                return
        with target.open("xb") as copy:
            for start, end in _extents(descriptor, status.st_size):
                copy.seek(start)
                for offset in range(start, end, _CHUNK_BYTES):
                    size = min(_CHUNK_BYTES, end - offset)
                    copy.write(os.pread(descriptor, size, offset))
            copy.truncate(status.st_size)
        if status.st_nlink > 1:
            self._copies[identity] = target


@contextmanager
def _opened(path: Path | str, parent: int | None) -> Iterator[int]:
    # Without O_NONBLOCK, a pipe that has just taken a file's place would never open.
    flags = os.O_RDONLY | os.O_NONBLOCK | (0 if parent is None else os.O_NOFOLLOW)
    descriptor = os.open(path, flags, dir_fd=parent)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _extents(descriptor: int, size: int) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each stretch of a file that is not a hole."""
    end = 0
    while end < size:
        try:
            start = os.lseek(descriptor, end, os.SEEK_DATA)
            end = os.lseek(descriptor, start, os.SEEK_HOLE)
        except OSError as error:
            if error.errno != errno.ENXIO:  # This means that only a hole is left.
                yield end, size
            return
        yield start, min(end, size)
