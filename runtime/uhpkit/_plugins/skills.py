"""Loads one SKILL.md."""

import re
import unicodedata
from typing import Any

from ruamel.yaml.nodes import MappingNode, ScalarNode

from uhpkit._plugins import frontmatter
from uhpkit._plugins.model import Repair, Skill
from uhpkit._plugins.reading import Source, near

_FIELDS = (
    "name",
    "description",
    "license",
    "compatibility",
    "metadata",
    "allowed-tools",
)
_NAME = re.compile(r"[^\W_]+(-[^\W_]+)*")
_ADVISED_LINES = 500


def load(source: Source, folder: str) -> Skill | None:
    if not (parsed := frontmatter.parse(source)):
        return None
    fields = _Fields(source, parsed)
    name = fields.text("name", "skill-name", 64)
    description = fields.text("description", "skill-description", 1024)
    if name:
        fields.check_name(name, folder)
    fields.check_optional()
    if not parsed.body.strip():
        source.report("skill-empty", "has no instructions", len(source.text))
    elif source.text.count("\n") > _ADVISED_LINES:
        source.report("skill-long", f"has more than {_ADVISED_LINES} lines")
    if source.skipped in source.failed or not (name and description):
        return None
    return Skill(unicodedata.normalize("NFC", name), description, f"skills/{folder}")


def _type(node: Any) -> str:
    kind: str = node.tag.rpartition(":")[2]
    is_text = isinstance(node, ScalarNode) and kind not in (
        "int",
        "float",
        "bool",
        "null",
    )
    return "str" if is_text else kind if isinstance(node, ScalarNode) else "collection"


class _Fields:
    def __init__(self, source: Source, parsed: frontmatter.Frontmatter) -> None:
        self._source = source
        self._start = parsed.offset
        self._nodes: dict[str, Any] = {}
        for key, value in parsed.fields:
            name = key.value if isinstance(key, ScalarNode) else "?"
            self._nodes[name] = value
            if name not in _FIELDS:
                self._report(
                    "skill-unknown-field",
                    f"{name!r} is no defined field",
                    key,
                    near(name, _FIELDS),
                )

    def _report(
        self, rule: str, message: str, node: Any, hint: str | None = None
    ) -> None:
        self._source.report(
            rule, message, self._start + node.start_mark.index, hint=hint
        )

    def _loose_text(self, node: Any, subject: str) -> bool:
        """Whether a node is text, or a scalar that was surely meant as text."""
        if _type(node) not in ("int", "float", "bool"):
            return _type(node) == "str"
        start, end = (
            self._start + mark.index for mark in (node.start_mark, node.end_mark)
        )
        is_plain = self._source.text[start:end] == node.value
        repair = (
            Repair(start, end, frontmatter.quoted(node.value)) if is_plain else None
        )
        self._source.report(
            "skill-unquoted", f"{subject} is not read as text", start, repair=repair
        )
        return True

    def text(self, field: str, rule: str, most: int | None = None) -> str | None:
        if (node := self._nodes.get(field)) is None:
            self._source.report(
                rule, f"{field!r} is missing", hint=f"Add a line '{field}: ...'."
            )
            return None
        is_text = (
            self._loose_text(node, "'name'")
            if field == "name"
            else _type(node) == "str"
        )
        if _type(node) == "null" or (is_text and most and not node.value.strip()):
            self._report(rule, f"{field!r} is empty", node)
        elif not is_text:
            hint = (
                "Write one line, with spaces between the tools."
                if field == "allowed-tools"
                else None
            )
            self._report(rule, f"{field!r} must be text", node, hint)
        else:
            if most and len(node.value) > most:
                self._report(
                    rule,
                    f"{field!r} has {len(node.value)} characters; the most is {most}",
                    node,
                )
            return str(node.value)
        return None

    def check_name(self, name: str, folder: str) -> None:
        node = self._nodes["name"]
        # macOS stores the accents of a folder's name apart from their letters.
        name, folder = (unicodedata.normalize("NFC", each) for each in (name, folder))
        if not _NAME.fullmatch(name) or name != name.lower():
            nearest = "-".join(re.findall(r"[^\W_]+", name.lower()))[:64].rstrip("-")
            problem = "'name' must be lower-case letters and digits, with single hyphens between"
            self._report(
                "skill-name",
                problem,
                node,
                f"Did you mean {nearest!r}?" if nearest else None,
            )
        elif not name.isascii():
            self._report("skill-name-ascii", "'name' has letters beyond ASCII", node)
        if name != folder:
            self._report(
                "skill-name-folder",
                f"the name {name!r} is not the folder's, {folder!r}",
                node,
            )

    def check_optional(self) -> None:
        for field, most in (
            ("license", None),
            ("allowed-tools", None),
            ("compatibility", 500),
        ):
            if field in self._nodes:
                self.text(field, "skill-field", most)
        metadata = self._nodes.get("metadata")
        if isinstance(metadata, MappingNode):
            for node in [node for pair in metadata.value for node in pair]:
                if not self._loose_text(node, "this metadata entry"):
                    self._report("skill-field", "'metadata' may hold only text", node)
        elif metadata is not None:
            self._report("skill-field", "'metadata' must be a mapping", metadata)
