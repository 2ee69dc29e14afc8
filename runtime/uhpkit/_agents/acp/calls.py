"""A tool call, pieced together from the partial reports that an agent sends."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from acp import schema

Report: TypeAlias = (
    schema.ToolCallStart | schema.ToolCallProgress | schema.ToolCallUpdate
)


def dig(value: object, *keys: str) -> Any:
    """What is at a path in JSON of any shape, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


@dataclass
class Call:
    id: str
    is_announced: bool = False
    is_answered: bool = False
    _fields: dict[str, Any] = field(default_factory=dict)
    _printed: list[str] = field(default_factory=list)

    def add(self, report: Report) -> None:
        fields = {name: value for name, value in report if value is not None}
        meta = report.field_meta
        # Titles change as a call goes on, and the first is the most like a name.
        self._fields.setdefault("first_title", report.title)
        if name := dig(meta, "claudeCode", "toolName"):
            fields["name"] = str(name)
        if dig(meta, "is_mcp_tool_call"):
            given: Any = report.raw_input
            if dig(given, "server") and dig(given, "tool"):
                fields["name"] = f"mcp__{given['server']}__{given['tool']}"
                fields["raw_input"] = given.get("arguments") or {}
        if printed := dig(meta, "terminal_output_delta", "data"):
            self._printed.append(str(printed))
        self._fields |= fields

    @property
    def is_over(self) -> bool:
        return self._fields.get("status") in ("completed", "failed")

    @property
    def has_begun(self) -> bool:
        """Until then, its arguments may be partial."""
        return self.is_over or self._fields.get("status") == "in_progress"

    @property
    def name(self) -> str:
        name, title, kind = map(self._fields.get, ("name", "first_title", "kind"))
        # A title is for people, and is often a whole command.
        is_name = title and (kind in (None, "other") or title.isidentifier())
        return str(name or (title if is_name else kind) or "tool")

    def is_among(self, tools: Collection[str]) -> bool:
        names = {self.name.lower(), self._fields.get("kind")}
        return any(tool.lower() in names for tool in tools)

    def arguments(self) -> str:
        given = self._fields.get("raw_input")
        if given is None:
            title = self._fields.get("title")
            given = {"title": title} if title else {}
        return _as_text(given if isinstance(given, dict) else {"input": given})

    def output(self) -> str:
        if text := "".join(self._printed) or "\n".join(self._content()):
            return text
        if (raw := self._fields.get("raw_output")) is not None:
            return _as_text(raw)
        return "The tool failed." if self._fields.get("status") == "failed" else ""

    def _content(self) -> Iterator[str]:
        for part in self._fields.get("content", ()):
            if isinstance(part, schema.ContentToolCallContent):
                yield text_of(part.content)
            elif isinstance(part, schema.FileEditToolCallContent):
                yield f"Edited {part.path}"


def text_of(block: Any) -> str:
    """UHP's output is text, so other content is named."""
    match block:
        case schema.TextContentBlock():
            return block.text
        case schema.ResourceContentBlock():
            return f"[{block.name}]({block.uri})"
        case schema.EmbeddedResourceContentBlock(
            resource=schema.TextResourceContents(text=text)
        ):
            return text
    return f"[{block.type}]"
