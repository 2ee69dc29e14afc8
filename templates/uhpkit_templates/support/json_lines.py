"""Streams of JSON values: JSON Lines, and the JSON text sequences of RFC 7464."""

import codecs
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from pydantic_core import from_json

from .api import JsonCodec
from .failures import ProtocolError
from .reply_forms import (
    MAX_EVENT_BYTES,
    InvalidItemError,
    StreamDecoder,
    StreamReply,
    essence,
)

_RECORD_SEPARATOR = b"\x1e"


@dataclass(frozen=True, kw_only=True)
class JsonLinesReply(StreamReply):
    """A stream with a JSON value on each line, or after each record separator."""

    codec: JsonCodec
    is_event_stream: ClassVar[bool] = False

    @property
    def _prefix(self) -> bytes:
        is_sequence = essence(self.media_type).endswith("json-seq")
        return _RECORD_SEPARATOR if is_sequence else b""

    def decoder(self, version: str | None) -> StreamDecoder:
        return _Decoder(self.codec, version, separator=self._prefix or b"\n")

    def encode(self, item: object, event_id: int | None) -> bytes:
        return self.frame([self.codec.dump(item)], None)

    def frame(self, payloads: Sequence[bytes], first_id: int | None) -> bytes:
        prefix = self._prefix
        return b"".join([b"%b%b\n" % (prefix, each) for each in payloads])


@dataclass
class _Decoder(StreamDecoder):
    codec: JsonCodec
    version: str | None
    separator: bytes
    pending: bytearray = field(default_factory=bytearray)

    def feed(self, piece: bytes) -> Iterator[Any]:
        *ends, start = piece.split(self.separator)
        for end in ends:
            self.pending += end
            yield from self.finish()
        self.pending += start
        if len(self.pending) > MAX_EVENT_BYTES:
            raise ProtocolError(f"An item is longer than {MAX_EVENT_BYTES} bytes")
        # A sequence's separator comes before its value, so the next may be long in coming.
        if self.pending.endswith(b"\n") and _is_whole(self.pending):
            yield from self.finish()

    def finish(self) -> Iterator[Any]:
        text = bytes(self.pending).removeprefix(codecs.BOM_UTF8)
        self.pending.clear()
        if not text.strip():
            return
        try:
            yield self.codec.parse(text, self.version)
        except ValueError as error:
            raise InvalidItemError(text, error) from error


def _is_whole(text: bytearray) -> bool:
    try:
        from_json(text)
    except ValueError:
        return False
    return True
