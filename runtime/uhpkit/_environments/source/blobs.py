"""The bytes of source files. Everything here blocks, so it is run in a thread."""

import codecs
import shutil
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO

from uhpkit._environments.store.sources import SourceEntry
from uhpkit._store.database import StorageFailed
from uhpkit._util import bundles
from uhpkit._util.ids import new_id

SETUP = "setup.sh"
_INSTALLED = frozenset((".venv", "node_modules"))
_MANIFESTS = ("pyproject.toml", "setup.cfg")
_CHUNK_BYTES = 256 * 1024
_MAX_SCRIPT_BYTES = 1024 * 1024


class StagedBlobs:
    """Blobs that no record names yet."""

    def __init__(self, folder: Path) -> None:
        self.names: list[str] = []
        self._folder = folder

    def add(
        self, path: str, content: IO[bytes], *, is_program: bool = False
    ) -> SourceEntry:
        self.names.append(name := new_id(""))
        chunk, size = content.read(_CHUNK_BYTES), 0
        is_program = is_program or bundles.looks_runnable(chunk)
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with (self._folder / name).open("xb") as blob:
                while chunk:
                    size += blob.write(chunk)
                    chunk = content.read(_CHUNK_BYTES)
        except OSError as error:
            if error.errno is None:  # A decompressor's complaint, and not the disk's.
                raise
            raise StorageFailed from error
        return SourceEntry(path, name, size, int(is_program))


def discard(folder: Path, names: Iterable[str]) -> None:
    for name in names:
        (folder / name).unlink(missing_ok=True)


def copy_out(
    folder: Path, entries: Sequence[SourceEntry], target: Path, stop: threading.Event
) -> None:
    """ENV-7: lay out a snapshot, whose folders come before what is in them."""
    target.mkdir(parents=True)
    for entry in entries:
        if stop.is_set():
            return
        place = target / entry.path
        if _INSTALLED.intersection(entry.path.split("/")):
            continue
        if not entry.blob:
            place.mkdir()
            continue
        shutil.copyfile(folder / entry.blob, place)
        place.chmod(0o755 if entry.is_program else 0o644)
        if entry.path == SETUP and entry.bytes <= _MAX_SCRIPT_BYTES:
            _make_runnable(place)
        elif place.name in _MANIFESTS and entry.bytes <= _MAX_SCRIPT_BYTES:
            # pip and setuptools cannot read these with a byte order mark.
            place.write_bytes(place.read_bytes().removeprefix(codecs.BOM_UTF8))


def _make_runnable(script: Path) -> None:
    """A shell cannot read a script as Windows editors save it."""
    text = script.read_bytes().removeprefix(codecs.BOM_UTF8)
    if text.partition(b"\n")[0].endswith(b"\r"):
        text = text.replace(b"\r\n", b"\n")
    script.write_bytes(text)
    script.chmod(0o755)
