"""Keeps a session's skills and plugins as its harness has them. It all blocks.

A manifest records each file as it was written. So a turn writes only what the harness
has changed, or an earlier task has spoiled.
"""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from uhpkit._store.content_folder import Content, ContentFolder
from uhpkit._tasks import workspace
from uhpkit._util import bundles, filesystem
from uhpkit_api import models

_MANIFEST = "layout.json"
_TEMPORARY = "layout.temporary"
_ROOTS = (workspace.SKILLS, workspace.PLUGINS)


class WantedFile(NamedTuple):
    """A file of a skill or a plugin."""

    file: models.SkillFile
    is_command: bool = False


class _Written(NamedTuple):
    fingerprint: str
    signature: list[int]
    """Its inode, and what a write or a change of mode would change."""
    content_name: str | None
    """None for a copy that is the session's own."""
    disk_bytes: int


def update(
    session: Path, wanted: Mapping[str, WantedFile], shared: ContentFolder | None
) -> None:
    """Make the folders of skills and plugins hold these files, by path, and no others.

    They are links to content in `shared`, or else copies that are the session's own.
    """
    before = _read_manifest(session) or {}
    fingerprints = {
        path: _fingerprint(file, is_shared=bool(shared))
        for path, file in wanted.items()
    }
    current = {
        path: written
        for path, written in before.items()
        if written.fingerprint == fingerprints.get(path)
    }
    try:
        manifest = _remove_all_but(session, current)
    except OSError:  # A task has changed the mode of a folder.
        manifest = {}
        for root in _ROOTS:
            filesystem.remove(session / root)
    try:
        for path in wanted.keys() - manifest.keys():
            target = session / path
            manifest[path] = _write(target, wanted[path], fingerprints[path], shared)
    finally:
        if shared and manifest != before:
            shared.prune(filter(None, (each.content_name for each in before.values())))
    if manifest != before:
        draft = session / f"{_MANIFEST}.draft"
        draft.write_text(json.dumps(manifest))
        draft.replace(session / _MANIFEST)


def mark_temporary(session: Path) -> None:
    """Have a session's skills and plugins last only until its task ends."""
    session.mkdir(parents=True, exist_ok=True)
    (session / _TEMPORARY).touch()


def remove_temporary(session: Path) -> None:
    """Remove the skills and plugins of a session that is marked, as its task ends."""
    if (session / _TEMPORARY).exists():
        for name in (_MANIFEST, *_ROOTS):
            filesystem.remove(session / name)


def stored_contents(session: Path) -> dict[int, Content] | None:
    """Return the content that a session shares, by inode, or None if none was laid out."""
    manifest = _read_manifest(session)
    if manifest is None:
        return None
    return {
        written.signature[0]: Content(written.content_name, written.disk_bytes)
        for written in manifest.values()
        if written.content_name
    }


def _read_manifest(session: Path) -> dict[str, _Written] | None:
    try:
        manifest = json.loads((session / _MANIFEST).read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return {path: _Written(*values) for path, values in manifest.items()}


def _fingerprint(wanted: WantedFile, *, is_shared: bool) -> str:
    """Return what tells whether a file must be written again, without decoding it."""
    file = wanted.file
    form = bytes([bool(file.content_b64), wanted.is_command, is_shared])
    digest = hashlib.sha256(form)
    digest.update((file.content_b64 or file.content or "").encode())
    return digest.hexdigest()


def _signature(status: os.stat_result) -> list[int]:
    return [status.st_ino, status.st_size, status.st_mtime_ns, status.st_mode]


def _remove_all_but(session: Path, kept: Mapping[str, _Written]) -> dict[str, _Written]:
    """Remove all but the files that are still as they were written, and return those."""
    folders = {str(folder) for path in kept for folder in Path(path).parents}
    intact = {}
    unvisited = list(_ROOTS)
    while unvisited:
        path = unvisited.pop()
        entry = session / path
        if path in kept and kept[path].signature == _signature(entry.lstat()):
            intact[path] = kept[path]
        elif path in folders and not entry.is_symlink() and entry.is_dir():
            unvisited += [f"{path}/{name}" for name in os.listdir(entry)]
        else:
            filesystem.remove(entry)
    return intact


def _write(
    target: Path, wanted: WantedFile, fingerprint: str, shared: ContentFolder | None
) -> _Written:
    [data] = bundles.decode([wanted.file.model_dump()]).values()
    is_program = wanted.is_command or bundles.looks_runnable(data)
    target.parent.mkdir(parents=True, exist_ok=True)
    if shared:
        content = shared.add_read_only(data, 0o755 if is_program else 0o644, target)
        return _Written(fingerprint, _signature(target.stat()), *content)
    target.write_bytes(data)
    if is_program:
        target.chmod(0o755)
    # File times come from a coarse clock, and a write just after ours must show.
    earlier = target.stat().st_mtime - 1
    os.utime(target, (earlier, earlier))
    return _Written(fingerprint, _signature(target.stat()), None, 0)
