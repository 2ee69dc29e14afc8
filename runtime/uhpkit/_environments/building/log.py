"""A build's stage and log."""

import asyncio

from uhpkit._environments.masking import Mask

_GAP = b"\n[the log is over its limit, so its middle is left out]\n"


class BuildLog:
    def __init__(self, max_bytes: int) -> None:
        self.mask = Mask()
        self.stage = ""
        self.has_news = asyncio.Event()
        self._half = (max_bytes - len(_GAP)) // 2
        self._kept = bytearray()
        self._has_gap = False

    @property
    def log(self) -> bytes:
        head, tail = self._kept[: self._half], self._kept[self._half :]
        return bytes(head + _GAP * self._has_gap + tail)

    def write(self, chunk: bytes) -> None:
        # A secret may have begun in the chunk before.
        start = max(len(self._kept) - self.mask.longest, 0)
        self._kept[start:] = self.mask.over_bytes(bytes(self._kept[start:]) + chunk)
        # The end is kept, since that is where a failure is explained.
        if len(self._kept) > 2 * self._half:
            del self._kept[self._half : -self._half]
            self._has_gap = True
        self.has_news.set()

    def say(self, line: str) -> None:
        self.write(f"{line}\n".encode())

    def begin(self, stage: str) -> None:
        self.stage = stage
        self.say(f"== {stage}")
