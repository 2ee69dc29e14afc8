"""Turns what an agent reports into a harness's updates. No I/O happens here.

The stable parts of ACP are read through the library's models. Drafts and vendors'
additions are read from the plain JSON, as the library changes its models for those freely.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any
from urllib.parse import unquote

from acp import schema
from pydantic import ValidationError

from uhpkit._agents.acp.calls import Call, Report, text_of
from uhpkit._agents.acp.messages import Notification, dig
from uhpkit._agents.acp.presets import Preset
from uhpkit._harness_api.updates import (
    Notice,
    Reasoning,
    ReportedCall,
    Text,
    ToolResult,
    Update,
)

_PLACES = re.compile(r"\w+://\S+|(?<![\w.])/[\w.-]+/\S+")
# Codex reports an MCP server that did not start as a failed call with such an id.
_FAILED_SERVER = re.compile(r"mcp_startup\.(.+)\.[^.]+")
_CHECKBOXES = {"completed": "[x]", "in_progress": "[~]"}


class Translation:
    def __init__(
        self, preset: Preset, secrets: Collection[str], disabled_tools: Sequence[str]
    ) -> None:
        self.failure: list[str] | None = None
        """What the agent said of an error that its answer will not show."""
        self._preset = preset
        self._secrets = sorted(secrets, key=len, reverse=True)
        self._disabled_tools = disabled_tools
        self._subagent_sessions: set[str] = set()
        self._calls: dict[str, Call] = {}
        self._waiting: dict[str, Call] = {}
        self._last_subagent: str | None = None
        self._message_id: str | None = None
        self._held_text: Text | None = None
        self._held_plan = ""
        self._is_reasoning = False

    def notices(self, notification: Notification) -> Iterator[Notice]:
        update = dig(notification.params, "update")
        kind = dig(update, "sessionUpdate")
        failed_server = _FAILED_SERVER.fullmatch(str(dig(update, "toolCallId")))
        if kind == "notice" and update.get("severity") in ("warning", "error"):
            title = self._hide(str(update.get("title")))
            title = _PLACES.sub("<hidden>", title)  # ERR-2
            yield Notice(title, code="uhpkit_agent_notice")
        elif kind == "tool_call" and failed_server:
            message = f"The MCP server {unquote(failed_server[1])!r} did not start."
            yield Notice(message, code="uhpkit_mcp_server_left_out")

    def updates(self, notification: Notification) -> Iterator[Update]:
        for update in list(self.notices(notification)) or self._translate(notification):
            yield update
            if not isinstance(update, Notice):
                self._is_reasoning = isinstance(update, Reasoning)

    def _translate(self, notification: Notification) -> Iterator[Update]:
        update = dig(notification.params, "update")
        if notification.method != "session/update" or not isinstance(update, dict):
            return
        session = str(notification.params.get("sessionId"))
        try:
            match update.get("sessionUpdate"):
                case "tool_call":
                    report = schema.ToolCallStart.model_validate(update)
                    yield from self._progress(self._note(session, report))
                case "tool_call_update":
                    change = schema.ToolCallProgress.model_validate(update)
                    yield from self._progress(self._note(session, change))
                case "subagent_update":
                    self._subagent_sessions.add(str(update.get("sessionId")))
                case _ if session in self._subagent_sessions:
                    pass  # What a subagent says is for its parent, and is not the answer.
                case "session_message":
                    yield from self._delegation(session, update)
                case "agent_message_chunk" if update.get("content"):
                    yield from self._say(update)
                case "agent_thought_chunk" if update.get("content"):
                    yield from self._release(force=self._has_results())
                    thought = self._hide(text_of(update["content"]))
                    # Codex begins each with the break that would part it from another.
                    if self._is_reasoning or thought.strip():
                        yield Reasoning(thought)
                case "plan":
                    self._held_plan = _checklist(schema.Plan.model_validate(update))
                    yield from self._release(force=False)
                case "session_info_update":
                    # Codex ends a turn normally after an error, which it sends as text.
                    status = dig(update, "_meta", "codex", "threadStatus", "type")
                    if status == "systemError":
                        self.failure = self.failure or []
        except ValidationError:
            return  # A newer agent may say what this version of ACP cannot.

    def asking(self, request: schema.RequestPermissionRequest) -> Iterator[Update]:
        yield from self._announce(self._note(request.session_id, request.tool_call))

    def choose(self, request: schema.RequestPermissionRequest) -> str | None:
        """The sandbox is the boundary, so only a disabled tool is refused (HARN-13)."""
        call = self._calls[self._key(request.session_id, request.tool_call)]
        verb = "reject" if call.is_among(self._disabled_tools) else "allow"
        options = {str(each.kind): each.option_id for each in reversed(request.options)}
        # Once, so that the next call is asked about too.
        return options.get(f"{verb}_once", options.get(f"{verb}_always"))

    def rest(self, *, has_failed: bool) -> Iterator[Update]:
        if has_failed:
            self._held_text = None
        return self._release(force=True)

    def _say(self, chunk: dict[str, Any]) -> Iterator[Update]:
        text = text_of(chunk["content"])
        if self.failure is not None:
            self.failure.append(text)
            return
        yield from self._release(force=self._has_results())
        message_id = str(chunk["messageId"]) if chunk.get("messageId") else None
        is_continued = message_id is not None and message_id == self._message_id
        self._message_id = message_id
        piece = Text(self._hide(text), message_id=message_id)
        if not is_continued and self._preset.may_be_error(text, message_id):
            self._held_text = piece  # Until we know whether the turn fails.
        else:
            yield piece

    def _delegation(self, session: str, message: dict[str, Any]) -> Iterator[Update]:
        """A message to a subagent is reported in place of the call that sent it."""
        content = message.get("content")
        recipient = str(message.get("recipientSessionId"))
        if recipient in self._subagent_sessions and isinstance(content, list):
            report = {
                "toolCallId": str(message.get("messageId")),
                "title": "subagent",
                "status": "completed",
                "rawInput": {"message": "\n".join(map(text_of, content))},
            }
            call = self._note(session, schema.ToolCallUpdate.model_validate(report))
            yield from self._progress(call)

    def _key(self, session: str, report: Report) -> str:
        """A call's id is unique only within its session."""
        prefix = f"{session}:" if session in self._subagent_sessions else ""
        return prefix + report.tool_call_id

    def _note(self, session: str, report: Report) -> Call:
        key = self._key(session, report)
        call = self._calls.get(key)
        # Some agents use an id again once its call is over.
        if not call or (call.is_over and isinstance(report, schema.ToolCallStart)):
            call = self._calls[key] = Call(
                key,
                subagent=session if session in self._subagent_sessions else None,
                usual_name=self._preset.tool_name(report.tool_call_id, report.kind),
            )
        call.add(report)
        if not call.is_answered:
            self._waiting[key] = call
        return call

    def _progress(self, call: Call) -> Iterator[Update]:
        if call.has_begun:
            yield from self._announce(call)
        yield from self._release(force=False)

    def _announce(self, call: Call) -> Iterator[Update]:
        yield from self._let_text_go()
        if call.is_announced:
            return
        call.is_announced = True
        if parent := self._calls.get(call.subagent or ""):
            yield from self._announce(parent)
        is_other_agent = call.subagent != self._last_subagent
        self._last_subagent = call.subagent
        yield ReportedCall(
            self._hide(call.name),
            self._hide(call.arguments()),
            call_id=call.id,
            may_have_run=call.may_have_run,
            starts_step=is_other_agent,
        )

    def _let_text_go(self) -> Iterator[Update]:
        text, self._held_text = self._held_text, None
        if text:
            yield text

    def _has_results(self) -> bool:
        return any(call.is_over for call in self._waiting.values())

    def _release(self, *, force: bool) -> Iterator[Update]:
        """Results wait for the rest of their round, or it would count as two steps."""
        yield from self._let_text_go()
        calls = list(self._waiting.values())
        if not (force or all(call.is_announced for call in calls)):
            return
        for call in calls:
            yield from self._announce(call)
        for call in calls:
            if call.is_over:
                call.is_answered = True
                del self._waiting[call.id]
                output = self._hide(call.output())
                yield ToolResult(output, call_id=call.id, is_error=call.has_failed)
        plan, self._held_plan = self._held_plan, ""
        if plan:
            yield Reasoning(("\n\n" if self._is_reasoning else "") + self._hide(plan))

    def _hide(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "<hidden>")
        return text


def _checklist(plan: schema.Plan) -> str:
    """UHP has no item for a plan, so it goes into the reasoning as text."""
    lines = [
        f"- {_CHECKBOXES.get(e.status, '[ ]')} {e.content}\n" for e in plan.entries
    ]
    return "".join(["Plan:\n", *lines]) if lines else ""
