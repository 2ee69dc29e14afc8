"""Keeps count of a task's events, so that none is lost or shown twice."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from uhpkit._client.failures import BrokenStream
from uhpkit_api import errors, models

_OPENING_EVENTS = (models.ResponseCreatedEvent, models.ResponseInProgressEvent)
_TERMINAL_EVENTS: dict[str, Callable[..., models.StreamEvent]] = {
    "completed": models.ResponseCompletedEvent,
    "incomplete": models.ResponseIncompleteEvent,
    "failed": models.ResponseFailedEvent,
    "cancelled": models.ResponseFailedEvent,  # STRM-4
}


def _response_in(event: models.StreamEvent) -> models.Response | None:
    carried = getattr(event, "response", None)
    if isinstance(carried, models.Response):
        return carried
    with suppress(ValidationError):  # A server may have an ending of its own.
        return None if carried is None else models.Response.model_validate(carried)
    return None


class StreamProgress:
    """What has been received of one task, over all of its streams."""

    def __init__(self, response_id: str | None = None) -> None:
        self.response_id = response_id
        self.first: models.Response | None = None
        """The response as the first event to hold it showed it."""
        self.final: models.Response | None = None
        self.count = 0
        """How many events have been accepted, which is the next one's number."""
        self._characters = 0
        self._replayed_characters: int | None = None
        """The text in a replay from the start, until that reaches a new event."""
        self._done_items = 0
        self._done_ids: set[str] = set()

    def accept(self, event: models.StreamEvent) -> bool:
        """Count an event if it is the next one. A repeat gives False, and a gap raises."""
        # Most events are text, and pydantic is slow to find that a field is absent.
        is_text = type(event) is models.OutputTextDeltaEvent
        response = None if is_text else self._own_response_in(event)
        if event.sequence_number < self.count:
            self._note_repeat(event)
            return False
        if event.sequence_number > self.count:
            raise BrokenStream(f"event {self.count} is missing from the stream")
        if self._replayed_characters not in (None, self._characters):
            raise errors.ProtocolError("the replay numbers its events differently")
        self._replayed_characters = None
        self.count += 1
        if isinstance(event, models.OutputTextDeltaEvent):
            self._characters += len(event.delta)
        elif isinstance(event, models.OutputItemDoneEvent):
            self._done_items += 1
            if event.item.id:
                self._done_ids.add(event.item.id)
        # STRM-4: the status decides, not the event's name.
        elif response and response.status != "in_progress":
            # A server may open with the ending of a quick task, and then tell the rest.
            self.final = None if isinstance(event, _OPENING_EVENTS) else response
        return True

    def expect_new_stream(self) -> None:
        """Forget a replay that broke off."""
        self._replayed_characters = None

    def _own_response_in(self, event: models.StreamEvent) -> models.Response | None:
        response = _response_in(event)
        if not response:
            return None
        self.response_id = self.response_id or response.id
        if response.id == self.response_id:
            self.first = self.first or response
            return response
        if isinstance(event, models.UnknownEvent):  # It may tell of a subtask.
            return None
        raise errors.ProtocolError(f"the stream is that of {response.id}")

    def _note_repeat(self, event: models.StreamEvent) -> None:
        """Count a replay's text, as the server may have split it into other deltas."""
        if event.sequence_number == 0:
            self._replayed_characters = 0
        if self._replayed_characters is None:
            return
        if isinstance(event, models.OutputTextDeltaEvent):
            self._replayed_characters += len(event.delta)

    def text_added_by(self, event: models.StreamEvent) -> str:
        """The text that the latest event adds to the answer."""
        if isinstance(event, models.OutputTextDeltaEvent):
            return event.delta
        # STRM-11: a server need send no deltas.
        if self.final and event.sequence_number == self.count - 1:
            return self.final.output_text[self._characters :]
        return ""

    def catch_up(self, final: models.Response) -> Iterator[models.StreamEvent]:
        """Make up the events that were missed: text, whole items, and the ending."""
        seen = self._characters
        for index, item in enumerate(final.output):
            parts = item.content if item.type == "message" else ()
            for part_index, part in enumerate(parts):
                if part.type != "output_text" or not part.text:
                    continue
                if len(part.text) > seen:
                    yield self._make_event(
                        models.OutputTextDeltaEvent,
                        item_id=item.id,
                        output_index=index,
                        content_index=part_index,
                        delta=part.text[seen:],
                    )
                seen = max(seen - len(part.text), 0)
            is_done = item.id in self._done_ids if item.id else index < self._done_items
            if not is_done:
                kind = models.OutputItemDoneEvent
                yield self._make_event(kind, output_index=index, item=item)
        self.final = final
        self._characters = len(final.output_text)
        yield self._make_event(_TERMINAL_EVENTS[final.status], response=final)

    def _make_event(
        self, kind: Callable[..., models.StreamEvent], **fields: Any
    ) -> models.StreamEvent:
        self.count += 1
        return kind(sequence_number=self.count - 1, uhpkit_recovered=True, **fields)
