"""A response's output items: as objects while they are small, and then as shared JSON.

`_store/skeletons.py` explains the shared form. It is the inside of the `output` array, and
grows only at its end, so an item that is open is written as far as its text has come.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, cast

from uhpkit._store.skeletons import Checkpoint, Reference
from uhpkit._util.json import dumps, encodable
from uhpkit_api import typed_dicts as wire

TextKind = Literal["message", "reasoning"]
ItemStatus = Literal["in_progress", "completed", "incomplete", "failed"]

SLICE_LENGTH = 32 * 1024
"""How many characters are encoded at once, and the most that a delta has."""
SHORT_LENGTH = 64
"""A delta of fewer characters is the usual one. Its event always holds it."""
# Up to this weight, which is about a character for each, an output stays as objects.
_SMALL_WEIGHT = 64 * 1024
_ITEM_WEIGHT = 128
_PIECE_WEIGHT = 4
# A reference to less than this would save nothing.
_MIN_REFERENCE_BYTES = 64
_GAP = Reference("text", 0, 0).placeholder()


def encode_slices(text: str) -> Iterator[bytes]:
    """Yield a text as it is written in a JSON string, a slice at a time."""
    for start in range(0, len(text), SLICE_LENGTH):
        yield dumps(encodable(text[start : start + SLICE_LENGTH]))[1:-1]


@dataclass(slots=True)
class OpenText:
    """The message, or the reasoning, whose text is still arriving."""

    kind: TextKind
    item_id: str
    message_id: str | None = None
    pieces: list[str] = field(default_factory=list)
    """The text that is not in the shared output, which is all of it while that is small."""
    weighed_count: int = 0
    """How many of those pieces count towards the output's weight."""
    start: int = 0
    """Where its text begins in the shared output, once there is one."""
    length: int = 0
    """How many characters it has there."""

    def part(
        self, text: str, annotations: Sequence[wire.Annotation] = ()
    ) -> wire.ContentPart:
        if self.kind == "reasoning":
            return {"type": "summary_text", "text": text}
        return {"type": "output_text", "text": text, "annotations": list(annotations)}

    def item(
        self, status: ItemStatus, parts: list[wire.ContentPart]
    ) -> wire.AnyOutputItem:
        if self.kind == "reasoning":
            return wire.ReasoningItem(
                id=self.item_id, status=status, type="reasoning", summary=parts
            )
        return wire.MessageItem(
            id=self.item_id,
            status=status,
            type="message",
            role="assistant",
            content=parts,
        )


class Output:
    """The items of one response. What it returns as text may be a placeholder."""

    def __init__(self, response_id: str, shared: bytearray | None = None) -> None:
        self.shared = bytearray() if shared is None else shared
        self.size = 0
        """How much of `shared` is ours. A later commit may have put more there."""
        self.referred_bytes = 0
        """How much text the events refer to, and do not hold."""
        self.count = 0
        """How many items are done."""
        self.is_large = False
        self.open_text: OpenText | None = None
        self._id_stem = response_id.removeprefix("resp")
        self._weight = 0
        self._small_items: list[wire.AnyOutputItem] = []
        self._done_size = 0

    def next_id(self, prefix: str) -> str:
        """Return an id for the next item, from its response's id and its position."""
        return f"{prefix}{self._id_stem}_{self.count}"

    def stays_small(self, length: int) -> bool:
        """Make room for more characters, and say whether the output is still small."""
        self._weight += length
        if self.is_large:
            return False
        if self._weight <= _SMALL_WEIGHT:
            return True
        self._share()
        return False

    def can_hold(self, length: int) -> bool:
        """Say whether the open text may take a piece of this length, and stay as it is."""
        self.settle()
        return not self.is_large and self._weight + length <= _SMALL_WEIGHT

    def settle(self, more: int = 0) -> None:
        """Account for the pieces that were added to the open text since the last call.

        Doing so for each piece would double the cost of an event.
        """
        text = self.open_text
        if not text:
            return
        new = text.pieces[text.weighed_count :]
        text.weighed_count = len(text.pieces)
        if not self.stays_small(more + sum(map(len, new)) + len(new) * _PIECE_WEIGHT):
            joined, text.pieces, text.weighed_count = "".join(text.pieces), [], 0
            text.length += len(joined)
            for encoded in encode_slices(joined):
                self._append(encoded)

    def open(self, kind: TextKind, message_id: str | None = None) -> OpenText:
        """Begin a message or reasoning."""
        self._weight += _ITEM_WEIGHT
        text = self.open_text = OpenText(kind, self._text_id(kind), message_id)
        if self.is_large:
            self._begin_text(text)
        return text

    def add_slices(
        self, text: OpenText, delta: str, slices: Iterable[bytes] | None
    ) -> Iterator[str]:
        """Add a text that `can_hold` has refused, and yield a delta for each slice."""
        self.settle(len(delta))
        text.length += len(delta)
        for index, encoded in enumerate(slices or encode_slices(delta)):
            start = self.size
            self._append(encoded)
            if len(encoded) < _MIN_REFERENCE_BYTES:
                offset = index * SLICE_LENGTH
                yield encodable(delta[offset : offset + SLICE_LENGTH])
            else:
                self.referred_bytes += len(encoded)
                yield self._placeholder(start)

    def text_so_far(self, text: OpenText) -> tuple[str, int]:
        """Return all of the open text, and its length."""
        if self.is_large:
            self.settle()
            return self._placeholder(text.start) if text.length else "", text.length
        joined = "".join(text.pieces)
        return joined, len(joined)

    def close(
        self, text: OpenText, status: ItemStatus, part: wire.ContentPart
    ) -> wire.AnyOutputItem:
        """End the open text, and return its item."""
        item = text.item(status, [part])
        if self.is_large:
            self._append(_around_gap(text.item(status, [part | {"text": _GAP}]))[1])
        self.open_text = None
        self._count(item)
        return item

    def add_whole(
        self,
        item: wire.FunctionCallItem | wire.FunctionCallOutputItem,
        key: Literal["arguments", "output"],
        text: str,
        slices: Iterable[bytes] | None,
    ) -> str:
        """Add a tool's call or result, which has this text, and return the text."""
        name = item["name"] if item["type"] == "function_call" else ""
        if self.stays_small(
            _ITEM_WEIGHT + len(name) + len(item["call_id"]) + len(text)
        ):
            text = encodable(text)
        else:
            before, after = _around_gap({**item, key: _GAP})
            self._begin_item(before)
            start = self.size
            for encoded in slices or encode_slices(text):
                self._append(encoded)
            if self.size - start < _MIN_REFERENCE_BYTES:
                text = encodable(text)
            else:
                self.referred_bytes += self.size - start
                text = self._placeholder(start)
            self._append(after)
        self._count(cast(wire.AnyOutputItem, {**item, key: text}))
        return text

    def add_item(self, item: wire.InputRequestItem) -> None:
        """Add an item that has no long text."""
        encoded = dumps(item)
        if not self.stays_small(_ITEM_WEIGHT + len(encoded)):
            self._begin_item(encoded)
        self._count(item)

    def items(self) -> list[wire.AnyOutputItem]:
        """Return the output as it stands. One placeholder may stand for many items."""
        items = list(self._small_items)
        if self.is_large and self.count:
            items.append(cast(wire.AnyOutputItem, self._done_items().placeholder()))
        text = self.open_text
        if text:
            part = text.part(self.text_so_far(text)[0])
            items.append(text.item("in_progress", [part]))
        return items

    def checkpoint(self) -> Checkpoint:
        """Return what `restore` needs to go on with a large output."""
        self.settle()
        text = self.open_text
        if not text:
            return Checkpoint(self.size, self._done_items(), None, 0, 0)
        return Checkpoint(
            self.size, self._done_items(), text.kind, text.start, text.length
        )

    def restore(self, checkpoint: Checkpoint) -> None:
        """Stand as a large output did, perhaps in another process."""
        self.is_large, self._small_items = True, []
        self.size, done, kind, start, length = checkpoint
        self.count, self._done_size = done.item_count, done.size
        self.open_text = None
        if kind:
            item_id = self._text_id(kind)
            self.open_text = OpenText(kind, item_id, start=start, length=length)

    def replay(self, event: wire.StreamEvent, size: int) -> None:
        """Take back an event that was written while the output was small."""
        if event["type"] == "response.output_item.added":
            kind = event["item"]["type"]
            if kind in ("message", "reasoning"):
                self.open(cast(TextKind, kind))
        elif event["type"] == "response.output_item.done":
            self.open_text = None
            self._count(event["item"])
            self._weight += size  # An earlier release may have left a very large one.
        elif self.open_text and (
            event["type"] == "response.output_text.delta"
            or event["type"] == "response.reasoning_summary_text.delta"
        ):
            self.open_text.pieces.append(event["delta"])

    def _text_id(self, kind: TextKind) -> str:
        return self.next_id("msg" if kind == "message" else "rs")

    def _count(self, item: wire.AnyOutputItem) -> None:
        self.count += 1
        self._done_size = self.size
        if not self.is_large:
            self._small_items.append(item)

    def _share(self) -> None:
        """Turn the items into shared output. `settle` then adds the open text."""
        self.is_large = True
        self._append(dumps(self._small_items)[1:-1])
        self._small_items, self._done_size = [], self.size
        if self.open_text:
            self._begin_text(self.open_text)

    def _begin_text(self, text: OpenText) -> None:
        self._begin_item(_around_gap(text.item("in_progress", [text.part(_GAP)]))[0])
        text.start = self.size

    def _begin_item(self, beginning: bytes) -> None:
        self._append(b"," + beginning if self.count else beginning)

    def _append(self, encoded: bytes) -> None:
        self.shared[self.size :] = encoded
        self.size += len(encoded)

    def _placeholder(self, start: int) -> str:
        return Reference("text", start, self.size - start).placeholder()

    def _done_items(self) -> Reference:
        return Reference("items", 0, self._done_size, self.count)


def _around_gap(item: Mapping[str, object]) -> list[bytes]:
    """Return the JSON of an item before its text, and after it."""
    ordered = dict(item)
    ordered["status"] = ordered.pop(
        "status"
    )  # It is not known until the text has ended.
    return dumps(ordered).split(_GAP.encode())
