"""A session's folder, its input files, and the index that tells what an agent changed.

Every function here blocks, so it is run in a thread. An agent controls its workspace, so
no link in there is followed.
"""

import io
import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple, Self, TypeAlias

from uhpkit._harness_api.task import TaskFailed
from uhpkit._store.content_folder import copy_with_holes

# The folders of a session.
WORKSPACE = "workspace"
HOME = "home"
SKILLS = "skills"
PLUGINS = "plugins"
PLUGIN_DATA = "plugin-data"

# These two names are part of the data folder's stored format.
_INDEX = "known.json"
_STAGED_SUFFIX = ".bequest"
# File times come from a coarse clock; a write within one tick could go unnoticed.
_CLOCK_TICK_SECONDS = 0.01
# The index is JSON Lines, as encoding a long line would hold the interpreter lock.
_ENTRIES_PER_LINE = 1000


class IndexEntry(NamedTuple):
    """A file as we last saw it. Its signature tells a change without reading it."""

    size: int
    mtime_ns: int
    inode: int
    digest: str | None = None
    """Known if these bytes are an artifact or an input file."""

    @classmethod
    def of(cls, status: os.stat_result, digest: str | None = None) -> Self:
        return cls(status.st_size, status.st_mtime_ns, status.st_ino, digest)

    def has_signature_of(self, other: Self) -> bool:
        return self[:3] == other[:3]


FileIndex: TypeAlias = dict[str, IndexEntry]
"""A workspace's files by path. One that differs from its entry is the agent's work."""


class Attachment(NamedTuple):
    """A file that the caller gave to a task."""

    name: str
    size: int
    content: bytes = b""
    stored: str | None = None
    """Where it is within the data folder, if it was not sent inline."""


def read_index(session: Path) -> FileIndex:
    """Return a session's index, which is empty until it has had files."""
    index: FileIndex = {}
    with suppress(FileNotFoundError), (session / _INDEX).open("rb") as lines:
        for line in lines:
            index |= {
                path: IndexEntry(*each) for path, each in json.loads(line).items()
            }
    return index


def _write_index(file: Path, index: FileIndex) -> None:
    draft = file.with_suffix(".draft")
    entries = iter(index.items())
    try:
        with draft.open("w") as lines:
            while some := dict(islice(entries, _ENTRIES_PER_LINE)):
                print(json.dumps(some), file=lines)
    except OSError:
        draft.unlink(missing_ok=True)
        raise
    draft.replace(file)


def stage_index(session: Path, response_id: str, index: FileIndex) -> None:
    """Leave a task's index for the next task, before this one's ending is committed.

    Afterwards would be too late: another process may be deleting or continuing by then.
    """
    _write_index(session / (response_id + _STAGED_SUFFIX), index)


def discard_staged_index(session: Path, response_id: str) -> None:
    """Drop the index of an ending that was not committed, as its files are still new."""
    (session / (response_id + _STAGED_SUFFIX)).unlink(missing_ok=True)


def apply_staged_index(session: Path, response_id: str) -> None:
    """Make the last task's index the session's, for the task `response_id`."""
    discard_staged_index(session, response_id)  # Its own is from a try that died.
    for staged in session.glob(f"*{_STAGED_SUFFIX}"):
        with suppress(FileNotFoundError):  # A cancelled start may still be at it.
            staged.replace(session / _INDEX)


def place(session: Path, attachments: Sequence[Attachment], data: Path) -> list[Path]:
    """Put attachments into the workspace, and index them so that they are no artifacts."""
    if not attachments:
        return []
    workspace = session / WORKSPACE
    if workspace.is_symlink():
        workspace.unlink()
    workspace.mkdir(parents=True, exist_ok=True)
    index, placed = read_index(session), []
    names = {each.name for each in attachments}
    for attachment in attachments:
        # Renaming into place replaces a link of that name, where writing would follow it.
        draft, name = session / "input.draft", attachment.name
        draft.unlink(missing_ok=True)
        with _open(attachment, data) as source:
            digest, _ = copy_with_holes(source, source.seek(0, os.SEEK_END), draft)
        if (workspace / name).is_dir() and not (workspace / name).is_symlink():
            while os.path.lexists(workspace / name) or name in names:
                name = f"_{name}"
        index[name] = IndexEntry.of(draft.stat(), digest)
        placed.append(draft.replace(workspace / name))
    _write_index(session / _INDEX, index)
    return placed


def _open(attachment: Attachment, data: Path) -> BinaryIO:
    if not attachment.stored:
        return io.BytesIO(attachment.content)
    try:
        return (data / attachment.stored).open("rb")
    except FileNotFoundError:
        message = f"The file {attachment.name!r} was deleted before the task started."
        raise TaskFailed(message, code="file_not_found") from None


def wait_for_clock_tick(session: Path) -> None:
    """Wait until a new write is sure to get a new time."""
    with suppress(FileNotFoundError):
        age = time.time() - (session / _INDEX).stat().st_mtime
        time.sleep(min(max(_CLOCK_TICK_SECONDS - age, 0), _CLOCK_TICK_SECONDS))
