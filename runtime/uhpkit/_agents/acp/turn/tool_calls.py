"""A tool call, pieced together from the partial reports that an agent sends."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from acp import schema

from uhpkit._agents.acp.messages import dig
from uhpkit._agents.acp.turn import diffs

ToolCallReport: TypeAlias = (
    schema.ToolCallStart | schema.ToolCallProgress | schema.ToolCallUpdate
)


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


@dataclass
class AcpToolCall:
    """All that the agent has reported of one tool call so far."""

    id: str
    subagent: str | None = None
    """Which subagent made it, if one did: its session's id, or its parent call's."""
    preset_name: str | None = None
    """What the agent's preset knows its tool to be called, if the reports do not say."""
    is_announced: bool = False
    is_answered: bool = False
    _largest_report: int = 0
    _printed_length: int = 0
    _fields: dict[str, Any] = field(default_factory=dict)
    _meta: dict[str, Any] = field(default_factory=dict)
    _terminal_output: list[str] = field(default_factory=list)

    def add(self, report: ToolCallReport, size: int) -> None:
        """Merge a report, whose message had this size, into what is known."""
        self._largest_report = max(size, self._largest_report)
        # Titles change as a call goes on, and the first is the most like a name.
        self._fields.setdefault("first_title", report.title)
        self._fields |= {name: value for name, value in report if value is not None}
        meta = report.field_meta or {}
        self._meta |= meta
        claude = meta.get("claudeCode")
        if dig(claude, "toolName"):
            self._fields["name"] = dig(claude, "toolName")
        if dig(claude, "parentToolUseId"):
            self.subagent = str(dig(claude, "parentToolUseId"))
        printed = dig(meta, "terminal_output_delta", "data")
        if printed:
            self._terminal_output.append(str(printed))
            self._printed_length += len(self._terminal_output[-1])

    def forget_content(self) -> None:
        """Let go of what can be large, once its result has been passed on."""
        for name in ("content", "raw_output", "locations"):
            self._fields.pop(name, None)
        self._terminal_output.clear()

    @property
    def size(self) -> int:
        """Roughly how many bytes are held of it, until it is answered."""
        return max(self._largest_report, self._printed_length)

    @property
    def has_ended(self) -> bool:
        """Whether it has completed or failed."""
        return self._fields.get("status") in ("completed", "failed")

    @property
    def has_begun(self) -> bool:
        """Whether it is running or has ended. Until then, its arguments may be partial."""
        return self.has_ended or self._fields.get("status") == "in_progress"

    @property
    def may_have_run(self) -> bool:
        """Whether it has begun, and the agent does not say that it was never executed."""
        return self.has_begun and not dig(self._meta, "claudeCode", "nonExecutionKind")

    @property
    def has_failed(self) -> bool:
        """Whether the agent says that it failed, or its command ended badly."""
        return self._fields.get("status") == "failed" or bool(self._exit_problem())

    @property
    def _mcp_call(self) -> dict[str, Any] | None:
        """The server, tool and arguments of an MCP call, which Codex wraps together."""
        arguments = self._fields.get("raw_input")
        is_wrapped = self._meta.get("is_mcp_tool_call") and dig(arguments, "tool")
        return arguments if is_wrapped else None

    @property
    def name(self) -> str:
        """The best name that the reports give for its tool."""
        if self._mcp_call:  # As Codex and Claude name it to their models.
            return f"mcp__{self._mcp_call.get('server')}__{self._mcp_call['tool']}"
        name = self._fields.get("name") or self.preset_name
        title = self._fields.get("first_title")
        kind = self._fields.get("kind")
        # A title is for people, and is often a whole command.
        if title and (kind in (None, "other") or title.isidentifier()):
            return str(name or title)
        return str(name or kind or "tool")

    def is_among(self, tools: Collection[str]) -> bool:
        """Whether its name or its kind is one of these, in any letter case."""
        names = {self.name.lower(), self._fields.get("kind")}
        return any(tool.lower() in names for tool in tools)

    def arguments(self) -> str:
        """Return its arguments as a JSON object."""
        arguments = self._fields.get("raw_input")
        if self._mcp_call:
            arguments = self._mcp_call.get("arguments") or {}
        elif arguments is None:
            arguments = self._description()
        return _as_text(
            arguments if isinstance(arguments, dict) else {"input": arguments}
        )

    def _description(self) -> dict[str, object]:
        """What is known of a call whose arguments the agent keeps to itself."""
        locations = [*self._fields.get("locations", ()), *self._edits()]
        paths = list(dict.fromkeys(each.path for each in locations))
        known = {"title": self._fields.get("title"), "paths": paths}
        return {name: value for name, value in known.items() if value}

    def proposal(self) -> str:
        """Return all that is known of what it would do, for a person to approve."""
        parts = [f"{self.name} {self.arguments()}"]
        if not self._fields.get("raw_input"):
            parts.append(self._text())
        parts += [diffs.unified(e.path, e.old_text, e.new_text) for e in self._edits()]
        return "\n".join(filter(None, parts))

    def output(self) -> str:
        """Return its text, how its command failed, and the diffs of its edits."""
        parts = [self._text(), self._exit_problem()]
        if not self.has_failed:
            parts += [
                diffs.unified(e.path, e.old_text, e.new_text) for e in self._edits()
            ]
        output = ""
        for part in filter(None, parts):
            if output and not output.endswith("\n"):
                output += "\n"
            output += part
        return output or ("The tool failed." if self.has_failed else "")

    def _edits(self) -> list[schema.FileEditToolCallContent]:
        content = self._fields.get("content", ())
        return [e for e in content if isinstance(e, schema.FileEditToolCallContent)]

    def _text(self) -> str:
        raw_output = self._fields.get("raw_output")
        if self._terminal_output:
            return "".join(self._terminal_output)
        if raw_output and isinstance(
            raw_output, str
        ):  # The content would be the same, marked up.
            return raw_output
        if self._mcp_call and isinstance(raw_output, dict):
            return _mcp_text(raw_output)
        texts = [
            text_of(each.content.model_dump())
            for each in self._fields.get("content", ())
            if isinstance(each, schema.ContentToolCallContent)
        ]
        is_only_status = isinstance(raw_output, dict) and raw_output.keys() == {
            "exit_code"
        }
        if texts or raw_output is None or is_only_status:
            return "\n".join(texts)
        return _as_text(raw_output)

    def _exit_problem(self) -> str:
        """How its command ended, in words, unless that was well or is not known."""
        raw_output = self._fields.get("raw_output")
        signal = dig(self._meta, "terminal_exit", "signal")
        if signal:
            return f"The command was ended by the signal {signal}."
        # These are opencode's, which calls any ending `completed`.
        details = dig(raw_output, "metadata")
        if isinstance(details, dict) and details.get("exit", 0) is None:
            return "The command was stopped."
        status = (
            dig(self._meta, "terminal_exit", "exit_code")
            or dig(raw_output, "exit_code")
            or dig(details, "exit")
        )
        return f"The command exited with status {status}." if status else ""


def _mcp_text(reply: dict[str, Any]) -> str:
    """What an MCP tool said, from the whole result that Codex passes on."""
    error = reply.get("error")
    if error:
        return _as_text(dig(error, "message") or error)
    blocks = dig(reply, "result", "content")
    if not (blocks and isinstance(blocks, list)):
        return _as_text(dig(reply, "result", "structuredContent") or "")
    return "\n".join(map(text_of, blocks))


def text_of(block: object) -> str:
    """Return the text of an ACP or MCP content block, or else a name for it."""
    kind = dig(block, "type")
    if kind == "resource_link":
        return f"[{dig(block, 'name')}]({dig(block, 'uri')})"
    text = dig(block, "text") if kind == "text" else dig(block, "resource", "text")
    return text if isinstance(text, str) else f"[{kind}]"
