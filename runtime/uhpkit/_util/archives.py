"""Opens archives that others made, without letting their headers use up memory."""

import lzma
import tarfile
import zipfile
import zlib
from contextlib import suppress
from typing import IO, Any

_FORMAT_ERRORS = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError)
DAMAGE_ERRORS = (*_FORMAT_ERRORS, EOFError, OSError, ValueError, RuntimeError)
"""What reading a damaged archive raises."""

_MAX_HEADER_BYTES = 64 * 1024
_EXTENDED_HEADERS = (b"L", b"K", b"x", b"X", b"g")  # GNU's long names, and pax.


class _TarMember(tarfile.TarInfo):
    """A member of a tar archive whose extended headers are bounded."""

    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        """Refuse a long header, which tarfile would read whole before it yields a member."""
        if self.type in _EXTENDED_HEADERS and self.size > _MAX_HEADER_BYTES:
            raise ValueError(f"a header is over the limit of {_MAX_HEADER_BYTES} bytes")
        return super()._proc_member(archive)  # type: ignore[misc]


def open_tar(file: IO[bytes]) -> tarfile.TarFile | None:
    """Open a tar archive with any compression, or return None if this is not one."""
    with suppress(tarfile.TarError):
        return tarfile.open(fileobj=file, tarinfo=_TarMember)
    return None


def open_zip(file: IO[bytes]) -> zipfile.ZipFile:
    """Open a zip archive, reading its names as UTF-8 if they can be."""
    # macOS writes UTF-8 names without saying so; Windows writes the format's default.
    with suppress(UnicodeDecodeError):
        return zipfile.ZipFile(file, metadata_encoding="utf-8")
    return zipfile.ZipFile(file)


def zip_index_bytes(file: IO[bytes]) -> int | None:
    """Return the size of what zipfile would load on opening, or None if this is no zip."""
    private: Any = zipfile  # It has no public way to ask without loading the index.
    record = private._EndRecData(file)  # noqa: SLF001
    return int(record[private._ECD_SIZE]) if record else None  # noqa: SLF001


def check_method(member: zipfile.ZipInfo) -> None:
    """Refuse a member that is neither stored nor deflated.

    zipfile unpacks other methods with no bound, whatever size is declared.
    """
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{member.filename!r} is compressed, but not by deflate")
