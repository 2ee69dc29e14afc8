"""A tool call, pieced together from the partial reports that an agent sends."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from acp import schema

from uhpkit._agents.acp import diffs
from uhpkit._agents.acp.messages import dig

Report: TypeAlias = (
    schema.ToolCallStart | schema.ToolCallProgress | schema.ToolCallUpdate
)


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


@dataclass
class Call:
    id: str
    subagent: str | None = None
    """Which subagent made it, if one did: its session's id, or its parent call's."""
    usual_name: str | None = None
    """What the agent's preset knows its tool to be called, if the reports do not say."""
    is_announced: bool = False
    is_answered: bool = False
    _fields: dict[str, Any] = field(default_factory=dict)
    _meta: dict[str, Any] = field(default_factory=dict)
    _printed: list[str] = field(default_factory=list)

    def add(self, report: Report) -> None:
        # Titles change as a call goes on, and the first is the most like a name.
        self._fields.setdefault("first_title", report.title)
        self._fields |= {name: value for name, value in report if value is not None}
        meta = report.field_meta or {}
        self._meta |= meta
        if name := dig(meta, "claudeCode", "toolName"):
            self._fields["name"] = name
        if parent := dig(meta, "claudeCode", "parentToolUseId"):
            self.subagent = str(parent)
        if printed := dig(meta, "terminal_output_delta", "data"):
            self._printed.append(str(printed))

    @property
    def is_over(self) -> bool:
        return self._fields.get("status") in ("completed", "failed")

    @property
    def has_begun(self) -> bool:
        """Until then, its arguments may be partial."""
        return self.is_over or self._fields.get("status") == "in_progress"

    @property
    def may_have_run(self) -> bool:
        return self.has_begun and not dig(self._meta, "claudeCode", "nonExecutionKind")

    @property
    def has_failed(self) -> bool:
        return self._fields.get("status") == "failed" or bool(self._bad_exit())

    @property
    def _mcp_call(self) -> dict[str, Any] | None:
        """Codex wraps the arguments of an MCP tool with its server and its name."""
        given = self._fields.get("raw_input")
        is_wrapped = self._meta.get("is_mcp_tool_call") and dig(given, "tool")
        return given if is_wrapped else None

    @property
    def name(self) -> str:
        if mcp := self._mcp_call:  # As Codex and Claude name it to their models.
            return f"mcp__{mcp.get('server')}__{mcp['tool']}"
        name, title, kind = map(self._fields.get, ("name", "first_title", "kind"))
        # A title is for people, and is often a whole command.
        is_name = title and (kind in (None, "other") or title.isidentifier())
        return str(name or self.usual_name or (title if is_name else kind) or "tool")

    def is_among(self, tools: Collection[str]) -> bool:
        names = {self.name.lower(), self._fields.get("kind")}
        return any(tool.lower() in names for tool in tools)

    def arguments(self) -> str:
        given = self._fields.get("raw_input")
        if mcp := self._mcp_call:
            given = mcp.get("arguments") or {}
        elif given is None:
            given = self._description()
        return _as_text(given if isinstance(given, dict) else {"input": given})

    def _description(self) -> dict[str, object]:
        """What is known of a call whose arguments the agent keeps to itself."""
        places = [*self._fields.get("locations", ()), *self._edits()]
        paths = list(dict.fromkeys(each.path for each in places))
        known = {"title": self._fields.get("title"), "paths": paths}
        return {name: value for name, value in known.items() if value}

    def output(self) -> str:
        parts = [self._text(), self._bad_exit()]
        if not self.has_failed:
            parts += [
                diffs.unified(e.path, e.old_text, e.new_text) for e in self._edits()
            ]
        output = ""
        for part in filter(None, parts):
            output += part if not output or output.endswith("\n") else f"\n{part}"
        return output or ("The tool failed." if self.has_failed else "")

    def _edits(self) -> list[schema.FileEditToolCallContent]:
        content = self._fields.get("content", ())
        return [e for e in content if isinstance(e, schema.FileEditToolCallContent)]

    def _text(self) -> str:
        raw = self._fields.get("raw_output")
        if self._printed:
            return "".join(self._printed)
        if raw and isinstance(raw, str):  # The content would be the same, marked up.
            return raw
        if self._mcp_call and isinstance(raw, dict):
            return _mcp_text(raw)
        texts = [
            text_of(each.content.model_dump())
            for each in self._fields.get("content", ())
            if isinstance(each, schema.ContentToolCallContent)
        ]
        is_only_status = isinstance(raw, dict) and raw.keys() == {"exit_code"}
        if texts or raw is None or is_only_status:
            return "\n".join(texts)
        return _as_text(raw)

    def _bad_exit(self) -> str:
        """How its command ended, in words, unless that was well or is not known."""
        raw = self._fields.get("raw_output")
        if signal := dig(self._meta, "terminal_exit", "signal"):
            return f"The command was ended by the signal {signal}."
        details = dig(
            raw, "metadata"
        )  # opencode's, which calls any ending `completed`.
        if isinstance(details, dict) and details.get("exit", 0) is None:
            return "The command was stopped."
        status = (
            dig(self._meta, "terminal_exit", "exit_code")
            or dig(raw, "exit_code")
            or dig(details, "exit")
        )
        return f"The command exited with status {status}." if status else ""


def _mcp_text(outcome: dict[str, Any]) -> str:
    """What an MCP tool said, from the whole result that Codex passes on."""
    if error := outcome.get("error"):
        return _as_text(dig(error, "message") or error)
    blocks = dig(outcome, "result", "content")
    if not (blocks and isinstance(blocks, list)):
        return _as_text(dig(outcome, "result", "structuredContent") or "")
    return "\n".join(map(text_of, blocks))


def text_of(block: object) -> str:
    """A block of content, which ACP and MCP spell alike. What is not text is named."""
    kind = dig(block, "type")
    if kind == "resource_link":
        return f"[{dig(block, 'name')}]({dig(block, 'uri')})"
    text = dig(block, "text") if kind == "text" else dig(block, "resource", "text")
    return text if isinstance(text, str) else f"[{kind}]"
