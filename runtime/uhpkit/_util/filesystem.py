"""Writing and removing folders. Every function here blocks."""

import math
import os
import shutil
import subprocess
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from uhpkit._util import bundles


def disk_bytes(status: os.stat_result) -> int:
    """Return the room that a file takes: its blocks, and so not its holes."""
    return status.st_blocks * 512


def write_tree(root: Path, contents: Mapping[str, bytes]) -> None:
    """Replace a folder with files whose paths have been checked."""
    remove(root)
    root.mkdir(parents=True)
    for name, content in contents.items():
        file = root / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        if bundles.looks_runnable(content):
            file.chmod(0o755)


def remove(root: Path) -> None:
    """Delete a tree, whatever modes an agent gave it, and whoever else deletes it."""
    if root.is_symlink() or not root.is_dir():
        root.unlink(missing_ok=True)
        return
    with suppress(RecursionError):
        shutil.rmtree(root, ignore_errors=True)
    if root.exists():
        # Neither program follows links, and neither minds how deep a tree is.
        subprocess.run(["chmod", "-R", "u+rwx", root], check=False, capture_output=True)
        removal = subprocess.run(["rm", "-rf", root], check=False, capture_output=True)
        if removal.returncode:
            raise OSError(f"{root} could not be removed: {removal.stderr[:200]!r}")


def prune(root: Path, kept: Collection[object], before: float = math.inf) -> None:
    """Delete a folder's entries, except those in `kept` or changed since `before`."""
    for name in os.listdir(root) if root.is_dir() else ():
        with suppress(FileNotFoundError):
            if name not in kept and (root / name).lstat().st_mtime < before:
                remove(root / name)
