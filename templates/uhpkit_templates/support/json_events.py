"""Streams of server-sent events of which only the data counts, and is JSON."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from .api import JsonCodec
from .reply_forms import InvalidItemError, StreamDecoder, StreamReply


@dataclass(frozen=True, kw_only=True)
class JsonEventsReply(StreamReply):
    """An event stream whose items are the JSON values in its events' data."""

    codec: JsonCodec

    def decoder(self, version: str | None) -> StreamDecoder:
        return _Decoder(self.codec, version)

    def encode(self, item: object, event_id: int | None) -> bytes:
        return self.frame([self.codec.dump(item)], event_id)


@dataclass
class _Decoder(StreamDecoder):
    codec: JsonCodec
    version: str | None

    def feed(self, piece: Any) -> Iterable[Any]:
        # Servers that imitate OpenAI end with a marker that is no event.
        if piece.data in ("", "[DONE]"):
            return ()
        try:
            return (self.codec.parse(piece.data, self.version),)
        except ValueError as error:
            raise InvalidItemError(piece.data.encode(), error) from error
