"""Turns a harness's updates into events and a response. No I/O happens here.

Blocking, streamed, background and recovered responses all come from this one builder.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self, cast

from uhpkit._harness_api.task import TaskFailed
from uhpkit._harness_api.updates import (
    Ask,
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
from uhpkit._store import ledger, shared_output, skeletons
from uhpkit._store.skeletons import PIECE_BYTES
from uhpkit._store.statuses import Status
from uhpkit._store.tasks import EventBatch
from uhpkit._tasks import lifecycle, questions, turns
from uhpkit._tasks.lifecycle import MAX_MESSAGE_LENGTH, MAX_NAME_LENGTH, Outcome
from uhpkit._tasks.response.events import EventWriter
from uhpkit._tasks.response.notices import NoticeList
from uhpkit._tasks.response.output import ItemStatus, Output, TextKind, encode_slices
from uhpkit._tasks.response.state import encode_state
from uhpkit._tasks.response.tool_calls import ToolCalls
from uhpkit._util.json import dumps, encodable, loads, shortened
from uhpkit_api import typed_dicts

# A control character, such as NUL, takes this many.
_MAX_BYTES_PER_CHARACTER = 6
_MAX_TOKENS = 2**63
# A task that has used up its output still links to its files.
_MIN_CITATION_BYTES = 64 * 1024
# The ending repeats them, and is one commit.
_MAX_CITATION_BYTES = 4 * 1024 * 1024


class FinalResponse(NamedTuple):
    """A response whose task has ended."""

    status: Status
    body: bytes
    """Its skeleton, which is plain JSON unless the response is large."""
    event_bytes: int = 0
    """The size of all its events and shared output, where they were written here."""
    answer: bytes | None = None
    """What the agent said, for later turns. A large response is not stored twice."""
    question: bytes | None = None
    """The item with which it asks for input."""
    used: ledger.TaskUsage = ledger.TaskUsage()
    error_code: str | None = None


class ResponseBuilder:
    """Decides what each update adds to a response, and when a budget has run out."""

    def __init__(
        self,
        response: typed_dicts.Response,
        *,
        max_step: int | None = None,
        max_bytes: int = shared_output.MAX_BYTES,
        max_state_bytes: int = shared_output.MAX_BYTES,
        shared: bytearray | None = None,
    ) -> None:
        """`shared` is the shared output of a task that is to be ended from its events."""
        self._output = Output(response["id"], shared)
        self._writer = EventWriter(self._output)
        self.events = self._writer.events
        self.shared = self._output.shared
        self.totals_revision = 0
        """Counts the changes to the usage and the model."""
        self.milliseconds = 0
        """How long the harness has run, as last told by whoever keeps the time."""
        self._response = response
        self._max_step = max_step
        self._max_bytes = min(max_bytes, shared_output.MAX_BYTES)
        self._max_state_bytes = max_state_bytes
        self._state: bytes | None = None
        self._notices = NoticeList()
        self._question: Ask | None = None
        self._steps = 0
        self._calls = ToolCalls()
        self._follows_a_call = False
        self._is_resumed = shared is not None
        self._taken_output = 0
        self._taken_event_bytes = 0

    @classmethod
    def from_events(
        cls,
        events: Sequence[bytes],
        totals: bytes | None = None,
        *,
        max_step: int | None = None,
        max_bytes: int = shared_output.MAX_BYTES,
        max_state_bytes: int = shared_output.MAX_BYTES,
        shared: bytearray | None = None,
    ) -> Self:
        """Return the builder as it stood after these events, to start or end its task."""
        builder = cls(
            loads(events[0])["response"],
            max_step=max_step,
            max_bytes=max_bytes,
            max_state_bytes=max_state_bytes,
            shared=shared,
        )
        builder.replay(events, totals)
        return builder

    def replay(self, events: Sequence[bytes], totals: bytes | None = None) -> None:
        """Take back whole commits that were written earlier, perhaps by another process."""
        if totals:
            stored = loads(totals)
            self._response["usage"] = stored["usage"] or None
            self._response["model"] = stored["model"]
            self.milliseconds = stored.get("milliseconds", 0)
        self.events += events
        self._writer.size += sum(map(len, events))
        self._taken_event_bytes = self._writer.size
        checkpoint = skeletons.checkpoint_of(events[-1]) if events else None
        if checkpoint:
            self._output.restore(checkpoint)
            self._taken_output = checkpoint.size
            events = [each for each in events if b'"error"' in each]
        for encoded in events:
            event: typed_dicts.StreamEvent = skeletons.decode(encoded)
            if event["type"] == "error":
                self._notices.add(event["code"] or "", event["message"])
            elif not checkpoint:
                self._output.replay(event, len(encoded))

    def begin(self) -> None:
        """Write the opening events."""
        self._writer.begin(self._response)

    def apply(
        self, update: Update, slices: Sequence[bytes] | None = None
    ) -> Outcome | None:
        """Take one update, or return the outcome with which the task must stop instead.

        `slices` is the update's text from `encode_slices`, if that is at hand already.
        """
        if type(update) is Text and type(update.text) is str:  # By far the most usual.
            return self._add_text("message", update.text, update.message_id, slices)
        match update:
            case ModelChosen():
                self._response["model"] = shortened(update.name, MAX_NAME_LENGTH)
                self.totals_revision += 1
            case Text(str(text)):
                return self._add_text("message", text, update.message_id, slices)
            case Reasoning(str(text)):
                return self._add_text("reasoning", text, None, slices)
            case ToolCall(str()):
                return self._take_step(update, slices)
            case ToolResult(str()):
                return self._add_result(update, slices)
            case Usage():
                self._add_usage(update)
            case State(value):
                encoded = encode_state(value)
                if len(encoded) > self._max_bytes:
                    return lifecycle.TOO_MUCH_OUTPUT
                if len(encoded) > self._max_state_bytes:
                    raise TaskFailed(
                        "The harness's state is over the limit of "
                        f"{self._max_state_bytes} bytes.",
                        reason="max_state_bytes",
                    )
                self._state = encoded
            case Notice(str(message)):
                message = shortened(message, MAX_MESSAGE_LENGTH)
                if self._is_too_much(message):
                    return lifecycle.TOO_MUCH_OUTPUT
                self.add_notice(update.code, message)
            case Incomplete(str(reason)):
                return lifecycle.incomplete(reason)
            case Ask():
                self._question = update
                return lifecycle.INPUT_REQUIRED
            case _:
                raise TypeError(
                    f"a harness yields updates such as Text('...'), not {update!r:.200}"
                )
        return None

    def apply_late(self, update: Update, slices: Sequence[bytes] | None = None) -> None:
        """Take an update of a task that is stopping, if it tells of work already done."""
        match update:
            case Usage() | ModelChosen() | ReportedCall(may_have_run=True):
                self.apply(update, slices)
            case ToolResult() if self._calls.oldest_open(update.call_id):
                self.apply(update, slices)

    def add_notice(self, code: str, message: str) -> None:
        """Report a problem that does not end the task, as an event and in the metadata."""
        code = shortened(str(code), MAX_NAME_LENGTH)
        message = shortened(message, MAX_MESSAGE_LENGTH)
        self._writer.notice(code, message)
        self._notices.add(code, message)

    def add_metadata(self, values: Mapping[str, Any]) -> None:
        """Add keys to the response's metadata. No event shows them until the last."""
        metadata = {**self._response["metadata"], **values}
        self._response["metadata"] = cast(typed_dicts.ResponseMetadata, metadata)

    def room(self) -> int:
        """Return how many more bytes the output may have. Each text counts once."""
        writer = self._writer
        counted = writer.size - writer.repeated_bytes + self._output.referred_bytes
        return self._max_bytes - counted

    def is_far_ahead(self) -> bool:
        """Say whether more is waiting to be taken than one commit should hold."""
        waiting = self._writer.size - self._taken_event_bytes
        return waiting + self._output.size - self._taken_output > PIECE_BYTES

    def take_piece(self) -> EventBatch | None:
        """Return a piece of shared output, if there is too much to go with its events."""
        self._output.settle()
        if self._output.size - self._taken_output <= PIECE_BYTES:
            return None
        start = self._taken_output
        self._taken_output += PIECE_BYTES
        piece = bytes(self.shared[start : self._taken_output])
        return EventBatch(0, [], output=piece, output_start=start)

    def take_batch(self, first_number: int) -> EventBatch:
        """Return the events from this one on, and all else that was not taken before."""
        new_state, self._state = self._state, None
        self._taken_event_bytes = self._writer.size
        self._output.settle()
        if not (self._output.is_large or self._is_resumed):
            return EventBatch(first_number, self.events[first_number:], new_state)
        if self._output.is_large and first_number < len(self.events):
            self.events[-1] = self._output.checkpoint().added_to(self.events[-1])
        start, self._taken_output = self._taken_output, self._output.size
        return EventBatch(
            first_number,
            self.events[first_number:],
            new_state,
            output=bytes(self.shared[start : self._taken_output]),
            output_start=start,
        )

    def totals(self) -> bytes:
        """Return what the task has used so far, which no event shows until the last."""
        usage = self._response["usage"] or {}
        model = self._response["model"]
        return dumps(
            {"usage": usage, "model": model, "milliseconds": self.milliseconds}
        )

    def snapshot(self) -> typed_dicts.Response:
        """Return the response as it stands, with placeholders if it is large.

        Later updates do not change it.
        """
        response = self._response.copy()
        response["output"] = self._output.items()
        notices = self._notices.shown()
        if notices:
            response["metadata"] = response["metadata"] | {"uhpkit_notices": notices}
        return response

    def finish(
        self, outcome: Outcome, citations: Sequence[typed_dicts.Annotation] = ()
    ) -> FinalResponse:
        """Write the closing events. The citations go on the last message, or a new one."""
        event_type = lifecycle.TRANSITIONS[self._response["status"]][outcome.status]
        if self._is_resumed:
            self._output.stays_small(0)  # What was replayed may be too much to repeat.
        question = self._question if outcome is lifecycle.INPUT_REQUIRED else None
        if question:
            self._writer.close_text()
            message = self._writer.start_text("message")
            self._writer.add_text(message, questions.as_message(question))
        if citations:
            citations = self._that_fit(citations)
            self._writer.start_text("message")
        is_whole = outcome.status == "completed" or question is not None
        self._writer.close_text("completed" if is_whole else "incomplete", citations)
        asked = None
        if question:
            item = questions.as_item(question, self._output.next_id("inreq"))
            self._writer.input_request(item)
            asked = dumps(item)
        self._response["status"] = outcome.status
        self._response["error"] = outcome.error
        self._response["incomplete_details"] = outcome.incomplete_details
        response = self.snapshot()
        self._writer.end(event_type, response)
        size = self._writer.size + self._output.size
        if self._output.is_large:
            body, answer = skeletons.encode(response), None
        else:
            body, answer = dumps(response), turns.output_text(response).encode()
        harness_id = response["metadata"].get("harness_id")
        used = ledger.usage_of(harness_id, response, self.milliseconds)
        error_code = outcome.error["code"] if outcome.error else None
        return FinalResponse(
            outcome.status, body, size, answer, asked, used, error_code
        )

    def _that_fit(
        self, citations: Sequence[typed_dicts.Annotation]
    ) -> Sequence[typed_dicts.Annotation]:
        """Return the citations that there is room for, with a notice about any others."""
        room = min(max(self.room(), _MIN_CITATION_BYTES), _MAX_CITATION_BYTES)
        for count, citation in enumerate(citations):
            room -= len(dumps(citation))
            if room < 0:
                self.add_notice(
                    "uhpkit_citations_left_out",
                    f"{len(citations) - count} artifacts are not cited, as the output "
                    "has no room. The session's list of files has them.",
                )
                return citations[:count]
        return citations

    def _is_too_much(
        self, text: str, slices: Sequence[bytes] | None = None, more: int = 0
    ) -> bool:
        room = self.room() - more
        if len(text) * _MAX_BYTES_PER_CHARACTER <= room:
            return False
        return len(text) > room or sum(map(len, slices or encode_slices(text))) > room

    def _add_text(
        self,
        kind: TextKind,
        text: str,
        message_id: str | None,
        slices: Sequence[bytes] | None,
    ) -> Outcome | None:
        most = self._writer.size + len(text) * _MAX_BYTES_PER_CHARACTER
        may_be_too_much = most + self._output.referred_bytes > self._max_bytes
        if may_be_too_much and self._is_too_much(text, slices):
            return lifecycle.TOO_MUCH_OUTPUT
        if text:
            self._follows_a_call = False
            open_text = self._output.open_text
            if not open_text or open_text.kind != kind or message_id is not None:
                open_text = self._writer.start_text(kind, message_id)
            self._writer.add_text(open_text, text, slices)
        return None

    def _take_step(
        self, call: ToolCall, slices: Sequence[bytes] | None
    ) -> Outcome | None:
        # TASK-10: calls in a row are one step, and only the step too many is stopped.
        starts_step = isinstance(call, ReportedCall) and call.starts_step
        if not self._follows_a_call or starts_step:
            self._steps += 1
        if self._max_step is None or self._steps <= self._max_step:
            return self._add_call(call, slices)
        if isinstance(call, ReportedCall) and call.may_have_run:
            self._add_call(call, slices)
        return lifecycle.TOO_MANY_STEPS

    def _add_call(
        self, call: ToolCall, slices: Sequence[bytes] | None
    ) -> Outcome | None:
        name, arguments = shortened(call.name, MAX_NAME_LENGTH), _arguments_of(call)
        if self._is_too_much(arguments, slices, more=len(dumps(name))):
            return lifecycle.TOO_MUCH_OUTPUT
        self._writer.close_text()
        call_id = encodable(str(call.call_id or ""))
        if not 0 < len(call_id) <= MAX_NAME_LENGTH or self._calls.is_used(call_id):
            call_id = self._output.next_id("call")
        while self._calls.is_used(call_id):  # The harness may have chosen even that.
            call_id += "_"
        self._calls.add(call_id, call.call_id)
        self._follows_a_call = True
        self._writer.tool_call(call_id, name, arguments, slices)
        return None

    def _add_result(
        self, result: ToolResult, slices: Sequence[bytes] | None
    ) -> Outcome | None:
        call_id = self._calls.oldest_open(result.call_id)
        if not call_id:
            raise ValueError(
                f"the result for {result.call_id!r} answers no open ToolCall"
            )
        if self._is_too_much(result.output, slices):
            return lifecycle.TOO_MUCH_OUTPUT
        self._calls.answer(call_id)
        self._follows_a_call = False
        self._writer.close_text()
        status: ItemStatus = "failed" if result.is_error else "completed"
        self._writer.tool_result(call_id, result.output, status, slices)
        return None

    def _add_usage(self, usage: Usage) -> None:
        read, written = usage.cache_read_tokens, usage.cache_write_tokens
        cached = [count for count in (read, written) if count is not None]
        counts = [usage.input_tokens, usage.output_tokens, *cached]
        if not all(type(count) is int and 0 <= count < _MAX_TOKENS for count in counts):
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


def _arguments_of(call: ToolCall) -> str:
    """Return a call's arguments as JSON text."""
    if isinstance(call.arguments, str):
        return call.arguments
    return dumps(dict(call.arguments)).decode()


def final_in(encoded: bytes) -> FinalResponse | None:
    """Return the final response in an event, if the event is one that ends a stream."""
    event: typed_dicts.Event = skeletons.decode(encoded)
    if event["type"] not in lifecycle.TRANSITIONS["in_progress"].values():
        return None
    return FinalResponse(
        event["response"]["status"], skeletons.encode(event["response"])
    )
