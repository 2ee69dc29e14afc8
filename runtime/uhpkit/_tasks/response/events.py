"""Writes a response's events, and keeps the output items that they describe.

Each event and item is a generated `TypedDict`, since a model would cost more than storing
it does. The type checker names any field that a new protocol version requires here.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, cast

from uhpkit._tasks.lifecycle import TerminalEventType
from uhpkit._util.json import dumps
from uhpkit_api import typed_dicts as wire

TextKind = Literal["message", "reasoning"]
ItemStatus = Literal["in_progress", "completed", "incomplete", "failed"]


@dataclass(slots=True)
class OpenText:
    """The message, or the reasoning, whose text is still arriving."""

    kind: TextKind
    item_id: str
    message_id: str | None = None
    pieces: list[str] = field(default_factory=list)

    def part(self, annotations: Sequence[wire.Annotation] = ()) -> wire.ContentPart:
        text = "".join(self.pieces)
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


class EventWriter:
    """Numbers and encodes one response's events, in the order that the protocol asks."""

    def __init__(self, response_id: str) -> None:
        self.events: list[bytes] = []
        self.size = 0
        self.items: list[wire.AnyOutputItem] = []
        """The output items that are done."""
        self.open_text: OpenText | None = None
        self._id_stem = response_id.removeprefix("resp")

    def next_id(self, prefix: str) -> str:
        """Return an id for the next item, from its response's id and its position."""
        return f"{prefix}{self._id_stem}_{len(self.items)}"

    def begin(self, response: wire.Response) -> None:
        """Write the two events that open a stream."""
        created = wire.ResponseCreatedEvent(
            type="response.created", sequence_number=0, response=response
        )
        in_progress = wire.ResponseInProgressEvent(
            type="response.in_progress", sequence_number=1, response=response
        )
        self._write(created)
        self._write(in_progress)

    def end(self, event_type: TerminalEventType, response: wire.Response) -> None:
        """Write the event that ends a stream."""
        number = len(self.events)
        event: wire.StreamEvent
        if event_type == "response.completed":
            event = wire.ResponseCompletedEvent(
                type=event_type, sequence_number=number, response=response
            )
        elif event_type == "response.incomplete":
            event = wire.ResponseIncompleteEvent(
                type=event_type, sequence_number=number, response=response
            )
        else:
            event = wire.ResponseFailedEvent(
                type=event_type, sequence_number=number, response=response
            )
        self._write(event)

    def notice(self, code: str, message: str) -> None:
        """Write an `error` event, which does not end the stream."""
        event = wire.ErrorEvent(
            type="error",
            sequence_number=len(self.events),
            code=code,
            message=message,
            param=None,
        )
        self._write(event)

    def start_text(self, kind: TextKind, message_id: str | None = None) -> OpenText:
        """Open a message or reasoning, unless the open one is that which is meant."""
        text = self.open_text
        if text and text.kind == kind and message_id in (None, text.message_id):
            return text
        self.close_text()
        item_id = self.next_id("msg" if kind == "message" else "rs")
        text = self.open_text = OpenText(kind, item_id, message_id)
        self._item_added(text.item("in_progress", []))
        event: wire.StreamEvent
        if kind == "message":
            event = wire.ContentPartAddedEvent(
                type="response.content_part.added",
                sequence_number=len(self.events),
                item_id=item_id,
                output_index=len(self.items),
                content_index=0,
                part=text.part(),
            )
        else:
            event = wire.ReasoningSummaryPartAddedEvent(
                type="response.reasoning_summary_part.added",
                sequence_number=len(self.events),
                item_id=item_id,
                output_index=len(self.items),
                summary_index=0,
                part=text.part(),
            )
        self._write(event)
        return text

    def add_text(self, text: OpenText, delta: str) -> None:
        """Write more of the open message or reasoning."""
        text.pieces.append(delta)
        event: wire.StreamEvent
        if text.kind == "message":
            event = wire.OutputTextDeltaEvent(
                type="response.output_text.delta",
                item_id=text.item_id,
                output_index=len(self.items),
                content_index=0,
                sequence_number=len(self.events),
                delta=delta,
            )
        else:
            event = wire.ReasoningSummaryTextDeltaEvent(
                type="response.reasoning_summary_text.delta",
                item_id=text.item_id,
                output_index=len(self.items),
                summary_index=0,
                sequence_number=len(self.events),
                delta=delta,
            )
        self._write(event)

    def close_text(
        self,
        status: ItemStatus = "completed",
        citations: Sequence[wire.Annotation] = (),
    ) -> None:
        """Finish the open message or reasoning, if there is one."""
        text, self.open_text = self.open_text, None
        if not text:
            return
        part = text.part(citations)
        if text.kind == "message":
            self._message_part_done(text.item_id, part)
        else:
            event = wire.ReasoningSummaryPartDoneEvent(
                type="response.reasoning_summary_part.done",
                sequence_number=len(self.events),
                item_id=text.item_id,
                output_index=len(self.items),
                summary_index=0,
                part=part,
            )
            self._write(event)
        self._item_done(text.item(status, [part]))

    def _message_part_done(self, item_id: str, part: wire.ContentPart) -> None:
        for index, annotation in enumerate(part["annotations"]):
            annotation["start_index"] = 0
            annotation["end_index"] = len(part["text"])
            added = wire.OutputTextAnnotationAddedEvent(
                type="response.output_text.annotation.added",
                sequence_number=len(self.events),
                item_id=item_id,
                output_index=len(self.items),
                content_index=0,
                annotation_index=index,
                annotation=annotation,
            )
            self._write(added)
        text_done = wire.OutputTextDoneEvent(
            type="response.output_text.done",
            sequence_number=len(self.events),
            item_id=item_id,
            output_index=len(self.items),
            content_index=0,
            text=part["text"],
        )
        self._write(text_done)
        part_done = wire.ContentPartDoneEvent(
            type="response.content_part.done",
            sequence_number=len(self.events),
            item_id=item_id,
            output_index=len(self.items),
            content_index=0,
            part=part,
        )
        self._write(part_done)

    def tool_call(self, call_id: str, name: str, arguments: str) -> None:
        """Write a whole tool call. No text may be open."""
        item = wire.FunctionCallItem(
            id=self.next_id("fc"),
            status="in_progress",
            type="function_call",
            call_id=call_id,
            name=name,
            arguments="",
        )
        self._item_added(item)
        delta = wire.FunctionCallArgumentsDeltaEvent(
            type="response.function_call_arguments.delta",
            sequence_number=len(self.events),
            item_id=item["id"],
            output_index=len(self.items),
            delta=arguments,
        )
        self._write(delta)
        done = wire.FunctionCallArgumentsDoneEvent(
            type="response.function_call_arguments.done",
            sequence_number=len(self.events),
            item_id=item["id"],
            output_index=len(self.items),
            arguments=arguments,
        )
        self._write(done)
        self._item_done(item | {"arguments": arguments, "status": "completed"})

    def tool_result(self, call_id: str, output: str, status: ItemStatus) -> None:
        """Write a whole tool result. No text may be open."""
        item = wire.FunctionCallOutputItem(
            id=self.next_id("fco"),
            status="in_progress",
            type="function_call_output",
            call_id=call_id,
            output="",
        )
        self._item_added(item)
        self._item_done(item | {"output": output, "status": status})

    def replay(self, encoded: bytes, event: wire.StreamEvent) -> None:
        """Take back an event that was written earlier, perhaps by another process."""
        self.events.append(encoded)
        self.size += len(encoded)
        if event["type"] == "response.output_item.added":
            item = event["item"]
            if item["type"] in ("message", "reasoning"):
                self.open_text = OpenText(cast(TextKind, item["type"]), item["id"])
        elif event["type"] == "response.output_item.done":
            self.items.append(event["item"])
            self.open_text = None
        elif self.open_text and (
            event["type"] == "response.output_text.delta"
            or event["type"] == "response.reasoning_summary_text.delta"
        ):
            self.open_text.pieces.append(event["delta"])

    def _item_added(self, item: wire.AnyOutputItem) -> None:
        event = wire.OutputItemAddedEvent(
            type="response.output_item.added",
            sequence_number=len(self.events),
            output_index=len(self.items),
            # Its type is the flat item, as other servers open theirs with less.
            item=cast(wire.OutputItem, item),
        )
        self._write(event)

    def _item_done(self, item: wire.AnyOutputItem) -> None:
        event = wire.OutputItemDoneEvent(
            type="response.output_item.done",
            sequence_number=len(self.events),
            output_index=len(self.items),
            item=item,
        )
        self._write(event)
        self.items.append(item)

    def _write(self, event: wire.StreamEvent) -> None:
        encoded = dumps(event)
        self.events.append(encoded)
        self.size += len(encoded)
