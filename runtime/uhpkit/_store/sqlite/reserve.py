"""Disk space that is kept back, because even a deletion must first write to the log."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

_RESERVE_BYTES = 8 * 2**20
_SHARE_OF_DISK = 8  # A tiny disk gives no more than an eighth.


class Reserve:
    """A file that holds nothing but its space."""

    def __init__(self, file: Path) -> None:
        self._file = file
        disk_bytes = shutil.disk_usage(file.parent).total
        self.size = min(_RESERVE_BYTES, disk_bytes // _SHARE_OF_DISK)

    def give_up(self) -> None:
        """Free the space."""
        with suppress(OSError):
            os.truncate(self._file, 0)

    def take_back(self, unused_bytes: int) -> None:
        """Hold the space again, or as much of it as the disk has.

        A database does not shrink when rows are deleted, and its `unused_bytes` can be
        written only through the log. So they stand in for up to half of the reserve.
        """
        with (
            suppress(OSError),
            open(self._file, "ab", buffering=0, opener=_open_privately) as file,
        ):
            held, free = file.tell(), shutil.disk_usage(self._file.parent).free
            is_tight = held + free < 2 * self.size
            spared = min(unused_bytes, self.size // 2) if is_tight else 0
            wanted = min(self.size - spared, held + free)
            if wanted <= held:
                file.truncate(wanted)
            elif hasattr(os, "posix_fallocate"):
                os.posix_fallocate(file.fileno(), 0, wanted)
            else:
                file.write(bytes(wanted - held))


def _open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
