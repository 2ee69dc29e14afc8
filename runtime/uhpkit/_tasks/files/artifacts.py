"""Stores the files that a task made or changed as artifacts. It all blocks.

An agent controls its workspace, so an artifact never shares its bytes with a file in there.
"""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

from uhpkit._store.content_folder import Content, ContentFolder, digest_of
from uhpkit._store.files import FileRow
from uhpkit._tasks import workspace
from uhpkit._tasks.files.scanning import ChangedFile
from uhpkit._util import walking
from uhpkit._util.ids import new_id
from uhpkit._util.json import encodable

FOLDER = "artifacts"


class ArtifactLimits(NamedTuple):
    """What a task may add to its session's artifacts."""

    files: int
    bytes_each: int
    disk_bytes: int
    bytes_read: int
    """Holes and duplicates take no room, but reading them takes time."""


class ArtifactCopier:
    """Makes the artifacts of one ending, and can take them back if that is not stored."""

    def __init__(self, session: Path, content: ContentFolder) -> None:
        self.rows: list[FileRow] = []
        self.contents: list[Content] = []
        self.skipped = 0
        """How many changed files could not become artifacts."""
        self._session = session
        self._content = content
        self._targets: list[Path] = []
        self._disk_bytes = 0
        self._bytes_read = 0

    def copy(
        self,
        changed: Sequence[ChangedFile],
        index: workspace.FileIndex,
        limits: ArtifactLimits,
    ) -> None:
        """Store the files whose bytes are new, and note their digests in the index."""
        needed = sum(file.disk_bytes for file in changed)
        if len(changed) > limits.files or needed > limits.disk_bytes:
            changed = _least_crowded_first(changed)
        for file in changed:
            digest = self._copy_one(file, limits)
            if digest:
                index[file.path] = index[file.path]._replace(digest=digest)
            else:
                self.skipped += 1

    def discard(self) -> None:
        """Remove all that `copy` wrote, even if it failed half way."""
        for target in self._targets:
            target.unlink(missing_ok=True)
        self._content.prune(each.name for each in self.contents)

    def _copy_one(self, file: ChangedFile, limits: ArtifactLimits) -> str | None:
        """Return the digest of a file's artifact, new or not, or None if it has none."""
        is_full = len(self.rows) >= limits.files or limits.disk_bytes < 0
        if is_full and not file.earlier_digest:
            return None
        if file.size > min(limits.bytes_each, limits.bytes_read - self._bytes_read):
            return None
        source = walking.open_plain(self._session / workspace.WORKSPACE, file.path)
        if not source:
            return None
        with source:
            self._bytes_read += file.size
            digest = digest_of(source, file.size)
            if digest == file.earlier_digest:
                return digest
            return None if is_full else self._store(file, source, digest, limits)

    def _store(
        self, file: ChangedFile, source: BinaryIO, digest: str, limits: ArtifactLimits
    ) -> str | None:
        target = self._session / FOLDER / new_id("file_")
        if not self._targets:
            target.parent.mkdir(exist_ok=True)
        self._targets.append(target)
        content = self._content.link(digest, file.size, target)
        if not content:
            if self._disk_bytes + file.disk_bytes > limits.disk_bytes:
                return None
            content = self._content.add(source, file.size, target)
            self._disk_bytes += content.disk_bytes
        self.contents.append(content)
        name, size = encodable(file.path), target.stat().st_size
        now = int(time.time())
        self.rows.append(FileRow(target.name, self._session.name, name, size, now))
        return content.digest


def _least_crowded_first(files: Sequence[ChangedFile]) -> list[ChangedFile]:
    """Order files so that a report comes before the build folder beside it."""
    sizes = Counter(group for file in files for group in _groups(file.path))
    ranked: dict[tuple[int, ...], list[ChangedFile]] = {}
    for file in files:
        rank = tuple(sizes[group] for group in _groups(file.path))
        ranked.setdefault(rank, []).append(file)
    return [file for rank in sorted(ranked) for file in ranked[rank]]


def _groups(path: str) -> Iterator[str]:
    """Yield each tree that holds a file, from the top, and then its own folder."""
    folder = ""
    for name in path.split("/")[:-1]:
        folder += f"{name}/"
        yield folder
    yield f"{folder}."
