"""Files on disk as answers."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from uhpkit._util import media_types
from uhpkit_api.server import Download

_CHUNK_BYTES = 256 * 1024


def chunks(source: BinaryIO) -> Iterator[bytes]:
    with source:
        while chunk := source.read(_CHUNK_BYTES):
            yield chunk


def etag(stored_name: str) -> str:
    """A stored file never changes, and its name is never used again."""
    return f'"{stored_name}"'


def of_file(
    file: Path, name: str, size: int, modified_at: int | None = None
) -> Download:
    """A stored file, opened now so that a deletion cannot cut the answer short."""
    return Download(
        file.open("rb"),
        media_type=media_types.for_name(name),
        filename=Path(name).name,
        size=size,
        etag=etag(file.name),
        modified_at=modified_at,
    )
