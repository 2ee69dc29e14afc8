"""The form in which a large response's events and body are held and stored.

The protocol repeats a message's text in five events and in the body. So a large response
keeps the JSON of its output items once, as its *shared output*, and its events and body are
*skeletons*: JSON in which some strings are references to ranges of that output. A small
response has no references, and is plain JSON.

A reference lies between two raw control bytes, which JSON never has, so no text can pass
for one. In a parsed skeleton it is a *placeholder*: a string between two copies of a secret
that never leaves this process.
"""

import re
import secrets
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple, Self, cast

from uhpkit._util.json import dumps, loads

PIECE_BYTES = 256 * 1024
"""The most shared output that is stored in one row, or sent in one write."""

_DELIMITER = b"\x1e"
_BEFORE_CHECKPOINT = b"\x1f"
_CHECKPOINT = re.compile(_BEFORE_CHECKPOINT + b".*")
_SECRET = secrets.token_hex(16)
_SECRET_BYTES = _SECRET.encode()

ReferenceKind = Literal["text", "escaped", "items"]


class Reference(NamedTuple):
    """A range of a response's shared output."""

    kind: ReferenceKind
    """`text` is part of a string, and `escaped` is the same inside JSON that is itself in
    a string. `items` are members of an array, which replace the string that holds them."""
    start: int
    size: int
    item_count: int = 0

    @classmethod
    def parse(cls, written: str) -> Self:
        kind, *numbers = written.split(":")
        return cls(cast(ReferenceKind, kind), *map(int, numbers))

    def placeholder(self) -> str:
        """Return the string that stands for the range until it is encoded."""
        kind, start, size, item_count = self
        return f"{_SECRET}{kind}:{start}:{size}:{item_count}{_SECRET}"


def reference_in(value: object) -> Reference | None:
    """Return the reference that a value of a parsed skeleton holds, if any."""
    if isinstance(value, str) and _SECRET in value:
        return Reference.parse(value.split(_SECRET)[1])
    return None


def encode(value: object) -> bytes:
    """Return the skeleton of a value that may hold placeholders."""
    return of_json(dumps(value))


def of_json(encoded: bytes) -> bytes:
    """Return the skeleton of JSON that was encoded with its placeholders."""
    return encoded.replace(_SECRET_BYTES, _DELIMITER)


def decode(skeleton: bytes) -> Any:
    """Parse a skeleton. Its references become placeholders."""
    return loads(_without_checkpoint(skeleton).replace(_DELIMITER, _SECRET_BYTES))


def is_whole(skeleton: bytes) -> bool:
    """Say whether a skeleton is plain JSON, which can be sent as it is."""
    # Looking for a byte as a number is several times faster.
    return _DELIMITER[0] not in skeleton and _BEFORE_CHECKPOINT[0] not in skeleton


def as_plain(events: Sequence[bytes]) -> Sequence[bytes] | None:
    """Return events as plain JSON, or None if one has a reference."""
    lines = b"\n".join(events)
    if is_whole(lines):
        return events
    return None if _DELIMITER[0] in lines else _CHECKPOINT.sub(b"", lines).split(b"\n")


def split(skeleton: bytes) -> Iterator[bytes | Reference]:
    """Yield a skeleton's own bytes and its references, in order."""
    own, *rest = _without_checkpoint(skeleton).split(_DELIMITER)
    for written, following in zip(rest[::2], rest[1::2], strict=True):
        reference = Reference.parse(written.decode())
        has_quotes = reference.kind != "items"
        yield own if has_quotes else own[:-1]
        yield reference
        own = following if has_quotes else following[1:]
    yield own


def whole_size(skeleton: bytes) -> int | None:
    """Return the size of the JSON that a skeleton stands for, if it can be told."""
    size = 0
    for part in split(skeleton):
        if isinstance(part, Reference) and part.kind == "escaped":
            return None
        size += part.size if isinstance(part, Reference) else len(part)
    return size


class Checkpoint(NamedTuple):
    """How a large response's output stands after an event.

    The last event of each commit has one, so a reader need not go through the others.
    """

    size: int
    """How much shared output there is. Any more is for events that are not committed."""
    items: Reference
    """The items that are done."""
    open_kind: Literal["message", "reasoning"] | None
    text_start: int
    text_length: int
    """In characters."""

    def added_to(self, event: bytes) -> bytes:
        return event + _BEFORE_CHECKPOINT + dumps(self)


def checkpoint_of(event: bytes) -> Checkpoint | None:
    """Return the checkpoint that was added to an event, if one was."""
    written = event.partition(_BEFORE_CHECKPOINT)[2]
    if not written:
        return None
    size, items, *open_text = loads(written)
    return Checkpoint(size, Reference(*items), *open_text)


def _without_checkpoint(skeleton: bytes) -> bytes:
    return skeleton.partition(_BEFORE_CHECKPOINT)[0]
