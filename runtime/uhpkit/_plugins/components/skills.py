"""Loads one SKILL.md."""

import re
import unicodedata
from itertools import chain
from typing import Any, Literal

from ruamel.yaml.nodes import MappingNode, ScalarNode

from uhpkit._plugins.model import Repair, Skill
from uhpkit._plugins.parsing import frontmatter
from uhpkit._plugins.reading import PackageFile, did_you_mean

_REQUIRED_FIELDS = ("name", "description")
_FIELDS = (*_REQUIRED_FIELDS, "license", "compatibility", "metadata", "allowed-tools")
_MAX_LENGTHS = {"name": 64, "description": 1024, "compatibility": 500}
_NAME = re.compile(r"[^\W_]+(-[^\W_]+)*")
_ADVISED_LINES = 500


def load(file: PackageFile, folder: str) -> Skill | None:
    """Check the SKILL.md of `skills/FOLDER`, and return its skill if it has no error."""
    parsed = frontmatter.parse(file)
    if not parsed:
        return None
    fields = _SkillFields(file, parsed)
    name = fields.read_text("name", "skill-name")
    description = fields.read_text("description", "skill-description")
    if name:
        fields.check_name(name, folder)
    fields.check_optional()
    if not parsed.body.strip():
        file.report("skill-empty", "has no instructions", len(file.text))
    elif file.text.count("\n") > _ADVISED_LINES:
        file.report("skill-long", f"has more than {_ADVISED_LINES} lines")
    if file.is_rejected or not (name and description):
        return None
    return Skill(unicodedata.normalize("NFC", name), description, f"skills/{folder}")


def _kind_of(node: Any) -> Literal["text", "number_or_bool", "null", "collection"]:
    if not isinstance(node, ScalarNode):
        return "collection"
    tag = str(node.tag).rpartition(":")[2]
    if tag in ("int", "float", "bool"):
        return "number_or_bool"
    return "null" if tag == "null" else "text"


class _SkillFields:
    """The fields of a skill's frontmatter, as YAML nodes that keep their places."""

    def __init__(self, file: PackageFile, parsed: frontmatter.Frontmatter) -> None:
        self._file = file
        self._start = parsed.offset
        self._nodes: dict[str, Any] = {}
        for key, value in parsed.fields:
            name = key.value if isinstance(key, ScalarNode) else "?"
            self._nodes[name] = value
            if name not in _FIELDS:
                problem = f"{name!r} is no defined field"
                hint = did_you_mean(name, _FIELDS)
                self._report("skill-unknown-field", problem, key, hint)

    def read_text(self, field: str, rule: str) -> str | None:
        """The text of a field. Whatever is wrong with it is reported under `rule`."""
        node = self._nodes.get(field)
        if node is None:
            hint = f"Add a line '{field}: ...'."
            self._file.report(rule, f"{field!r} is missing", hint=hint)
            return None
        is_text = _kind_of(node) == "text"
        if field == "name":
            is_text = self._accept_as_text(node, "'name'")
        limit = _MAX_LENGTHS.get(field)
        if _kind_of(node) == "null" or (is_text and limit and not node.value.strip()):
            self._report(rule, f"{field!r} is empty", node)
            return None
        if not is_text:
            is_tools = field == "allowed-tools"
            hint = "Write one line, with spaces between the tools." if is_tools else ""
            self._report(rule, f"{field!r} must be text", node, hint)
            return None
        if limit and len(node.value) > limit:
            problem = f"{field!r} has {len(node.value)} characters; the most is {limit}"
            self._report(rule, problem, node)
        return str(node.value)

    def check_name(self, name: str, folder: str) -> None:
        """Check a name's spelling, and that it is its folder's."""
        node = self._nodes["name"]
        # macOS stores the accents of a folder's name apart from their letters.
        name = unicodedata.normalize("NFC", name)
        folder = unicodedata.normalize("NFC", folder)
        if not _NAME.fullmatch(name) or name != name.lower():
            nearest = "-".join(re.findall(r"[^\W_]+", name.lower()))[:64].rstrip("-")
            problem = "'name' must be lower-case letters and digits, with single hyphens between"
            hint = f"Did you mean {nearest!r}?" if nearest else None
            self._report("skill-name", problem, node, hint)
        elif not name.isascii():
            self._report("skill-name-ascii", "'name' has letters beyond ASCII", node)
        if name != folder:
            problem = f"the name {name!r} is not the folder's, {folder!r}"
            self._report("skill-name-folder", problem, node)

    def check_optional(self) -> None:
        """Check those of the optional fields that are there."""
        for field in ("license", "allowed-tools", "compatibility"):
            if field in self._nodes:
                self.read_text(field, "skill-field")
        metadata = self._nodes.get("metadata")
        if isinstance(metadata, MappingNode):
            for node in chain.from_iterable(metadata.value):
                if not self._accept_as_text(node, "this metadata entry"):
                    self._report("skill-field", "'metadata' may hold only text", node)
        elif metadata is not None:
            self._report("skill-field", "'metadata' must be a mapping", metadata)

    def _accept_as_text(self, node: Any, subject: str) -> bool:
        """Whether a node will do as text. A number or a boolean does, with a warning."""
        if _kind_of(node) != "number_or_bool":
            return _kind_of(node) == "text"
        start = self._start + node.start_mark.index
        end = self._start + node.end_mark.index
        is_plain = self._file.text[start:end] == node.value
        repair = Repair(start, end, frontmatter.quote(node.value)) if is_plain else None
        problem = f"{subject} is not read as text"
        self._file.report("skill-unquoted", problem, start, repair=repair)
        return True

    def _report(
        self, rule: str, problem: str, node: Any, hint: str | None = None
    ) -> None:
        self._file.report(rule, problem, self._start + node.start_mark.index, hint)
