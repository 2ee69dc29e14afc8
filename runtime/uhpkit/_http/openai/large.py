"""Puts the output of a large response into OpenAI's shapes, without reading its texts.

A placeholder passes through translation as any other text does. Only two things need more:
a call's arguments, and the one placeholder that stands for all the items that are done.
"""

from collections.abc import AsyncIterator

from uhpkit._http.openai import replies
from uhpkit._store import skeletons
from uhpkit._store.skeletons import PIECE_BYTES, Reference
from uhpkit._tasks.response.reading import OutputReader
from uhpkit._util.json import dumps, loads
from uhpkit._util.pacing import take_turn
from uhpkit_api import typed_dicts as uhp
from uhpkit_openai import models

_STAND_IN = models.Reasoning(
    id=Reference("text", 0, 0).placeholder(), status="completed", summary=[]
)
"""Holds the place of the translated items in a response, until `chunks` writes it out."""
# How much of each end of very large arguments is looked at.
_END_BYTES = 256


async def decode_event(skeleton: bytes, reader: OutputReader) -> uhp.StreamEvent:
    """Parse an event, so that it can be translated as a small response's is."""
    event: uhp.StreamEvent = skeletons.decode(skeleton)
    if event["type"] == "response.output_item.done":
        await _wrap_arguments(event["item"], reader)
    return event


async def _wrap_arguments(item: uhp.AnyOutputItem, reader: OutputReader) -> None:
    """Make a call's arguments those of an object, as `replies.call` does for short ones."""
    if item["type"] == "function_call":
        reference = skeletons.reference_in(item["arguments"])
        if reference and not await _is_object(reference, reader):
            escaped = reference._replace(kind="escaped").placeholder()
            item["arguments"] = dumps({"input": escaped}).decode()


async def _is_object(arguments: Reference, reader: OutputReader) -> bool:
    if arguments.size <= 4 * PIECE_BYTES:
        text = await reader.whole(skeletons.encode(arguments.placeholder()))
        return replies.is_json_object(loads(text))
    # Parsing more would hold up other callers, so these are judged by their ends.
    start, end = arguments.start, arguments.start + arguments.size
    first = await reader.read(start, start + _END_BYTES)
    last = b""
    while len(last) < _END_BYTES:
        last += await reader.read(end - _END_BYTES + len(last), end)
    return _unspaced(first).startswith(b"{") and _unspaced(last).endswith(b"}")


def _unspaced(encoded: bytes) -> bytes:
    for space in (b" ", rb"\n", rb"\r", rb"\t"):
        encoded = encoded.replace(space, b"")
    return encoded


class TranslatedOutput:
    """The skeletons of a response's items in OpenAI's form."""

    def __init__(self, stored: uhp.Response) -> None:
        self._stored = stored
        self.question: uhp.InputRequestItem | None = None
        self._items: list[bytes] = []
        self._count = 0
        self._has_message = False
        self._open_calls: dict[str, tuple[int, uhp.FunctionCallItem]] = {}

    async def read(
        self, items: AsyncIterator[uhp.AnyOutputItem], reader: OutputReader
    ) -> None:
        """Translate all of the response's items."""
        async for item in items:
            await _wrap_arguments(item, reader)
            self._add(item)

    def _add(self, item: uhp.AnyOutputItem) -> None:
        self._count += 1
        if item["type"] == "message":
            self._has_message = True
            self._items.append(skeletons.encode(replies.message(item)))
        elif item["type"] == "reasoning":
            self._items.append(skeletons.encode(replies.reasoning(item)))
        elif item["type"] == "function_call":
            self._open_calls[item["call_id"]] = len(self._items), item
            is_running = self._stored["status"] == "in_progress"
            call = replies.call(item, "in_progress" if is_running else "incomplete")
            self._items.append(skeletons.encode(call))
        elif item["type"] == "function_call_output":
            index, asked = self._open_calls.pop(item["call_id"])
            self._items[index] = skeletons.encode(replies.answered_call(asked, item))
        elif item["type"] == "input_request":
            self.question = item

    def response(self) -> models.Response:
        """Return the response, with a stand-in for these items."""
        output: list[models.OutputItem] = [_STAND_IN]
        if not (self._has_message or self._stored["status"] == "in_progress"):
            output.append(replies.empty_message(self._stored, self._count))
        return replies.response(self._stored, output, self.question)

    async def chunks(self, value: object, reader: OutputReader) -> AsyncIterator[bytes]:
        """Yield the JSON of that response, or of an event that holds it."""
        before, after = skeletons.encode(value).split(skeletons.encode(_STAND_IN))
        ready = bytearray(before)
        for index, item in enumerate(self._items):
            if index:
                ready += b","
            async for chunk in reader.chunks(item):
                ready += chunk
                if len(ready) >= PIECE_BYTES:
                    yield bytes(ready)
                    ready.clear()
                    await take_turn()
        yield bytes(ready) + after
