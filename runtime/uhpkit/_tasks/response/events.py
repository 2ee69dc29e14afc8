"""Writes a response's events, and adds to its output what they describe.

Each event and item is a generated `TypedDict`, since a model would cost more than storing
it does. The type checker names any field that a new protocol version requires here.
"""

from collections.abc import Iterable, Sequence
from typing import cast

from uhpkit._store import skeletons
from uhpkit._tasks.lifecycle import TerminalEventType
from uhpkit._tasks.response.output import (
    SHORT_LENGTH,
    ItemStatus,
    OpenText,
    Output,
    TextKind,
)
from uhpkit._util.json import dumps, encodable
from uhpkit_api import typed_dicts as wire

# About how much a citation adds to its message.
_CITATION_LENGTH = 400


class EventWriter:
    """Numbers and encodes one response's events, in the order that the protocol asks."""

    def __init__(self, output: Output) -> None:
        self.events: list[bytes] = []
        self.size = 0
        self.repeated_bytes = 0
        """How much of `size` is text that an earlier event has too."""
        self._output = output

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
        self._output.stays_small(len(code) + len(message))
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
        text = self._output.open_text
        if text and text.kind == kind and message_id in (None, text.message_id):
            return text
        self.close_text()
        text = self._output.open(kind, message_id)
        item_id = text.item_id
        self._item_added(text.item("in_progress", []))
        event: wire.StreamEvent
        if kind == "message":
            event = wire.ContentPartAddedEvent(
                type="response.content_part.added",
                sequence_number=len(self.events),
                item_id=item_id,
                output_index=self._output.count,
                content_index=0,
                part=text.part(""),
            )
        else:
            event = wire.ReasoningSummaryPartAddedEvent(
                type="response.reasoning_summary_part.added",
                sequence_number=len(self.events),
                item_id=item_id,
                output_index=self._output.count,
                summary_index=0,
                part=text.part(""),
            )
        self._write(event)
        return text

    def add_text(
        self, text: OpenText, delta: str, slices: Iterable[bytes] | None = None
    ) -> None:
        """Write more of the open message or reasoning. `slices` is that text, encoded."""
        if len(delta) < SHORT_LENGTH or self._output.can_hold(len(delta)):
            delta = encodable(delta)
            text.pieces.append(delta)
            encoded = dumps(self._text_delta(text, delta))
            self.events.append(encoded)
            self.size += len(encoded)
        else:
            for each in self._output.add_slices(text, delta, slices):
                self._write(self._text_delta(text, each))

    def _text_delta(self, text: OpenText, delta: str) -> wire.StreamEvent:
        # Literals, as calling a TypedDict takes three times as long.
        if text.kind == "message":
            of_message: wire.OutputTextDeltaEvent = {
                "type": "response.output_text.delta",
                "item_id": text.item_id,
                "output_index": self._output.count,
                "content_index": 0,
                "sequence_number": len(self.events),
                "delta": delta,
            }
            return of_message
        of_reasoning: wire.ReasoningSummaryTextDeltaEvent = {
            "type": "response.reasoning_summary_text.delta",
            "item_id": text.item_id,
            "output_index": self._output.count,
            "summary_index": 0,
            "sequence_number": len(self.events),
            "delta": delta,
        }
        return of_reasoning

    def close_text(
        self,
        status: ItemStatus = "completed",
        citations: Sequence[wire.Annotation] = (),
    ) -> None:
        """Finish the open message or reasoning, if there is one."""
        text = self._output.open_text
        if not text:
            return
        self._output.settle(len(citations) * _CITATION_LENGTH)
        whole, length = self._output.text_so_far(text)
        for citation in citations:
            citation["start_index"], citation["end_index"] = 0, length
        part = text.part(whole, citations)
        if text.kind == "message":
            self._message_part_done(text.item_id, part)
        else:
            event = wire.ReasoningSummaryPartDoneEvent(
                type="response.reasoning_summary_part.done",
                sequence_number=len(self.events),
                item_id=text.item_id,
                output_index=self._output.count,
                summary_index=0,
                part=part,
            )
            self._write(event)
        self._item_done(self._output.close(text, status, part))
        self._note_repeats(whole, 3 if text.kind == "message" else 2)

    def _message_part_done(self, item_id: str, part: wire.ContentPart) -> None:
        for index, annotation in enumerate(part["annotations"]):
            added = wire.OutputTextAnnotationAddedEvent(
                type="response.output_text.annotation.added",
                sequence_number=len(self.events),
                item_id=item_id,
                output_index=self._output.count,
                content_index=0,
                annotation_index=index,
                annotation=annotation,
            )
            self._write(added)
        text_done = wire.OutputTextDoneEvent(
            type="response.output_text.done",
            sequence_number=len(self.events),
            item_id=item_id,
            output_index=self._output.count,
            content_index=0,
            text=part["text"],
        )
        self._write(text_done)
        part_done = wire.ContentPartDoneEvent(
            type="response.content_part.done",
            sequence_number=len(self.events),
            item_id=item_id,
            output_index=self._output.count,
            content_index=0,
            part=part,
        )
        self._write(part_done)

    def tool_call(
        self, call_id: str, name: str, arguments: str, slices: Iterable[bytes] | None
    ) -> None:
        """Write a whole tool call. No text may be open."""
        index = self._output.count
        item = wire.FunctionCallItem(
            id=self._output.next_id("fc"),
            status="in_progress",
            type="function_call",
            call_id=call_id,
            name=name,
            arguments="",
        )
        self._item_added(item)
        item["status"] = "completed"
        item["arguments"] = self._output.add_whole(item, "arguments", arguments, slices)
        delta = wire.FunctionCallArgumentsDeltaEvent(
            type="response.function_call_arguments.delta",
            sequence_number=len(self.events),
            item_id=item["id"],
            output_index=index,
            delta=item["arguments"],
        )
        self._write(delta)
        done = wire.FunctionCallArgumentsDoneEvent(
            type="response.function_call_arguments.done",
            sequence_number=len(self.events),
            item_id=item["id"],
            output_index=index,
            arguments=item["arguments"],
        )
        self._write(done)
        self._item_done(item)
        self._note_repeats(item["arguments"], 2)

    def tool_result(
        self,
        call_id: str,
        output: str,
        status: ItemStatus,
        slices: Iterable[bytes] | None,
    ) -> None:
        """Write a whole tool result. No text may be open."""
        item = wire.FunctionCallOutputItem(
            id=self._output.next_id("fco"),
            status="in_progress",
            type="function_call_output",
            call_id=call_id,
            output="",
        )
        self._item_added(item)
        item["status"] = status
        item["output"] = self._output.add_whole(item, "output", output, slices)
        self._item_done(item)

    def input_request(self, item: wire.InputRequestItem) -> None:
        """Write a question (INPUT-5). No text may be open."""
        self._item_added(item | {"status": "in_progress"})
        self._output.add_item(item)
        self._item_done(item)

    def _item_added(self, item: wire.AnyOutputItem) -> None:
        event = wire.OutputItemAddedEvent(
            type="response.output_item.added",
            sequence_number=len(self.events),
            output_index=self._output.count,
            # Its type is the flat item, as other servers open theirs with less.
            item=cast(wire.OutputItem, item),
        )
        self._write(event)

    def _item_done(self, item: wire.AnyOutputItem) -> None:
        """Write the last event of the item that the output has just counted."""
        event = wire.OutputItemDoneEvent(
            type="response.output_item.done",
            sequence_number=len(self.events),
            output_index=self._output.count - 1,
            item=item,
        )
        self._write(event)

    def _note_repeats(self, text: str, times: int) -> None:
        encoded = skeletons.encode(text) if self._output.is_large else dumps(text)
        self.repeated_bytes += times * (len(encoded) - len('""'))

    def _write(self, event: wire.StreamEvent) -> None:
        encoded = skeletons.encode(event) if self._output.is_large else dumps(event)
        self.events.append(encoded)
        self.size += len(encoded)
