"""Streams whose items are whole server-sent events: a name, data, an id and a retry time."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json, to_json

from .api import JsonCodec
from .reply_forms import InvalidItemError, StreamDecoder, StreamReply

_LINE_END = re.compile(r"\r\n|\r|\n")
_UNNAMED = "message"


@dataclass(frozen=True, kw_only=True)
class WholeEventsReply(StreamReply):
    """An event stream as `itemSchema` describes it."""

    codec: JsonCodec | None = None
    """The type of the events whose data is JSON, which they hold parsed."""
    text_codec: JsonCodec | None = None
    """The type of the events whose data is text."""

    def decoder(self, version: str | None) -> StreamDecoder:
        return _Decoder(self, version)

    def encode(self, item: object, event_id: int | None) -> bytes:
        fields = self._dump(item)
        lines = []
        for name in ("event", "id", "retry"):
            if fields.get(name) is not None:
                if re.search(r"[\r\n\0]", str(fields[name])):
                    raise ValueError(f"an event's {name} must be one line, with no NUL")
                lines.append(f"{name}: {fields[name]}\n")
        if fields.get("data") is not None:
            lines += [f"data: {line}\n" for line in _LINE_END.split(fields["data"])]
        return "".join([*lines, "\n"]).encode()

    def _dump(self, item: object) -> dict[str, Any]:
        """An item's fields, with its data as text."""
        if self.codec:
            try:
                fields: dict[str, Any] = from_json(self.codec.dump(item))
            except ValueError:
                if not self.text_codec:
                    raise
            else:
                if "data" in fields:
                    fields["data"] = to_json(fields["data"]).decode()
                return fields
        assert self.text_codec
        return dict(from_json(self.text_codec.dump(item)))


@dataclass
class _Decoder(StreamDecoder):
    reply: WholeEventsReply
    version: str | None
    last_id: str = ""

    def feed(self, piece: Any) -> Iterable[Any]:
        sets_state = piece.retry is not None or piece.id != self.last_id
        self.last_id = piece.id
        if sets_state and not piece.data and piece.event == _UNNAMED:
            return ()  # It is only there for reconnecting.
        failures = []
        for codec, fields in self._readings(piece):
            try:
                if codec is self.reply.codec and "data" in fields:
                    fields["data"] = from_json(piece.data, allow_inf_nan=False)
                return (codec.load(fields, self.version),)
            except ValueError as error:
                failures.append(error)
        # Unless the schema has a place for them, these keep a stream alive or end it.
        if piece.data in ("", "[DONE]"):
            return ()
        raise InvalidItemError(piece.data.encode(), failures[0])

    def _readings(self, piece: Any) -> Iterator[tuple[JsonCodec, dict[str, Any]]]:
        """Each type that an event may have, with the fields to try it on."""
        fields = {"data": piece.data, "id": piece.id or None, "retry": piece.retry}
        fields = {name: value for name, value in fields.items() if value is not None}
        # The parser does not tell an event with no name from one with the default name.
        names = [{"event": piece.event}]
        if piece.event == _UNNAMED:
            names.insert(0, {})
        for name in names:
            for codec in filter(None, (self.reply.codec, self.reply.text_codec)):
                yield codec, fields | name
                if not piece.data and name and piece.event != _UNNAMED:
                    yield codec, {k: v for k, v in fields.items() if k != "data"} | name
