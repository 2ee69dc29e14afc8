"""A session's files. Every function here blocks, so it is run in a thread.

An agent controls its workspace, so nothing in there is trusted: no link is followed,
and artifacts are copies kept outside it.
"""

import json
import os
import shutil
import stat
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from uhpkit._store import files
from uhpkit._store.tasks import NewArtifacts
from uhpkit._util.ids import new_id
from uhpkit._util.json import encodable

WORKSPACE = "workspace"
HOME = "home"
PLUGIN_DATA = "plugin-data"
_KNOWN, _BEQUEST = "known.json", ".bequest"
_NOT_ARTIFACTS = frozenset((".git", ".venv", "__pycache__", "node_modules"))
_MAX_DEPTH = 64
# File times come from a coarse clock; a write within one tick could go unnoticed.
_CLOCK_TICK_SECONDS = 0.01


class Attachment(NamedTuple):
    name: str
    size: int
    content: bytes = b""
    stored: str | None = None
    """Where it is within the data folder, if it was not sent inline."""


class Room(NamedTuple):
    """What a session may still add to its artifacts."""

    artifacts: int
    bytes_each: int
    bytes_in_all: int


def _signature(status: os.stat_result) -> list[int]:
    return [status.st_size, status.st_mtime_ns, status.st_ino]


def _known(session: Path) -> dict[str, list[int]]:
    """How each file looked when we last saw it; one that differs is the agent's work."""
    with suppress(FileNotFoundError):
        known: dict[str, list[int]] = json.loads((session / _KNOWN).read_bytes())
        return known
    return {}


def _write_known(file: Path, known: Mapping[str, list[int]]) -> None:
    (draft := file.with_suffix(".draft")).write_text(json.dumps(known))
    draft.replace(file)


def bequeath(session: Path, response_id: str, known: Mapping[str, list[int]]) -> None:
    """Leave what a task saw for the next one, before its ending is committed.

    Afterwards would be too late: another process may be deleting or continuing by then.
    """
    _write_known(session / (response_id + _BEQUEST), known)


def revoke(session: Path, response_id: str) -> None:
    """The ending was not committed, so its files are still to be cited."""
    (session / (response_id + _BEQUEST)).unlink(missing_ok=True)


def inherit(session: Path, response_id: str) -> None:
    """Take over what the last task saw. This task's own is from a try that died."""
    revoke(session, response_id)
    for bequest in session.glob(f"*{_BEQUEST}"):
        with suppress(FileNotFoundError):  # A cancelled start may still be at it.
            bequest.replace(session / _KNOWN)


def place(session: Path, attachments: Sequence[Attachment], data: Path) -> list[Path]:
    workspace = session / WORKSPACE
    if workspace.is_symlink():
        workspace.unlink()
    workspace.mkdir(parents=True, exist_ok=True)
    known, placed = _known(session), []
    names = {each.name for each in attachments}
    for name, _, content, stored in attachments:
        # Renaming into place replaces a link of that name, where writing would follow it.
        draft = session / "input.draft"
        if stored:
            shutil.copyfile(data / stored, draft)
        else:
            draft.write_bytes(content)
        if (workspace / name).is_dir() and not (workspace / name).is_symlink():
            while os.path.lexists(workspace / name) or name in names:
                name = f"_{name}"
        known[name] = _signature(draft.stat())
        placed.append(draft.replace(workspace / name))
    _write_known(session / _KNOWN, known)
    return placed


def settle(session: Path) -> None:
    """Wait until a new write is sure to get a new time."""
    with suppress(FileNotFoundError):
        age = time.time() - (session / _KNOWN).stat().st_mtime
        time.sleep(min(max(_CLOCK_TICK_SECONDS - age, 0), _CLOCK_TICK_SECONDS))


def _walk(workspace: Path) -> Iterator[tuple[str, str, int, os.stat_result]]:
    """The path, name, open folder and status of each regular file."""
    if not workspace.is_dir():
        return
    for folder, folders, names, descriptor in os.fwalk(workspace):
        parts = Path(folder).relative_to(workspace).parts
        folders[:] = sorted(folders) if len(parts) < _MAX_DEPTH else []
        for name in sorted(names):
            with suppress(OSError):
                status = os.stat(name, dir_fd=descriptor, follow_symlinks=False)
                if stat.S_ISREG(status.st_mode):
                    yield "/".join((*parts, name)), name, descriptor, status


def _open_plain(name: str, folder: int) -> BinaryIO | None:
    """The file, unless it is unreadable or has become something else since."""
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


class Collected(NamedTuple):
    harvest: NewArtifacts
    skipped: int
    known: Mapping[str, list[int]]
    """It holds only if the harvest is committed."""


def collect(session: Path, response_id: str, room: Room) -> Collected:
    """Copy out the files that are new or changed."""
    inherit(session, response_id)
    before, known = _known(session), {}
    artifacts: list[files.FileRow] = []
    total = copied = skipped = 0
    for path, name, folder, status in _walk(session / WORKSPACE):
        size = status.st_size
        total += size
        if _NOT_ARTIFACTS.intersection(path.split("/")):
            continue
        known[path] = _signature(status)
        if before.get(path) == known[path]:
            continue
        fits = len(artifacts) < room.artifacts and size <= min(
            room.bytes_each, room.bytes_in_all - copied
        )
        if not (source := _open_plain(name, folder) if fits else None):
            skipped += 1
            continue
        file_id = new_id("file_")
        with source:
            size = _copy(source, session / "artifacts" / file_id, size)
        copied += size
        artifacts.append(
            files.FileRow(
                file_id, session.name, encodable(path), size, int(time.time())
            )
        )
    for other in (HOME, PLUGIN_DATA):
        total += sum(status.st_size for *_, status in _walk(session / other))
    return Collected(NewArtifacts(artifacts, total), skipped, known)


def _copy(source: BinaryIO, target: Path, size: int) -> int:
    """At most `size` bytes, since the file may still be growing."""
    target.parent.mkdir(exist_ok=True)
    try:
        with target.open("xb") as copy:
            while chunk := source.read(min(size - copy.tell(), 1024 * 1024)):
                copy.write(chunk)
            return copy.tell()
    except OSError:
        target.unlink(missing_ok=True)
        raise
