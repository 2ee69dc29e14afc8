"""Keeps each of a principal's immutable files on disk once. Everything here blocks.

Whatever needs some content, such as an artifact, has a hard link to it at a path of its
own. The principal's content folder has one more link, named by the content's SHA-256,
through which the next file with those bytes finds it. So the file system counts the
references, and no lock is needed: if `prune` removes a name while another process links
to it, that process still has the bytes.
"""

import errno
import filecmp
import hashlib
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from uhpkit._util.filesystem import disk_bytes
from uhpkit._util.ids import new_id

_CHUNK_BYTES = 256 * 1024
_BLOCK_BYTES = 4096


class Content(NamedTuple):
    """Some stored bytes."""

    name: str
    """Their digest, and after a dot whatever keeps them apart from equal bytes."""
    disk_bytes: int

    @property
    def digest(self) -> str:
        return self.name.partition(".")[0]


def digest_of(source: BinaryIO, size: int) -> str:
    """Return the SHA-256 of a file's first `size` bytes."""
    digest = hashlib.sha256()
    for chunk in _chunks(source, size):
        digest.update(chunk)
    return digest.hexdigest()


class ContentFolder:
    """One principal's content. Each `target` is a new path in the same data folder."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def link(self, digest: str, size: int, target: Path) -> Content | None:
        """Make `target` refer to stored content, or return None if there is none."""
        try:
            # A sweep for orphans spares a new link only by this time.
            os.utime(self._root / digest)
            os.link(self._root / digest, target)
        except OSError:
            return None
        status = target.stat()
        if status.st_size != size:  # A power cut can leave a file short.
            target.unlink()
            return None
        return Content(digest, disk_bytes(status))

    def add(self, source: BinaryIO, size: int, target: Path) -> Content:
        """Store a file's first `size` bytes at `target`, and keep its holes."""
        digest, written = copy_with_holes(source, size, target)
        # Some file systems report a new file's blocks only later.
        taken = max(disk_bytes(target.stat()), written)
        return Content(self._share(digest, target), taken)

    def link_or_add(self, source: BinaryIO, size: int, target: Path) -> Content:
        """Store a file at `target`, and copy nothing if its bytes are here already."""
        known = self.link(digest_of(source, size), size, target)
        return known or self.add(source, size, target)

    def add_read_only(self, data: bytes, mode: int, target: Path) -> Content:
        """Store a file that tasks will see, apart from any that callers download."""
        digest, written = copy_with_holes(io.BytesIO(data), len(data), target)
        target.chmod(mode)
        taken = max(disk_bytes(target.stat()), written)
        return Content(self._share(f"{digest}.{mode:o}", target), taken)

    def prune(self, names: Iterable[str]) -> None:
        """Remove those of these contents to which nothing refers any more."""
        for name in names:
            with suppress(FileNotFoundError):
                if (self._root / name).stat().st_nlink == 1:
                    (self._root / name).unlink()

    def prune_all(self) -> None:
        """Remove all content to which nothing refers."""
        with suppress(FileNotFoundError), os.scandir(self._root) as entries:
            self.prune(entry.name for entry in entries)

    def _share(self, name: str, copy: Path) -> str:
        """Offer a new copy to later files, or swap it for a link to an earlier one."""
        stored = self._root / name
        self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
        for _ in range(3):  # Another process may add or remove it between two steps.
            try:
                os.link(copy, stored)
            except FileExistsError:
                if _replace_with_link(copy, stored):
                    return name
                stored.unlink(missing_ok=True)
            except OSError as error:
                if error.errno in (errno.ENOSPC, errno.EDQUOT):
                    raise
                break  # This file system has no hard links.
            else:
                return name
        return f"{name}.{new_id('')}"  # It is a copy, and so it counts as one.


def _replace_with_link(copy: Path, stored: Path) -> bool:
    """Return False if the stored file is gone, damaged, or has all the links it can."""
    link = copy.with_name(new_id("link_"))
    try:
        os.link(stored, link)
        has_same_mode = link.stat().st_mode == copy.stat().st_mode
        if not (has_same_mode and filecmp.cmp(link, copy, shallow=False)):
            return False
        link.replace(copy)
    except OSError:
        return False
    finally:
        link.unlink(missing_ok=True)
    return True


def _chunks(source: BinaryIO, size: int) -> Iterator[bytes]:
    """Yield at most `size` bytes, since the file may still be growing."""
    source.seek(0)
    while chunk := source.read(min(size, _CHUNK_BYTES)):
        size -= len(chunk)
        yield chunk


def copy_with_holes(source: BinaryIO, size: int, target: Path) -> tuple[str, int]:
    """Copy a file, with a hole for each block of zeros. Return its digest and bytes used."""
    digest, written = hashlib.sha256(), 0
    zeros = bytes(_BLOCK_BYTES)
    with target.open("xb") as copy:
        for chunk in _chunks(source, size):
            digest.update(chunk)
            for piece in _split_at_zeros(chunk, zeros):
                if piece == bytes(len(piece)):
                    copy.seek(len(piece), os.SEEK_CUR)
                else:
                    written += copy.write(piece)
        copy.truncate()
    return digest.hexdigest(), written


def _split_at_zeros(chunk: bytes, zeros: bytes) -> list[bytes]:
    """Return a chunk as its blocks, if only some of them may be all zeros."""
    if chunk == bytes(len(chunk)) or zeros not in chunk:
        return [chunk]
    return [chunk[at : at + len(zeros)] for at in range(0, len(chunk), len(zeros))]
