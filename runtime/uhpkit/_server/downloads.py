"""Files on disk as answers."""

import mimetypes
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from uhpkit_api.server import Download

_CHUNK_BYTES = 256 * 1024


def chunks(source: BinaryIO) -> Iterator[bytes]:
    with source:
        while chunk := source.read(_CHUNK_BYTES):
            yield chunk


def of_file(file: Path, name: str, size: int) -> Download:
    """It is opened now, so that a deletion cannot cut the answer short."""
    media_type, encoding = mimetypes.guess_type(f"./{name}", strict=False)
    content = chunks(file.open("rb"))
    return Download(content, None if encoding else media_type, Path(name).name, size)
