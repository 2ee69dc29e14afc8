"""Copies the files that a task made or changed out of its workspace. It all blocks.

An agent controls its workspace, so nothing in there is trusted: no link is followed, and
artifacts are copies kept outside it.
"""

import os
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from uhpkit._store.files import FileRow
from uhpkit._store.tasks import NewArtifacts
from uhpkit._tasks import workspace
from uhpkit._util.ids import new_id
from uhpkit._util.json import encodable

_NOT_ARTIFACTS = frozenset((".git", ".venv", "__pycache__", "node_modules"))
_MAX_DEPTH = 64


class ArtifactLimits(NamedTuple):
    """What a session may still add to its artifacts."""

    files: int
    bytes_each: int
    bytes_in_all: int


class WorkspaceScan(NamedTuple):
    """What a task left in its workspace."""

    new: NewArtifacts
    skipped: int
    """How many new or changed files could not become artifacts."""
    file_index: workspace.FileIndex
    """It holds only if the new artifacts are committed."""


def collect(session: Path, response_id: str, limits: ArtifactLimits) -> WorkspaceScan:
    """Copy out the files that are new or changed, and measure the session's folders."""
    workspace.apply_staged_index(session, response_id)
    before = workspace.read_index(session)
    index: workspace.FileIndex = {}
    artifacts: list[FileRow] = []
    total = copied = skipped = 0
    for path, name, folder, status in _walk(session / workspace.WORKSPACE):
        total += status.st_size
        if _NOT_ARTIFACTS.intersection(path.split("/")):
            continue
        index[path] = workspace.signature(status)
        if before.get(path) == index[path]:
            continue
        room = min(limits.bytes_each, limits.bytes_in_all - copied)
        fits = len(artifacts) < limits.files and status.st_size <= room
        source = _open_plain(name, folder) if fits else None
        if not source:
            skipped += 1
            continue
        file_id = new_id("file_")
        with source:
            size = _copy(source, session / "artifacts" / file_id, status.st_size)
        copied += size
        now = int(time.time())
        artifacts.append(FileRow(file_id, session.name, encodable(path), size, now))
    for other in (workspace.HOME, workspace.PLUGIN_DATA):
        total += sum(status.st_size for *_, status in _walk(session / other))
    return WorkspaceScan(NewArtifacts(artifacts, total), skipped, index)


def _walk(root: Path) -> Iterator[tuple[str, str, int, os.stat_result]]:
    """Yield the path, name, open folder and status of each regular file."""
    if not root.is_dir():
        return
    for folder, folders, names, descriptor in os.fwalk(root):
        parts = Path(folder).relative_to(root).parts
        folders[:] = sorted(folders) if len(parts) < _MAX_DEPTH else []
        for name in sorted(names):
            with suppress(OSError):
                status = os.stat(name, dir_fd=descriptor, follow_symlinks=False)
                if stat.S_ISREG(status.st_mode):
                    yield "/".join((*parts, name)), name, descriptor, status


def _open_plain(name: str, folder: int) -> BinaryIO | None:
    """Open a file, unless it is unreadable or has become something else since."""
    try:
        descriptor = os.open(
            name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder
        )
    except OSError:
        return None
    status = os.fstat(descriptor)
    # A second hard link may be a file from anywhere on the volume.
    if stat.S_ISREG(status.st_mode) and status.st_nlink == 1:
        return os.fdopen(descriptor, "rb")
    os.close(descriptor)
    return None


def _copy(source: BinaryIO, target: Path, size: int) -> int:
    """Copy at most `size` bytes, since the file may still be growing."""
    target.parent.mkdir(exist_ok=True)
    try:
        with target.open("xb") as copy:
            while chunk := source.read(min(size - copy.tell(), 1024 * 1024)):
                copy.write(chunk)
            return copy.tell()
    except OSError:
        target.unlink(missing_ok=True)
        raise
