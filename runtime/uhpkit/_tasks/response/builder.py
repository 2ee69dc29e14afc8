"""Turns a harness's updates into events and a response. No I/O happens here.

Blocking, streamed, background and recovered responses all come from this one builder.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

from uhpkit._harness_api.updates import (
    Incomplete,
    ModelChosen,
    Notice,
    Reasoning,
    ReportedCall,
    State,
    Text,
    ToolCall,
    ToolResult,
    Update,
    Usage,
)
from uhpkit._store.statuses import Status
from uhpkit._tasks import lifecycle, turns
from uhpkit._tasks.lifecycle import Outcome
from uhpkit._tasks.response.events import EventWriter, TextKind
from uhpkit._tasks.response.notices import NoticeList
from uhpkit._util.json import dumps, encodable, loads
from uhpkit_api import typed_dicts

_MAX_BYTES_WITH_ANSWER = 64 * 1024


class FinalResponse(NamedTuple):
    """A response whose task has ended."""

    status: Status
    body: bytes
    event_bytes: int = 0
    """The size of all its events, where they were written here."""
    answer: bytes | None = None
    """What the agent said, for later turns. A long response is not stored twice."""


class _OpenCall(NamedTuple):
    given_id: str | None
    """The harness's id for it, which may be missing or repeated."""
    call_id: str


class ResponseBuilder:
    """Decides what each update adds to a response, and when a budget has run out."""

    def __init__(
        self,
        response: typed_dicts.Response,
        *,
        max_step: int | None = None,
        max_bytes: float = math.inf,
    ) -> None:
        self._writer = EventWriter(response["id"])
        self.events = self._writer.events
        self.totals_revision = 0
        """Counts the changes to `totals`."""
        self._response = response
        self._max_step = max_step
        self._max_bytes = max_bytes
        self._state: bytes | None = None
        self._notices = NoticeList()
        self._steps = 0
        self._call_ids: set[str] = set()
        self._open_calls: list[_OpenCall] = []

    @classmethod
    def from_events(
        cls,
        events: Sequence[bytes],
        totals: bytes | None = None,
        *,
        max_step: int | None = None,
        max_bytes: float = math.inf,
    ) -> Self:
        """Return the builder as it stood after these events, to start or end its task."""
        response: typed_dicts.Response = loads(events[0])["response"]
        if totals:
            stored = loads(totals)
            response["usage"] = stored["usage"] or None
            response["model"] = stored["model"]
        builder = cls(response, max_step=max_step, max_bytes=max_bytes)
        builder._replay(events)
        return builder

    def _replay(self, events: Sequence[bytes]) -> None:
        for encoded in events:
            event: typed_dicts.StreamEvent = loads(encoded)
            self._writer.replay(encoded, event)
            if event["type"] == "error":
                self._notices.add(event["code"] or "", event["message"])

    def begin(self) -> None:
        """Write the opening events."""
        self._writer.begin(self._response)

    def apply(self, update: Update) -> Outcome | None:
        """Take one update, or return the outcome with which the task must stop instead."""
        match update:
            case ModelChosen():
                self._response["model"] = encodable(update.name)
                self.totals_revision += 1
            # A guard, since a pattern with arguments costs a fifth of a whole event.
            case Text() if isinstance(update.text, str):
                return self._add_text("message", update.text, update.message_id)
            case Reasoning(str(text)):
                return self._add_text("reasoning", text)
            case ToolCall(str()):
                return self._take_step(update)
            case ToolResult(str()):
                return self._add_result(update)
            case Usage():
                self._add_usage(update)
            case State(value):
                state = dumps(value)
                if len(state) > self._max_bytes:
                    return lifecycle.TOO_MUCH_OUTPUT
                self._state = state
            case Notice(str(message)):
                if self._is_too_much(message):
                    return lifecycle.TOO_MUCH_OUTPUT
                self.add_notice(update.code, message)
            case Incomplete(str(reason)):
                return lifecycle.incomplete(reason)
            case _:
                raise TypeError(
                    f"a harness yields updates such as Text('...'), not {update!r:.200}"
                )
        return None

    def apply_late(self, update: Update) -> None:
        """Take an update of a task that is stopping, if it tells of work already done."""
        match update:
            case Usage() | ModelChosen() | ReportedCall(may_have_run=True):
                self.apply(update)
            case ToolResult() if self._open_call(update.call_id):
                self.apply(update)

    def add_notice(self, code: str, message: str) -> None:
        """Report a problem that does not end the task, as an event and in the metadata."""
        code, message = encodable(str(code)), encodable(message)
        self._writer.notice(code, message)
        self._notices.add(code, message)

    def take_state(self) -> bytes | None:
        """Return the harness's newest `State`, if it has not been taken before."""
        state, self._state = self._state, None
        return state

    def totals(self) -> bytes:
        """Return the usage and the model, which no event shows until the last."""
        usage = self._response["usage"] or {}
        return dumps({"usage": usage, "model": self._response["model"]})

    def snapshot(self) -> typed_dicts.Response:
        """Return the response as it stands. Later updates do not change it."""
        response = self._response.copy()
        response["output"] = list(self._writer.items)
        text = self._writer.open_text
        if text:
            response["output"].append(text.item("in_progress", [text.part()]))
        notices = self._notices.shown()
        if notices:
            response["metadata"] = response["metadata"] | {"uhpkit_notices": notices}
        return response

    def finish(
        self, outcome: Outcome, citations: Sequence[typed_dicts.Annotation] = ()
    ) -> FinalResponse:
        """Write the closing events. The citations go on the last message, or a new one."""
        event_type = lifecycle.TRANSITIONS[self._response["status"]][outcome.status]
        if citations:
            self._writer.start_text("message")
        is_completed = outcome.status == "completed"
        self._writer.close_text(
            "completed" if is_completed else "incomplete", citations
        )
        self._response["status"] = outcome.status
        self._response["error"] = outcome.error
        self._response["incomplete_details"] = outcome.incomplete_details
        response = self.snapshot()
        self._writer.end(event_type, response)
        body = dumps(response)
        is_short = len(body) <= _MAX_BYTES_WITH_ANSWER
        answer = turns.output_text(response).encode() if is_short else None
        return FinalResponse(outcome.status, body, self._writer.size, answer)

    def _is_too_much(self, text: str) -> bool:
        size = len(text) if text.isascii() else len(text.encode(errors="replace"))
        return self._writer.size + size > self._max_bytes

    def _add_text(
        self, kind: TextKind, text: str, message_id: str | None = None
    ) -> Outcome | None:
        if self._is_too_much(text):
            return lifecycle.TOO_MUCH_OUTPUT
        if text:
            open_text = self._writer.start_text(kind, message_id)
            self._writer.add_text(open_text, encodable(text))
        return None

    def _take_step(self, call: ToolCall) -> Outcome | None:
        # TASK-10: calls in a row are one step, and only the step too many is stopped.
        items = self._writer.items
        follows_a_call = bool(items) and items[-1]["type"] == "function_call"
        starts_step = isinstance(call, ReportedCall) and call.starts_step
        if self._writer.open_text or not follows_a_call or starts_step:
            self._steps += 1
        if self._max_step is None or self._steps <= self._max_step:
            return self._add_call(call)
        if isinstance(call, ReportedCall) and call.may_have_run:
            self._add_call(call)
        return lifecycle.TOO_MANY_STEPS

    def _add_call(self, call: ToolCall) -> Outcome | None:
        arguments = call.arguments
        if not isinstance(arguments, str):
            arguments = dumps(dict(arguments)).decode()
        name, arguments = encodable(call.name), encodable(arguments)
        if self._is_too_much(name + arguments):
            return lifecycle.TOO_MUCH_OUTPUT
        self._writer.close_text()
        call_id = encodable(str(call.call_id or ""))
        if not call_id or call_id in self._call_ids:
            call_id = self._writer.next_id("call")
        self._call_ids.add(call_id)
        self._open_calls.append(_OpenCall(call.call_id, call_id))
        self._writer.tool_call(call_id, name, arguments)
        return None

    def _open_call(self, given_id: str | None) -> _OpenCall | None:
        """Return the oldest unanswered call with this id, or with any id for None."""
        calls = (each for each in self._open_calls if given_id in (None, each.given_id))
        return next(calls, None)

    def _add_result(self, result: ToolResult) -> Outcome | None:
        call, output = self._open_call(result.call_id), encodable(result.output)
        if not call:
            raise ValueError(
                f"the result for {result.call_id!r} answers no open ToolCall"
            )
        if self._is_too_much(output):
            return lifecycle.TOO_MUCH_OUTPUT
        self._open_calls.remove(call)
        self._writer.close_text()
        self._writer.tool_result(
            call.call_id, output, "failed" if result.is_error else "completed"
        )
        return None

    def _add_usage(self, usage: Usage) -> None:
        read, written = usage.cache_read_tokens, usage.cache_write_tokens
        cached = [count for count in (read, written) if count is not None]
        counts = [usage.input_tokens, usage.output_tokens, *cached]
        if not all(type(count) is int and count >= 0 for count in counts):
            raise ValueError(f"token counts must be whole and not negative: {usage}")
        before = self._response["usage"] or typed_dicts.Usage(
            input_tokens=0, output_tokens=0, total_tokens=0
        )
        total = before.copy()
        total["input_tokens"] += usage.input_tokens
        total["output_tokens"] += usage.output_tokens
        total["total_tokens"] += usage.input_tokens + usage.output_tokens
        if read is not None:
            total["cache_read_tokens"] = total.get("cache_read_tokens", 0) + read
        if written is not None:
            total["cache_write_tokens"] = total.get("cache_write_tokens", 0) + written
        self._response["usage"] = total
        self.totals_revision += 1


def final_in(encoded: bytes) -> FinalResponse | None:
    """Return the final response in an event, if the event is one that ends a stream."""
    event: typed_dicts.Event = loads(encoded)
    if event["type"] not in lifecycle.TRANSITIONS["in_progress"].values():
        return None
    return FinalResponse(event["response"]["status"], dumps(event["response"]))
