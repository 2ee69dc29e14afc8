"""Turns what an agent reports into a harness's updates. No I/O happens here."""

import re
from collections.abc import Collection, Iterator, Sequence
from urllib.parse import unquote

from acp import schema

from uhpkit._agents.acp.calls import Call, Report, dig, text_of
from uhpkit._updates import Notice, Reasoning, Text, ToolCall, ToolResult, Update, Usage

_PLACES = re.compile(r"\w+://\S+|(?<![\w.])/[\w.-]+/\S+")
# Codex reports an MCP server that did not start as a failed call with such an id.
_FAILED_SERVER = re.compile(r"mcp_startup\.(.+)\.[^.]+")


class Translation:
    def __init__(self, secrets: Collection[str], disabled_tools: Sequence[str]) -> None:
        self.failure: list[str] | None = None
        """What the agent said of an error that its answer will not show."""
        self._secrets = sorted(secrets, key=len, reverse=True)
        self._disabled_tools = disabled_tools
        self._calls: dict[str, Call] = {}
        self._waiting: dict[str, Call] = {}
        self._held_text = ""

    def notices(self, notification: schema.SessionNotification) -> Iterator[Notice]:
        match update := notification.update:
            case schema.SessionUpdateNotice(severity="warning" | "error"):
                title = _PLACES.sub("<hidden>", self._hide(update.title))  # ERR-2
                yield Notice(title, code="uhpkit_agent_notice")
            case schema.ToolCallStart():
                if found := _FAILED_SERVER.fullmatch(update.tool_call_id):
                    message = f"The MCP server {unquote(found[1])!r} did not start."
                    yield Notice(message, code="uhpkit_mcp_server_left_out")

    def updates(self, notification: schema.SessionNotification) -> Iterator[Update]:
        if notices := list(self.notices(notification)):
            yield from notices
            return
        match update := notification.update:
            case schema.AgentMessageChunk() if self.failure is not None:
                self.failure.append(text_of(update.content))
            case schema.AgentMessageChunk():
                yield from self._release(force=self._has_results())
                text = self._hide(text_of(update.content))
                # Claude sends its model's error as text, and only then fails the turn.
                if text.startswith("API Error"):
                    self._held_text = text
                else:
                    yield Text(text)
            case schema.AgentThoughtChunk():
                yield from self._release(force=self._has_results())
                yield Reasoning(self._hide(text_of(update.content)))
            case schema.ToolCallStart() | schema.ToolCallProgress():
                if (call := self._note(update)).has_begun:
                    yield from self._announce(call)
                yield from self._release(force=False)
            case schema.SessionInfoUpdate():
                # Codex ends a turn normally after an error, which it sends as text.
                status = dig(update.field_meta, "codex", "threadStatus", "type")
                if status == "systemError":
                    self.failure = self.failure or []

    def asking(self, request: schema.RequestPermissionRequest) -> Iterator[Update]:
        yield from self._announce(self._note(request.tool_call))

    def choose(self, request: schema.RequestPermissionRequest) -> str | None:
        """The sandbox is the boundary, so only a disabled tool is refused (HARN-13)."""
        call = self._calls[request.tool_call.tool_call_id]
        verb = "reject" if call.is_among(self._disabled_tools) else "allow"
        options = {str(each.kind): each.option_id for each in reversed(request.options)}
        # Once, so that the next call is asked about too.
        return options.get(f"{verb}_once", options.get(f"{verb}_always"))

    def rest(self, *, has_failed: bool) -> Iterator[Update]:
        if has_failed:
            self._held_text = ""
        return self._release(force=True)

    def _note(self, report: Report) -> Call:
        key = report.tool_call_id
        call = self._calls.get(key)
        # Some agents use an id again once its call is over.
        if not call or (call.is_over and isinstance(report, schema.ToolCallStart)):
            call = self._calls[key] = Call(key)
        call.add(report)
        if not call.is_answered:
            self._waiting[key] = call
        return call

    def _announce(self, call: Call) -> Iterator[Update]:
        yield from self._let_text_go()
        if not call.is_announced:
            call.is_announced = True
            name, arguments = self._hide(call.name), self._hide(call.arguments())
            yield ToolCall(name, arguments, call_id=call.id)

    def _let_text_go(self) -> Iterator[Update]:
        text, self._held_text = self._held_text, ""
        if text:
            yield Text(text)

    def _has_results(self) -> bool:
        return any(call.is_over for call in self._waiting.values())

    def _release(self, *, force: bool) -> Iterator[Update]:
        """Results wait for the rest of their round, or it would count as two steps."""
        yield from self._let_text_go()
        calls = list(self._waiting.values())
        if force or all(call.is_announced for call in calls):
            for call in calls:
                yield from self._announce(call)
            for call in calls:
                if call.is_over:
                    call.is_answered = True
                    del self._waiting[call.id]
                    yield ToolResult(self._hide(call.output()), call_id=call.id)

    def _hide(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "<hidden>")
        return text


def usage(counts: dict[str, int]) -> Usage:
    """Agents differ on whether cached and thought tokens are extra; the total tells."""
    read, written = counts.get("cachedReadTokens"), counts.get("cachedWriteTokens")
    cached = (read or 0) + (written or 0)
    inputs, outputs = counts["inputTokens"], counts["outputTokens"]
    extra = max(counts["totalTokens"] - inputs - outputs, 0)
    return Usage(
        input_tokens=inputs + min(cached, extra),
        output_tokens=outputs + max(extra - cached, 0),
        cache_read_tokens=read,
        cache_write_tokens=written,
    )
