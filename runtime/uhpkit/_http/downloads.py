"""Files on disk as answers."""

import io
import time
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from uhpkit._store.files import FileRow
from uhpkit._util import filenames, media_types
from uhpkit_api.server import Download

_CHUNK_BYTES = 256 * 1024


def chunks(source: BinaryIO) -> Iterator[bytes]:
    """Yield a file's bytes, and close it."""
    with source:
        while chunk := source.read(_CHUNK_BYTES):
            yield chunk


def etag(stored_name: str) -> str:
    """Return a stored file's ETag: its name, as it never changes or is used again."""
    return f'"{stored_name}"'


def of_file(
    file: Path,
    name: str,
    size: int,
    modified_at: int | None = None,
    media_type: str | None = None,
) -> Download:
    """Return a stored file, opened now so that a deletion cannot cut the answer short."""
    return Download(
        file.open("rb"),
        media_type=media_type or media_types.for_name(name),
        filename=Path(name).name or "file",  # Only a named file is an attachment.
        size=size,
        etag=etag(file.name),
        modified_at=modified_at,
    )


class _ZipOutput(io.RawIOBase):
    """Takes what zipfile writes. As it cannot seek, the archive is made in one pass."""

    def __init__(self) -> None:
        self._pending = bytearray()

    def write(self, data: Any) -> int:
        self._pending += data
        return len(data)

    def take(self) -> bytes:
        data, self._pending = bytes(self._pending), bytearray()
        return data


def zipped(members: Sequence[tuple[FileRow, Path]]) -> Iterator[bytes]:
    """Yield a zip archive of stored files, piece by piece. It blocks."""
    output = _ZipOutput()
    # FILE-8: Windows would read these two as parts of a path.
    names = [row.filename.replace("\\", "_").replace(":", "_") for row, _ in members]
    with zipfile.ZipFile(output, "w") as archive:
        for name, (row, file) in zip(filenames.distinct(names), members, strict=True):
            info = zipfile.ZipInfo(name, time.gmtime(row.created_at)[:6])
            info.compress_type, info.file_size = zipfile.ZIP_DEFLATED, row.bytes
            info.external_attr = 0o644 << 16
            with archive.open(info, "w") as member:
                for chunk in chunks(file.open("rb")):
                    member.write(chunk)
                    yield output.take()
    yield output.take()
