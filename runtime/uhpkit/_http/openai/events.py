"""Turns a task's UHP events into OpenAI's. No I/O happens here."""

from collections.abc import Iterator
from itertools import count
from typing import TypedDict

from uhpkit._http.openai import replies
from uhpkit._http.openai.replies import Stored
from uhpkit_openai import models


class _Place(TypedDict):
    sequence_number: int
    item_id: str
    output_index: int


class EventTranslator:
    """Follows one task from its first event, since events and items are numbered anew.

    A tool call and its result become one item. A notice becomes no event, as clients
    stop at an `error`; the final response's metadata has it.
    """

    def __init__(self) -> None:
        self._numbers = count()
        self._indexes: dict[str, int] = {}
        self._open_calls: dict[str, Stored] = {}

    def translate(self, event: Stored) -> Iterator[models.Event]:
        kind = event["type"]
        if "response" in event:
            yield from self._lifecycle(event)
        elif kind == "response.output_item.added":
            yield from self._item_added(event["item"])
        elif kind == "response.output_item.done":
            yield from self._item_done(event["item"])
        elif kind.startswith("response.reasoning_summary"):
            yield from self._in_reasoning(event)
        elif kind.startswith(("response.content_part", "response.output_text")):
            yield self._in_message(event)

    def _place(self, item_id: str) -> _Place:
        return _Place(
            sequence_number=next(self._numbers),
            item_id=item_id,
            output_index=self._indexes[item_id],
        )

    def _added(self, item: models.OutputItem) -> models.ItemEvent:
        self._indexes[item.id] = len(self._indexes)
        return models.ItemEvent(
            type="response.output_item.added",
            sequence_number=next(self._numbers),
            output_index=self._indexes[item.id],
            item=item,
        )

    def _done(self, item: models.OutputItem) -> models.ItemEvent:
        return models.ItemEvent(
            type="response.output_item.done",
            sequence_number=next(self._numbers),
            output_index=self._indexes[item.id],
            item=item,
        )

    def _lifecycle(self, event: Stored) -> Iterator[models.Event]:
        response = replies.response(event["response"])
        for unanswered in self._open_calls.values():
            yield self._done(replies.call(unanswered, "incomplete"))
        for item in response.output:
            if item.type == "message" and item.id not in self._indexes:
                yield from self._empty_message(item)
        yield models.ResponseEvent(
            type=event["type"], sequence_number=next(self._numbers), response=response
        )

    def _empty_message(self, item: models.Message) -> Iterator[models.Event]:
        yield self._added(models.Message(id=item.id, status="in_progress", content=[]))
        part = item.content[0]
        yield models.ContentPartEvent(
            type="response.content_part.added",
            **self._place(item.id),
            content_index=0,
            part=part,
        )
        yield models.TextDeltaEvent(
            **self._place(item.id), content_index=0, delta="", logprobs=[]
        )
        yield models.ContentPartEvent(
            type="response.content_part.done",
            **self._place(item.id),
            content_index=0,
            part=part,
        )
        yield self._done(item)

    def _item_added(self, item: Stored) -> Iterator[models.Event]:
        if item["type"] == "message":
            yield self._added(replies.message(item))
        elif item["type"] == "reasoning":
            yield self._added(replies.reasoning(item))

    def _item_done(self, item: Stored) -> Iterator[models.Event]:
        match item["type"]:
            case "message":
                yield self._done(replies.message(item))
            case "reasoning":
                yield self._done(replies.reasoning(item))
            case "function_call":
                self._open_calls[item["call_id"]] = item
                yield from self._call_started(replies.call(item, "in_progress"))
            case "function_call_output":
                call = self._open_calls.pop(item["call_id"])
                yield from self._call_ended(replies.answered_call(call, item))

    def _call_started(self, call: models.McpCall) -> Iterator[models.Event]:
        yield self._added(call.model_copy(update={"arguments": ""}))
        yield models.McpCallEvent(
            type="response.mcp_call.in_progress", **self._place(call.id)
        )
        yield models.ArgumentsDeltaEvent(**self._place(call.id), delta=call.arguments)
        yield models.ArgumentsDoneEvent(
            **self._place(call.id), arguments=call.arguments
        )

    def _call_ended(self, call: models.McpCall) -> Iterator[models.Event]:
        place = self._place(call.id)
        if call.error:
            yield models.McpCallEvent(type="response.mcp_call.failed", **place)
        else:
            yield models.McpCallEvent(type="response.mcp_call.completed", **place)
        yield self._done(call)

    def _in_reasoning(self, event: Stored) -> Iterator[models.Event]:
        kind, item_id, index = event["type"], event["item_id"], event["summary_index"]
        if kind == "response.reasoning_summary_text.delta":
            yield models.SummaryDeltaEvent(
                **self._place(item_id), summary_index=index, delta=event["delta"]
            )
            return
        part = models.SummaryText(text=event["part"]["text"])
        if kind == "response.reasoning_summary_part.done":  # UHP has no such event.
            yield models.SummaryDoneEvent(
                **self._place(item_id), summary_index=index, text=part.text
            )
        yield models.SummaryPartEvent(
            type=kind, **self._place(item_id), summary_index=index, part=part
        )

    def _in_message(self, event: Stored) -> models.Event:
        place, index = self._place(event["item_id"]), event["content_index"]
        match event["type"]:
            case "response.output_text.delta":
                return models.TextDeltaEvent(
                    **place, content_index=index, delta=event["delta"], logprobs=[]
                )
            case "response.output_text.done":
                return models.TextDoneEvent(
                    **place, content_index=index, text=event["text"], logprobs=[]
                )
            case "response.output_text.annotation.added":
                return models.AnnotationEvent(
                    **place,
                    content_index=index,
                    annotation_index=event["annotation_index"],
                    annotation=replies.citation(event["annotation"]),
                )
        return models.ContentPartEvent(
            type=event["type"],
            **place,
            content_index=index,
            part=replies.output_text(event["part"]),
        )
