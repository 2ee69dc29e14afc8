"""Turns a task's UHP events into OpenAI's. No I/O happens here."""

from collections.abc import Iterator
from itertools import count
from typing import TypedDict

from uhpkit._http.openai import replies
from uhpkit_api import typed_dicts as uhp
from uhpkit_openai import models


class _ItemEventFields(TypedDict):
    """The fields that every event about the inside of an item has."""

    sequence_number: int
    item_id: str
    output_index: int


class EventTranslator:
    """Translates the events of one task, which it must be given from the first on.

    Events and items are numbered anew. A tool call and its result become one item. A
    notice becomes no event, as clients stop at an `error`; the final response's metadata
    has it. Nor does a question, which the message before it states.
    """

    def __init__(self) -> None:
        self._sequence_numbers = count()
        self._output_indexes: dict[str, int] = {}
        self._open_calls: dict[str, uhp.FunctionCallItem] = {}

    def translate(
        self, event: uhp.StreamEvent, response: models.Response | None = None
    ) -> Iterator[models.Event]:
        """Yield the events, if any, that stand for the task's next one.

        `response` is the response in that event, if it is translated already.
        """
        match event["type"]:
            case (
                "response.created"
                | "response.in_progress"
                | "response.completed"
                | "response.incomplete"
                | "response.failed"
            ):
                response = response or replies.response(event["response"])
                yield from self._complete_output(response)
                # A task that ends with a question is shown as completed.
                is_completed = response.status == "completed"
                yield models.ResponseEvent(
                    type="response.completed" if is_completed else event["type"],
                    sequence_number=next(self._sequence_numbers),
                    response=response,
                )
            case "response.output_item.added":
                yield from self._open_item(event["item"])
            case "response.output_item.done":
                yield from self._close_item(event["item"])
            case "response.content_part.added" | "response.content_part.done":
                yield models.ContentPartEvent(
                    type=event["type"],
                    **self._next_in(event["item_id"]),
                    content_index=event["content_index"],
                    part=replies.output_text(event["part"]),
                )
            case "response.output_text.delta":
                yield models.TextDeltaEvent(
                    **self._next_in(event["item_id"]),
                    content_index=event["content_index"],
                    delta=event["delta"],
                    logprobs=[],
                )
            case "response.output_text.done":
                yield models.TextDoneEvent(
                    **self._next_in(event["item_id"]),
                    content_index=event["content_index"],
                    text=event["text"],
                    logprobs=[],
                )
            case "response.output_text.annotation.added":
                yield models.AnnotationEvent(
                    **self._next_in(event["item_id"]),
                    content_index=event["content_index"],
                    annotation_index=event["annotation_index"],
                    annotation=replies.citation(event["annotation"]),
                )
            case "response.reasoning_summary_text.delta":
                yield models.SummaryDeltaEvent(
                    **self._next_in(event["item_id"]),
                    summary_index=event["summary_index"],
                    delta=event["delta"],
                )
            case (
                "response.reasoning_summary_part.added"
                | "response.reasoning_summary_part.done"
            ):
                yield from self._summary_part(event)

    def _next_in(self, item_id: str) -> _ItemEventFields:
        """Number the next event, as one inside an item."""
        return _ItemEventFields(
            sequence_number=next(self._sequence_numbers),
            item_id=item_id,
            output_index=self._output_indexes[item_id],
        )

    def _item_added(self, item: models.OutputItem) -> models.ItemEvent:
        self._output_indexes[item.id] = len(self._output_indexes)
        return models.ItemEvent(
            type="response.output_item.added",
            sequence_number=next(self._sequence_numbers),
            output_index=self._output_indexes[item.id],
            item=item,
        )

    def _item_done(self, item: models.OutputItem) -> models.ItemEvent:
        return models.ItemEvent(
            type="response.output_item.done",
            sequence_number=next(self._sequence_numbers),
            output_index=self._output_indexes[item.id],
            item=item,
        )

    def _complete_output(self, response: models.Response) -> Iterator[models.Event]:
        """Close the unanswered calls, and stream a message that no UHP event showed."""
        for unanswered in self._open_calls.values():
            yield self._item_done(replies.call(unanswered, "incomplete"))
        for item in response.output:
            if item.type == "message" and item.id not in self._output_indexes:
                yield from self._empty_message(item)

    def _empty_message(self, item: models.Message) -> Iterator[models.Event]:
        yield from self._open_item({"type": "message", "id": item.id})
        yield models.ContentPartEvent(
            type="response.content_part.added",
            **self._next_in(item.id),
            content_index=0,
            part=item.content[0],
        )
        yield models.TextDeltaEvent(
            **self._next_in(item.id), content_index=0, delta="", logprobs=[]
        )
        yield models.ContentPartEvent(
            type="response.content_part.done",
            **self._next_in(item.id),
            content_index=0,
            part=item.content[0],
        )
        yield self._item_done(item)

    def _open_item(self, item: uhp.OutputItem) -> Iterator[models.Event]:
        """Open a message or reasoning. A tool call opens only once it is whole."""
        if item["type"] == "message":
            message = models.Message(id=item["id"], status="in_progress", content=[])
            yield self._item_added(message)
        elif item["type"] == "reasoning":
            thought = models.Reasoning(id=item["id"], status="in_progress", summary=[])
            yield self._item_added(thought)

    def _close_item(self, item: uhp.AnyOutputItem) -> Iterator[models.Event]:
        match item["type"]:
            case "message":
                yield self._item_done(replies.message(item))
            case "reasoning":
                yield self._item_done(replies.reasoning(item))
            case "function_call":
                self._open_calls[item["call_id"]] = item
                yield from self._start_call(replies.call(item, "in_progress"))
            case "function_call_output":
                call = self._open_calls.pop(item["call_id"])
                yield from self._end_call(replies.answered_call(call, item))

    def _start_call(self, call: models.McpCall) -> Iterator[models.Event]:
        yield self._item_added(call.model_copy(update={"arguments": ""}))
        yield models.McpCallEvent(
            type="response.mcp_call.in_progress", **self._next_in(call.id)
        )
        yield models.ArgumentsDeltaEvent(**self._next_in(call.id), delta=call.arguments)
        yield models.ArgumentsDoneEvent(
            **self._next_in(call.id), arguments=call.arguments
        )

    def _end_call(self, call: models.McpCall) -> Iterator[models.Event]:
        fields = self._next_in(call.id)
        if call.error:
            yield models.McpCallEvent(type="response.mcp_call.failed", **fields)
        else:
            yield models.McpCallEvent(type="response.mcp_call.completed", **fields)
        yield self._item_done(call)

    def _summary_part(
        self,
        event: uhp.ReasoningSummaryPartAddedEvent | uhp.ReasoningSummaryPartDoneEvent,
    ) -> Iterator[models.Event]:
        item_id, index = event["item_id"], event["summary_index"]
        part = models.SummaryText(text=event["part"]["text"])
        if event["type"] == "response.reasoning_summary_part.done":
            # UHP has no event for the end of a summary's text.
            yield models.SummaryDoneEvent(
                **self._next_in(item_id), summary_index=index, text=part.text
            )
        yield models.SummaryPartEvent(
            type=event["type"], **self._next_in(item_id), summary_index=index, part=part
        )
