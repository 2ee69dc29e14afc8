"""Folds a harness's updates into events and a response. No I/O happens here.

Blocking, streamed, background and recovered results all come from this one fold.
Events are built as plain data, since a model for each would cost more than storing it.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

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
from uhpkit._tasks import lifecycle
from uhpkit._tasks.lifecycle import Outcome
from uhpkit._tasks.response.notices import NoticeList
from uhpkit._util.json import dumps, encodable, loads

Item = dict[str, Any]
_TOO_MUCH_OUTPUT = lifecycle.incomplete("max_output_bytes")

_TERMINAL_OPENINGS = tuple(
    b'{"type":"%b"' % each.encode()
    for each in lifecycle.TRANSITIONS["in_progress"].values()
)


class FinalResponse(NamedTuple):
    status: str
    body: bytes


class _Kind(NamedTuple):
    """How one kind of streamed text is spelled on the wire."""

    id_prefix: str
    shell: Mapping[str, Any]
    parts: str
    where: bytes
    part: Mapping[str, Any]
    part_event: bytes
    delta: bytes


_DELTA = b',"sequence_number":%%d,"delta":%%b}'
_MESSAGE = _Kind(
    id_prefix="msg",
    shell={"type": "message", "role": "assistant"},
    parts="content",
    where=b'"item_id":"%b","output_index":%d,"content_index":0',
    part={"type": "output_text", "annotations": []},
    part_event=b"response.content_part",
    delta=b'{"type":"response.output_text.delta",%b' + _DELTA,
)
_REASONING = _Kind(
    id_prefix="rs",
    shell={"type": "reasoning"},
    parts="summary",
    where=b'"item_id":"%b","output_index":%d,"summary_index":0',
    part={"type": "summary_text"},
    part_event=b"response.reasoning_summary_part",
    delta=b'{"type":"response.reasoning_summary_text.delta",%b' + _DELTA,
)


class _Passage:
    """The item whose text is still arriving."""

    def __init__(self, kind: _Kind, shell: Item, index: int) -> None:
        self.kind = kind
        self.shell = shell
        self.pieces: list[str] = []
        self.message_id: str | None = None
        # What its events share is encoded once.
        self.where = kind.where % (shell["id"].encode(), index)
        self.delta = kind.delta % self.where

    def part(self) -> Item:
        return {**self.kind.part, "text": "".join(self.pieces)}


class ResponseBuilder:
    def __init__(
        self,
        response: Item,
        *,
        max_step: int | None = None,
        max_bytes: int | None = None,
    ) -> None:
        self.events: list[bytes] = []
        self.size = 0
        self.state: bytes | None = None
        self.totals_changes = 0
        """How often `totals` has changed."""
        self._response = response
        self._max_step = max_step
        self._max_bytes = max_bytes
        self._output: list[Item] = []
        self._passage: _Passage | None = None
        self._usage: dict[str, int] = {}
        self._notices = NoticeList()
        self._steps = 0
        self._call_ids: set[str] = set()
        self._open_calls: list[tuple[str | None, str]] = []

    def begin(self) -> None:
        body = dumps(self._response)
        self._emit_response("response.created", body)
        self._emit_response("response.in_progress", body)

    @classmethod
    def resumed(cls, events: Sequence[bytes], **limits: int | None) -> Self:
        """The fold as it stood after these events, for starting or ending its task."""
        fold = cls(loads(events[0])["response"], **limits)
        fold.events = list(events)
        fold.size = sum(map(len, events))
        for event in map(loads, events):
            if event["type"] == "response.output_item.added":
                kind = {"message": _MESSAGE, "reasoning": _REASONING}.get(
                    event["item"]["type"]
                )
                fold._passage = kind and _Passage(
                    kind, event["item"], len(fold._output)
                )
            elif event["type"] == "response.output_item.done":
                fold._output.append(event["item"])
                fold._passage = None
            elif event["type"] == "error":
                fold._notices.add(event["code"], event["message"])
            elif fold._passage and event["type"].endswith(".delta"):
                fold._passage.pieces.append(event["delta"])
        return fold

    def apply(self, update: Update) -> Outcome | None:
        """Take one update, or say why the task must stop instead."""
        match update:
            case ModelChosen(name=name):
                self._response = self._response | {"model": encodable(name)}
                self.totals_changes += 1
            case Text(str(text)):
                return self._write(_MESSAGE, text, update.message_id)
            case Reasoning(str(text)):
                return self._write(_REASONING, text)
            case ToolCall(str()):
                return self._call(update)
            case ToolResult(str(output)):
                return self._answer(encodable(output), update.call_id, update.is_error)
            case Usage():
                self._count(update)
            case State(value):
                state = dumps(value)
                if self._max_bytes is not None and len(state) > self._max_bytes:
                    return _TOO_MUCH_OUTPUT
                self.state = state
            case Notice(str(message)):
                if self._is_too_much(message):
                    return _TOO_MUCH_OUTPUT
                self.notice(update.code, message)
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

    def totals(self) -> bytes:
        """What the response shows and no event does until the last: usage and model."""
        return dumps({"usage": self._usage, "model": self._response["model"]})

    def restore_totals(self, totals: bytes | None) -> None:
        if totals:
            stored = loads(totals)
            self._usage = stored["usage"]
            self._response = self._response | {"model": stored["model"]}

    def notice(self, code: str, message: str) -> None:
        code, message = encodable(str(code)), encodable(message)
        self._emit("error", code=code, message=message, param=None)
        self._notices.add(code, message)

    def snapshot(self) -> Item:
        output = list(self._output)
        if passage := self._passage:
            output.append(passage.shell | {passage.kind.parts: [passage.part()]})
        changes: Item = {"output": output, "usage": dict(self._usage) or None}
        if notices := self._notices.as_metadata():
            changes["metadata"] = self._response["metadata"] | notices
        return self._response | changes

    def finish(self, outcome: Outcome, citations: Sequence[Item] = ()) -> FinalResponse:
        terminal = lifecycle.TRANSITIONS[self._response["status"]][outcome.status]
        if citations:
            self._open(_MESSAGE)
        self._close(
            "completed" if outcome.status == "completed" else "incomplete", citations
        )
        self._response = self.snapshot() | outcome._asdict()
        body = dumps(self._response)
        self._emit_response(terminal, body)
        return FinalResponse(outcome.status, body)

    def _emit_response(self, event_type: str, body: bytes) -> None:
        form = b'{"type":"%b","sequence_number":%d,"response":%b}'
        self._append(form % (event_type.encode(), len(self.events), body))

    def _append(self, event: bytes) -> None:
        self.events.append(event)
        self.size += len(event)

    def _emit(self, event_type: str, /, **fields: object) -> None:
        self._append(
            dumps({"type": event_type, "sequence_number": len(self.events), **fields})
        )

    def _emit_in(
        self, event_type: bytes, where: bytes, key: bytes, value: object
    ) -> None:
        """As `_emit`, for the events that every task has, at half the cost."""
        form = b'{"type":"%b","sequence_number":%d,%b,"%b":%b}'
        self._append(form % (event_type, len(self.events), where, key, dumps(value)))

    def _emit_item(self, event_type: bytes, item: Item) -> None:
        self._emit_in(
            event_type, b'"output_index":%d' % len(self._output), b"item", item
        )

    def _is_too_much(self, text: str) -> bool:
        size = len(text) if text.isascii() else len(text.encode(errors="replace"))
        return self._max_bytes is not None and self.size + size > self._max_bytes

    def _shell(self, id_prefix: str) -> Item:
        suffix = self._response["id"].removeprefix("resp")
        return {
            "id": f"{id_prefix}{suffix}_{len(self._output)}",
            "status": "in_progress",
        }

    def _write(
        self, kind: _Kind, text: str, message_id: str | None = None
    ) -> Outcome | None:
        if self._is_too_much(text):
            return _TOO_MUCH_OUTPUT
        if text:
            passage = self._open(kind, message_id)
            passage.pieces.append(text := encodable(text))
            self._append(passage.delta % (len(self.events), dumps(text)))
        return None

    def _open(self, kind: _Kind, message_id: str | None = None) -> _Passage:
        passage = self._passage
        if (
            passage
            and passage.kind is kind
            and message_id in (None, passage.message_id)
        ):
            return passage
        self._close()
        shell = {**self._shell(kind.id_prefix), **kind.shell, kind.parts: []}
        self._passage = passage = _Passage(kind, shell, len(self._output))
        passage.message_id = message_id
        self._emit_item(b"response.output_item.added", shell)
        self._emit_in(
            kind.part_event + b".added", passage.where, b"part", passage.part()
        )
        return passage

    def _close(self, status: str = "completed", citations: Iterable[Item] = ()) -> None:
        if not (passage := self._passage):
            return
        self._passage = None
        kind, where, part = passage.kind, passage.where, passage.part()
        if kind is _MESSAGE:
            part["annotations"] = []
            for index, citation in enumerate(citations):
                cited = citation | {"start_index": 0, "end_index": len(part["text"])}
                part["annotations"].append(cited)
                place = b'%b,"annotation_index":%d' % (where, index)
                self._emit_in(
                    b"response.output_text.annotation.added",
                    place,
                    b"annotation",
                    cited,
                )
            self._emit_in(b"response.output_text.done", where, b"text", part["text"])
        self._emit_in(kind.part_event + b".done", where, b"part", part)
        self._done(passage.shell | {kind.parts: [part]}, status)

    def _done(self, item: Item, status: str = "completed") -> None:
        item = item | {"status": status}
        self._emit_item(b"response.output_item.done", item)
        self._output.append(item)

    def _call(self, call: ToolCall) -> Outcome | None:
        # TASK-10: calls in a row are one round, and only the round too many is stopped.
        if (
            self._passage
            or not self._output
            or self._output[-1]["type"] != "function_call"
            or (isinstance(call, ReportedCall) and call.starts_step)
        ):
            self._steps += 1
        if self._max_step is None or self._steps <= self._max_step:
            return self._record_call(call)
        if isinstance(call, ReportedCall) and call.may_have_run:
            self._record_call(call)
        return lifecycle.incomplete("max_steps")

    def _record_call(self, call: ToolCall) -> Outcome | None:
        name, arguments, given_id = encodable(call.name), call.arguments, call.call_id
        if not isinstance(arguments, str):
            arguments = dumps(dict(arguments)).decode()
        arguments = encodable(arguments)
        if self._is_too_much(name + arguments):
            return _TOO_MUCH_OUTPUT
        self._close()
        index = len(self._output)
        shell = self._shell("fc")
        call_id = encodable(str(given_id or ""))
        if not call_id or call_id in self._call_ids:
            call_id = f"call{shell['id'].removeprefix('fc')}"
        self._call_ids.add(call_id)
        self._open_calls.append((given_id, call_id))
        shell |= {
            "type": "function_call",
            "call_id": call_id,
            "name": name,
            "arguments": "",
        }
        where = {"item_id": shell["id"], "output_index": index}
        self._emit_item(b"response.output_item.added", shell)
        self._emit("response.function_call_arguments.delta", **where, delta=arguments)
        self._emit(
            "response.function_call_arguments.done", **where, arguments=arguments
        )
        self._done(shell | {"arguments": arguments})
        return None

    def _open_call(self, given_id: str | None) -> tuple[str | None, str] | None:
        calls = (call for call in self._open_calls if given_id in (None, call[0]))
        return next(calls, None)

    def _answer(
        self, output: str, given_id: str | None, is_error: bool
    ) -> Outcome | None:
        if not (call := self._open_call(given_id)):
            raise ValueError(f"the result for {given_id!r} answers no open ToolCall")
        if self._is_too_much(output):
            return _TOO_MUCH_OUTPUT
        self._open_calls.remove(call)
        self._close()
        shell = self._shell("fco")
        shell |= {"type": "function_call_output", "call_id": call[1], "output": ""}
        self._emit_item(b"response.output_item.added", shell)
        self._done(shell | {"output": output}, "failed" if is_error else "completed")
        return None

    def _count(self, usage: Usage) -> None:
        counts = {
            "input_tokens": usage.input_tokens,
            "output_tokens": usage.output_tokens,
            "total_tokens": usage.input_tokens + usage.output_tokens,
            "cache_read_tokens": usage.cache_read_tokens,
            "cache_write_tokens": usage.cache_write_tokens,
        }
        known = {name: count for name, count in counts.items() if count is not None}
        if not all(type(count) is int and count >= 0 for count in known.values()):
            raise ValueError(f"token counts must be whole and not negative: {usage}")
        for name, count in known.items():
            self._usage[name] = self._usage.get(name, 0) + count
        self.totals_changes += 1


def final_in(event: bytes) -> FinalResponse | None:
    """The ending that an event announces, if it does."""
    if not event.startswith(_TERMINAL_OPENINGS):
        return None
    body = event.partition(b',"response":')[2][:-1]
    return FinalResponse(loads(body)["status"], body)


def output_text(response: Mapping[str, Any]) -> str:
    """What the agent said, with an empty line between its messages."""
    messages = (item for item in response["output"] if item["type"] == "message")
    texts = ("".join(part["text"] for part in item["content"]) for item in messages)
    return "\n\n".join(filter(None, texts))
