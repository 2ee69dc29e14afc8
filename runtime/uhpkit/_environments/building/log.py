"""The log of a running build."""

import asyncio

from uhpkit._environments.sandbox.registries import RegistryAccess
from uhpkit._util.redaction import Redactor

_GAP = b"\n[the log is over its limit, so its middle is left out]\n"


class BuildLog:
    """A build's output and current stage. Past `max_bytes`, the middle is dropped."""

    def __init__(self, max_bytes: int) -> None:
        self.stage = ""
        self.changed = asyncio.Event()
        self.redactor = Redactor()
        self._half = (max_bytes - len(_GAP)) // 2
        self._kept = bytearray()
        self._gap = b""
        self._longest_secret = 0

    @property
    def content(self) -> bytes:
        return bytes(self._kept[: self._half] + self._gap + self._kept[self._half :])

    def hide_secrets(self, access: RegistryAccess) -> None:
        """Keep the operator's secrets out of all that is written from now on (AUTH-3)."""
        self.redactor = access.redactor()
        sizes = (len(each.encode(errors="replace")) for each in access.secrets())
        self._longest_secret = max(sizes, default=0)

    def write(self, chunk: bytes) -> None:
        """Add a piece of a command's output."""
        # A secret may have begun in the chunk before, so the end is searched again.
        start = max(len(self._kept) - self._longest_secret, 0)
        # This error handler gives back, unchanged, the bytes that are not UTF-8.
        text = (self._kept[start:] + chunk).decode(errors="surrogateescape")
        self._kept[start:] = self.redactor.redact(text).encode(errors="surrogateescape")
        # The end is kept, since that is where a failure is explained.
        if len(self._kept) > 2 * self._half:
            del self._kept[self._half : -self._half]
            self._gap = _GAP
        self.changed.set()

    def write_line(self, line: str) -> None:
        """Add a line of our own."""
        self.write(f"{line}\n".encode())

    def begin_stage(self, stage: str) -> None:
        """Record that the build has reached a stage."""
        self.stage = stage
        self.write_line(f"== {stage}")
