"""Writes into a session's home, where an earlier turn may have left links to anywhere."""

from collections.abc import Mapping
from pathlib import Path

from uhpkit._util import filesystem


def _clear(home: Path, name: str) -> Path:
    """Return a path with nothing at it, and only real folders on the way to it."""
    *parents, last = name.split("/")
    folder = home
    for part in parents:
        folder /= part
        if folder.is_symlink() or not folder.is_dir():
            folder.unlink(missing_ok=True)
            folder.mkdir()
    filesystem.remove(folder / last)
    return folder / last


def write(home: Path, name: str, text: str) -> Path:
    """Replace a file with this text, and return its path."""
    file = _clear(home, name)
    file.write_bytes(text.encode(errors="replace"))
    return file


def link(home: Path, name: str, targets: Mapping[str, Path]) -> Path:
    """Replace a folder with one that holds just these links."""
    folder = _clear(home, name)
    folder.mkdir()
    for entry, target in targets.items():
        (folder / entry).symlink_to(target.absolute())
    return folder
