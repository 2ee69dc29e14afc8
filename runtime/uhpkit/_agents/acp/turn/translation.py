"""Turns what an agent reports into a harness's updates. No I/O happens here.

The stable parts of ACP are read through the library's models. Drafts and vendors'
additions are read from the plain JSON, as the library changes its models for those freely.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import unquote

from acp import schema
from pydantic import ValidationError

from uhpkit._agents.acp.messages import Notification, dig
from uhpkit._agents.acp.presets import Preset
from uhpkit._agents.acp.turn.tool_calls import AcpToolCall, ToolCallReport, text_of
from uhpkit._harness_api.updates import (
    Notice,
    Reasoning,
    ReportedCall,
    Text,
    ToolResult,
    Update,
)
from uhpkit._util.redaction import HIDDEN, Redactor

_URLS_AND_PATHS = re.compile(r"\w+://\S+|(?<![\w.])/[\w.-]+/\S+")
# Codex reports an MCP server that did not start as a failed call with such an id.
_FAILED_SERVER = re.compile(r"mcp_startup\.(.+)\.[^.]+")
_CHECKBOXES = {"completed": "[x]", "in_progress": "[~]"}


class UpdateTranslator:
    """Translates one turn's notifications, holding some back to keep its steps in order."""

    def __init__(
        self, preset: Preset, redactor: Redactor, disabled_tools: Sequence[str]
    ) -> None:
        self.error_text: list[str] | None = None
        """What the agent said of an error that its answer will not show."""
        self.held_bytes = 0
        """Roughly how much of the agent's output has not been passed on."""
        self._preset = preset
        self._redact = redactor.redact
        self._disabled_tools = disabled_tools
        self._subagent_sessions: set[str] = set()
        self._calls: dict[str, AcpToolCall] = {}
        self._unanswered: dict[str, AcpToolCall] = {}
        self._last_subagent: str | None = None
        self._message_id: str | None = None
        self._held_text: Text | None = None
        self._held_plan = ""
        self._is_reasoning = False

    def notices(self, notification: Notification) -> Iterator[Notice]:
        """Yield the warning that a notification holds, if any."""
        update = dig(notification.params, "update")
        kind = dig(update, "sessionUpdate")
        failed_server = _FAILED_SERVER.fullmatch(str(dig(update, "toolCallId")))
        if kind == "notice" and update.get("severity") in ("warning", "error"):
            title = self._redact(str(update.get("title")))
            title = _URLS_AND_PATHS.sub(HIDDEN, title)  # ERR-2
            yield Notice(title, code="uhpkit_agent_notice")
        elif kind == "tool_call" and failed_server:
            message = f"The MCP server {unquote(failed_server[1])!r} did not start."
            yield Notice(message, code="uhpkit_mcp_server_left_out")

    def updates(self, notification: Notification) -> Iterator[Update]:
        """Yield the updates that a notification brings or releases."""
        for update in list(self.notices(notification)) or self._translate(notification):
            yield update
            if not isinstance(update, Notice):
                self._is_reasoning = isinstance(update, Reasoning)

    def _translate(self, notification: Notification) -> Iterator[Update]:
        update = dig(notification.params, "update")
        if notification.method != "session/update" or not isinstance(update, dict):
            return
        session, size = str(notification.params.get("sessionId")), notification.size
        try:
            match update.get("sessionUpdate"):
                case "tool_call":
                    report = schema.ToolCallStart.model_validate(update)
                    yield from self._advance(self._record(session, report, size))
                case "tool_call_update":
                    change = schema.ToolCallProgress.model_validate(update)
                    yield from self._advance(self._record(session, change, size))
                case "subagent_update":
                    self._subagent_sessions.add(str(update.get("sessionId")))
                case _ if session in self._subagent_sessions:
                    pass  # What a subagent says is for its parent, and is not the answer.
                case "session_message":
                    yield from self._subagent_message(session, update, size)
                case "agent_message_chunk" if update.get("content"):
                    yield from self._message_chunk(update)
                case "agent_thought_chunk" if update.get("content"):
                    yield from self._thought_chunk(update)
                case "plan":
                    self._held_plan = _checklist(schema.Plan.model_validate(update))
                    yield from self._flush(force=False)
                case "session_info_update":
                    # Codex ends a turn normally after an error, which it sends as text.
                    status = dig(update, "_meta", "codex", "threadStatus", "type")
                    if status == "systemError":
                        self.error_text = self.error_text or []
        except ValidationError:
            return  # A newer agent may say what this version of ACP cannot.

    def announce_request(
        self, request: schema.RequestPermissionRequest, size: int
    ) -> Iterator[Update]:
        """Yield the call for which the agent asks permission."""
        call = self._record(request.session_id, request.tool_call, size)
        yield from self._announce(call)

    def has_begun(self, request: schema.RequestPermissionRequest) -> bool:
        """Whether the agent has reported that the call of a request has begun."""
        call = self._calls.get(self._key(request.session_id, request.tool_call))
        return call is not None and call.has_begun

    def call_of(self, request: schema.RequestPermissionRequest) -> AcpToolCall:
        """Return the call of a request that has been announced."""
        return self._calls[self._key(request.session_id, request.tool_call)]

    def choose_option(self, request: schema.RequestPermissionRequest) -> str | None:
        """Return the id of the option that answers a request for permission.

        The sandbox is the boundary, so only a disabled tool is refused (HARN-13).
        """
        is_disabled = self.call_of(request).is_among(self._disabled_tools)
        verb = "reject" if is_disabled else "allow"
        options = {str(each.kind): each.option_id for each in reversed(request.options)}
        # Once, so that the next call is asked about too.
        return options.get(f"{verb}_once", options.get(f"{verb}_always"))

    def finish(self, *, has_failed: bool) -> Iterator[Update]:
        """Yield what is still held back, except text that proved to be an error."""
        if has_failed:
            self._held_text = None
        return self._flush(force=True)

    def _message_chunk(self, chunk: dict[str, Any]) -> Iterator[Update]:
        text = text_of(chunk["content"])
        if self.error_text is not None:
            self.error_text.append(text)
            self.held_bytes += len(text)
            return
        yield from self._flush(force=self._has_results())
        message_id = str(chunk["messageId"]) if chunk.get("messageId") else None
        is_continued = message_id is not None and message_id == self._message_id
        self._message_id = message_id
        update = Text(self._redact(text), message_id=message_id)
        if not is_continued and self._preset.may_be_error(text, message_id):
            self._held_text = update  # Until we know whether the turn fails.
        else:
            yield update

    def _thought_chunk(self, chunk: dict[str, Any]) -> Iterator[Update]:
        yield from self._flush(force=self._has_results())
        thought = self._redact(text_of(chunk["content"]))
        # Codex begins each with the break that would part it from another.
        if self._is_reasoning or thought.strip():
            yield Reasoning(thought)

    def _subagent_message(
        self, session: str, message: dict[str, Any], size: int
    ) -> Iterator[Update]:
        """Report a message to a subagent in place of the call that sent it."""
        content = message.get("content")
        recipient = str(message.get("recipientSessionId"))
        if recipient in self._subagent_sessions and isinstance(content, list):
            report = {
                "toolCallId": str(message.get("messageId")),
                "title": "subagent",
                "status": "completed",
                "rawInput": {"message": "\n".join(map(text_of, content))},
            }
            update = schema.ToolCallUpdate.model_validate(report)
            yield from self._advance(self._record(session, update, size))

    def _key(self, session: str, report: ToolCallReport) -> str:
        """Return a call's id for the turn, as its own is unique only within its session."""
        prefix = f"{session}:" if session in self._subagent_sessions else ""
        return prefix + report.tool_call_id

    def _record(self, session: str, report: ToolCallReport, size: int) -> AcpToolCall:
        """Add a report to its call, which it may be the first to mention."""
        key = self._key(session, report)
        call = self._calls.get(key)
        # Some agents use an id again once its call is over.
        if not call or (call.has_ended and isinstance(report, schema.ToolCallStart)):
            subagent = session if session in self._subagent_sessions else None
            name = self._preset.tool_name(report.tool_call_id, report.kind)
            call = AcpToolCall(key, subagent=subagent, preset_name=name)
            self._calls[key] = call
        earlier_size = self._unanswered[key].size if key in self._unanswered else 0
        call.add(report, size)
        if call.is_answered:
            call.forget_content()
        else:
            self._unanswered[key] = call
            self.held_bytes += call.size - earlier_size
        return call

    def _advance(self, call: AcpToolCall) -> Iterator[Update]:
        if call.has_begun:
            yield from self._announce(call)
        yield from self._flush(force=False)

    def _announce(self, call: AcpToolCall) -> Iterator[Update]:
        """Yield a call once, after the call that started its subagent."""
        yield from self._flush_text()
        if call.is_announced:
            return
        call.is_announced = True
        if call.subagent and call.subagent in self._calls:
            yield from self._announce(self._calls[call.subagent])
        is_other_agent = call.subagent != self._last_subagent
        self._last_subagent = call.subagent
        yield ReportedCall(
            self._redact(call.name),
            self._redact(call.arguments()),
            call_id=call.id,
            may_have_run=call.may_have_run,
            starts_step=is_other_agent,
        )

    def _flush_text(self) -> Iterator[Update]:
        if self._held_text:
            yield self._held_text
            self._held_text = None

    def _has_results(self) -> bool:
        return any(call.has_ended for call in self._unanswered.values())

    def _flush(self, *, force: bool) -> Iterator[Update]:
        """Yield what is held back, if every open call is announced or `force` is set.

        Results wait for the rest of their round, or it would count as two steps.
        """
        yield from self._flush_text()
        calls = list(self._unanswered.values())
        if not (force or all(call.is_announced for call in calls)):
            return
        for call in calls:
            yield from self._announce(call)
        for call in calls:
            if call.has_ended:
                call.is_answered = True
                del self._unanswered[call.id]
                output = self._redact(call.output())
                self.held_bytes -= call.size
                yield ToolResult(output, call_id=call.id, is_error=call.has_failed)
                call.forget_content()
        if self._held_plan:
            separator = "\n\n" if self._is_reasoning else ""
            yield Reasoning(separator + self._redact(self._held_plan))
            self._held_plan = ""


def _checklist(plan: schema.Plan) -> str:
    """Write a plan as text for the reasoning, since UHP has no item for one."""
    lines = [
        f"- {_CHECKBOXES.get(e.status, '[ ]')} {e.content}\n" for e in plan.entries
    ]
    return "".join(["Plan:\n", *lines]) if lines else ""
