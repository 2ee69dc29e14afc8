"""Records a workspace as each turn left it, so that a branch can start there. It all blocks.

A checkpoint is a file that never changes. It names an earlier one, and lists what differs
from that. Each content is beside it as a hard link, so a turn stores only what it changed.
"""

import json
import os
from collections.abc import Collection, Iterable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from uhpkit._store.content_folder import Content, ContentFolder, copy_with_holes
from uhpkit._tasks import workspace
from uhpkit._tasks.files.artifacts import ArtifactLimits
from uhpkit._util import walking
from uhpkit._util.filesystem import disk_bytes
from uhpkit._util.ids import random_hex

EMPTY = ""
"""The name of the checkpoint of a session that has never had a file."""
PURPOSE = "checkpoints"
"""The purpose under which a session holds its checkpoints' contents."""

# These two names are part of the data folder's stored format.
_FOLDER = "checkpoints"
_CONTENTS = "checkpoint-contents"
# After so many differences comes a whole list, so that reading one stays cheap.
_MAX_CHAIN = 32
_ENTRIES_PER_LINE = 1000


class SavedFile(NamedTuple):
    """A file in a checkpoint. It is stored as a JSON array."""

    size: int
    mtime_ns: int
    inode: int
    is_program: bool
    digest: str


class _Chain(NamedTuple):
    files: dict[str, SavedFile]
    length: int
    entries: int
    """How many all of its checkpoints list."""


def _read(session: Path, name: str) -> _Chain:
    latest: dict[str, list[object] | None] = {}
    length = entries = 0
    while name:
        with (session / _FOLDER / name).open("rb") as lines:
            name = json.loads(lines.readline())
            for line in lines:
                listed = json.loads(line)
                entries += len(listed)
                latest.update({k: v for k, v in listed.items() if k not in latest})
        length += 1
    files = {path: SavedFile._make(each) for path, each in latest.items() if each}
    return _Chain(files, length, entries)


def files_of(session: Path, name: str) -> dict[str, SavedFile]:
    """Return a checkpoint's files by path."""
    return _read(session, name).files


def restore(session: Path, files: dict[str, SavedFile], folder: Path) -> None:
    """Write files of a session's checkpoint into a new folder, or raise `OSError`."""
    for path, saved in files.items():
        target = folder / path
        target.parent.mkdir(parents=True, exist_ok=True)
        with (session / _CONTENTS / saved.digest).open("rb") as source:
            digest, _ = copy_with_holes(source, saved.size, target)
        if digest != saved.digest:
            raise FileNotFoundError(f"the content of {path!r} is damaged")
        if saved.is_program:
            target.chmod(0o755)


def stored_bytes(session: Path, files: Iterable[SavedFile]) -> int:
    """Return the room on disk that a copy of some of a checkpoint's files takes."""
    return sum(disk_bytes((session / _CONTENTS / each.digest).stat()) for each in files)


class Checkpoint:
    """The next checkpoint of a session: first `store` what is new, and then `write` it."""

    def __init__(
        self, session: Path, index: workspace.FileIndex, programs: Collection[str]
    ) -> None:
        self._session = session
        self._index = index
        self._programs = programs
        folder = session / _FOLDER
        names = os.listdir(folder) if folder.exists() else []
        self._head = max((each for each in names if "." not in each), default=EMPTY)
        self._parent = self._head
        try:
            self._chain = _read(session, self._parent)
        except (FileNotFoundError, ValueError, TypeError):  # A power cut can do this.
            self._parent, self._chain = EMPTY, _Chain({}, 0, 0)
        before = self._chain.files
        self._changes: dict[str, SavedFile | None] = dict.fromkeys(
            before.keys() - index.keys()
        )
        self.unsaved = [
            path
            for path, entry in index.items()
            if path not in before or before[path][:4] != (*entry[:3], path in programs)
        ]
        """The files that are not as the last checkpoint has them."""
        self.contents: list[Content] = []
        self._added: list[Content] = []
        """Those of the contents that no earlier checkpoint has."""
        self._written: Path | None = None

    def store(self, content: ContentFolder, limits: ArtifactLimits) -> bool:
        """Keep the bytes of each unsaved file. Return False if some cannot be kept."""
        # Those with a digest are artifacts or input files, which have passed the limits.
        sizes = [
            e.size for e in map(self._index.__getitem__, self.unsaved) if not e.digest
        ]
        if len(sizes) > limits.files or max(sizes, default=0) > limits.bytes_each:
            return False
        (self._session / _CONTENTS).mkdir(exist_ok=True)
        room = limits.disk_bytes
        for path in self.unsaved:
            entry = self._index[path]
            kept = self._link(content, entry)
            if not kept:
                kept = (
                    self._copy(content, path, entry.size)
                    if entry.size <= room
                    else None
                )
                if not kept:
                    return False
                room -= kept.disk_bytes
            self.contents.append(kept)
            is_program = path in self._programs
            self._changes[path] = SavedFile(*entry[:3], is_program, kept.digest)
        return True

    def _link(
        self, content: ContentFolder, entry: workspace.IndexEntry
    ) -> Content | None:
        if not entry.digest:
            return None
        target = self._session / _CONTENTS / entry.digest
        if target.exists():
            return Content(entry.digest, disk_bytes(target.stat()))
        kept = content.link(entry.digest, entry.size, target)
        if kept:
            self._added.append(kept)
        return kept

    def _copy(self, content: ContentFolder, path: str, size: int) -> Content | None:
        source = walking.open_plain(self._session / workspace.WORKSPACE, path)
        if not source:
            return None
        draft = self._session / _CONTENTS / f"{random_hex()}.draft"
        try:
            with source:
                kept = content.add(source, size, draft)
            if not draft.with_name(kept.digest).exists():
                self._added.append(kept)
            draft.replace(draft.with_name(kept.digest))
        finally:
            draft.unlink(missing_ok=True)
        return kept

    def write(self) -> str:
        """Write the checkpoint, unless it would equal the last, and return its name."""
        if not self._changes:
            return self._parent
        parent, listed = self._parent, self._changes
        entries = self._chain.entries + len(listed)
        if (
            self._chain.length >= _MAX_CHAIN
            or entries > 2 * len(self._index) + _MAX_CHAIN
        ):
            merged = {**self._chain.files, **listed}
            parent, listed = EMPTY, {
                path: each for path, each in merged.items() if each
            }
        # Two processes can end one task, so a number alone would not be a new name.
        name = f"{int(self._head[:10] or 0) + 1:010}-{random_hex()}"
        draft = self._session / _FOLDER / f"{name}.draft"
        draft.parent.mkdir(exist_ok=True)
        items = iter(listed.items())
        try:
            with draft.open("w") as lines:
                print(json.dumps(parent), file=lines)
                while some := dict(islice(items, _ENTRIES_PER_LINE)):
                    print(json.dumps(some), file=lines)
            self._written = draft.replace(draft.with_name(name))
        finally:
            draft.unlink(missing_ok=True)
        return name

    def remove(self) -> list[str]:
        """Take the checkpoint back, and return the names of the contents that only it had."""
        if self._written:
            self._written.unlink(missing_ok=True)
        for each in self._added:
            (self._session / _CONTENTS / each.digest).unlink(missing_ok=True)
        return [each.name for each in self._added]
