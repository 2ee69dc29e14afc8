"""The bytes of source files. Everything here blocks, so it is run in a thread."""

import codecs
import shutil
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO

from uhpkit._environments.store.sources import SourceChange, SourceEntry
from uhpkit._store.database import StorageFailed
from uhpkit._util import bundles
from uhpkit._util.ids import new_id

SETUP_SCRIPT = "setup.sh"
_INSTALLED = frozenset((".venv", "node_modules"))
_MANIFESTS = ("pyproject.toml", "setup.cfg")
_CHUNK_BYTES = 256 * 1024
_MAX_SCRIPT_BYTES = 1024 * 1024


class StagedBlobs:
    """Writes the blobs of one change, and tracks those that no row names."""

    def __init__(self, folder: Path) -> None:
        self.unused: list[str] = []
        self._folder = folder

    def add(
        self, path: str, content: IO[bytes], *, is_program: bool = False
    ) -> SourceEntry:
        """Write a file's bytes to a new blob, and return the entry for it."""
        name = new_id("")
        self.unused.append(name)
        chunk = content.read(_CHUNK_BYTES)
        is_program = is_program or bundles.looks_runnable(chunk)
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with (self._folder / name).open("xb") as blob:
                blob.write(chunk)
                shutil.copyfileobj(content, blob, _CHUNK_BYTES)
                size = blob.tell()
        except OSError as error:
            if error.errno is None:  # A decompressor's error, and not the disk's.
                raise
            raise StorageFailed from error
        return SourceEntry(path, name, size, int(is_program))

    def settle(self, written: Sequence[SourceEntry], change: SourceChange) -> None:
        """Note that rows now name these entries' blobs, and no longer those replaced."""
        kept = {each.blob for each in written}
        self.unused = [name for name in self.unused if name not in kept]
        self.unused += change.unused_blobs


def discard(folder: Path, names: Iterable[str]) -> None:
    """Remove blobs."""
    for name in names:
        (folder / name).unlink(missing_ok=True)


def copy_out(
    folder: Path, entries: Sequence[SourceEntry], target: Path, stop: threading.Event
) -> None:
    """Copy a sorted tree to a new folder, without any installed packages (ENV-7)."""
    target.mkdir(parents=True)
    for entry in entries:
        if stop.is_set():
            return
        file = target / entry.path
        if _INSTALLED.intersection(entry.path.split("/")):
            continue
        if not entry.blob:
            file.mkdir()
            continue
        shutil.copyfile(folder / entry.blob, file)
        file.chmod(0o755 if entry.is_program else 0o644)
        if entry.path == SETUP_SCRIPT and entry.bytes <= _MAX_SCRIPT_BYTES:
            _make_runnable(file)
        elif file.name in _MANIFESTS and entry.bytes <= _MAX_SCRIPT_BYTES:
            # pip and setuptools cannot read these with a byte order mark.
            file.write_bytes(file.read_bytes().removeprefix(codecs.BOM_UTF8))


def _make_runnable(script: Path) -> None:
    """Make a script executable, without the BOM and CRLF that a shell cannot read."""
    text = script.read_bytes().removeprefix(codecs.BOM_UTF8)
    if text.partition(b"\n")[0].endswith(b"\r"):
        text = text.replace(b"\r\n", b"\n")
    script.write_bytes(text)
    script.chmod(0o755)
