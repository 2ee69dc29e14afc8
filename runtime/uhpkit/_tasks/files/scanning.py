"""Measures a session's folders, and finds the files that a task changed. It all blocks."""

import os
import stat
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import NamedTuple

from uhpkit._store.content_folder import Content
from uhpkit._tasks import workspace
from uhpkit._tasks.files import layout
from uhpkit._util import walking
from uhpkit._util.filesystem import disk_bytes
from uhpkit._util.gitignore import Gitignore

_NOT_ARTIFACTS = frozenset((".git", ".venv", "__pycache__", "node_modules"))
_MAX_DEPTH = 64


class ChangedFile(NamedTuple):
    """A file that is new, or has been written or touched."""

    path: str
    size: int
    disk_bytes: int
    earlier_digest: str | None
    """That of its last artifact, or of the input file that it was."""


class WorkspaceScan(NamedTuple):
    """What a task left in its session's folders."""

    disk_bytes: int
    """What the session takes, apart from stored content."""
    changed: list[ChangedFile]
    file_index: workspace.FileIndex
    is_same: bool
    """Whether that index is as it was."""
    programs: set[str]
    """The files that may be executed."""
    provisioned: list[Content] | None
    """The stored content among its skills and plugins. None if it never had any."""


class _Meter:
    """Adds up blocks, and counts a file with several hard links once."""

    def __init__(self) -> None:
        self.total = 0
        self._linked: set[tuple[int, int]] = set()

    def add(self, status: os.stat_result) -> None:
        if status.st_nlink > 1 and not stat.S_ISDIR(status.st_mode):
            if (status.st_dev, status.st_ino) in self._linked:
                return
            self._linked.add((status.st_dev, status.st_ino))
        self.total += disk_bytes(status)

    def add_tree(self, root: Path, stored_inodes: Collection[int] = ()) -> None:
        for *_, status in walking.walk(root):
            if status.st_ino not in stored_inodes:
                self.add(status)


def scan(session: Path, response_id: str, *, use_gitignore: bool) -> WorkspaceScan:
    """Compare a workspace with its index, without reading any of its files."""
    workspace.apply_staged_index(session, response_id)
    before = workspace.read_index(session)
    root = session / workspace.WORKSPACE
    gitignore = Gitignore(partial(walking.open_plain, root)) if use_gitignore else None
    index: workspace.FileIndex = {}
    changed = []
    programs = set()
    meter = _Meter()
    for parents, name, status in walking.walk(root):
        meter.add(status)
        if not stat.S_ISREG(status.st_mode) or len(parents) > _MAX_DEPTH:
            continue
        if name in _NOT_ARTIFACTS or not _NOT_ARTIFACTS.isdisjoint(parents):
            continue
        path = "/".join((*parents, name))
        if status.st_mode & stat.S_IXUSR:
            programs.add(path)
        earlier, now = before.get(path), workspace.IndexEntry.of(status)
        if earlier and earlier.has_signature_of(now):
            index[path] = earlier
        elif not (gitignore and gitignore.excludes(path)):
            index[path] = now
            digest = earlier.digest if earlier else None
            changed.append(ChangedFile(path, now.size, disk_bytes(status), digest))
    for folder in (workspace.HOME, workspace.PLUGIN_DATA):
        meter.add_tree(session / folder)
    layout.remove_temporary(session)
    stored = layout.stored_contents(session)
    for folder in (workspace.SKILLS, workspace.PLUGINS):
        meter.add_tree(session / folder, stored or ())
    is_same = not changed and len(index) == len(before)
    provisioned = None if stored is None else list(stored.values())
    return WorkspaceScan(meter.total, changed, index, is_same, programs, provisioned)
