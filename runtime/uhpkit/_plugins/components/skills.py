"""Loads one SKILL.md."""

import re
import unicodedata
from itertools import chain
from typing import Any, Literal

from uhpkit._plugins.components import references
from uhpkit._plugins.model import Repair, Skill
from uhpkit._plugins.parsing import frontmatter
from uhpkit._plugins.reading import PackageFile, did_you_mean

_REQUIRED_FIELDS = ("name", "description")
_FIELDS = (*_REQUIRED_FIELDS, "license", "compatibility", "metadata", "allowed-tools")
_VENDOR_FIELDS = frozenset(
    ("agent", "alwaysApply", "argument-hint", "arguments", "context", "effort")
    + (
        "disable-model-invocation",
        "disallowed-tools",
        "disallowedTools",
        "globs",
        "hooks",
    )
    + ("model", "paths", "shell", "tools", "triggers", "user-invocable", "when_to_use")
)
_PROSE_FIELDS = ("description", "compatibility", "argument-hint", "when_to_use")
_DESCRIPTIVE_FIELDS = ("author", "homepage", "version")
_TOOL = re.compile(r"[^\s(),]+(\([^\r\n]*\))?")
# A comment as people write one follows a finished sentence, or has spaces on both sides.
_CUT_TEXT = re.compile(
    r"(?:[ \t]+(?=#\S)|(?<![.!?]) (?=# ))(#[^\r\n]*?)[ \t]*(?=[\r\n])"
)
_MAX_LENGTHS = {"name": 64, "description": 1024, "compatibility": 500}
_NAME = re.compile(r"[^\W_]+(-[^\W_]+)*")
_ADVISED_LINES = 500


def slug(text: str) -> str:
    """The nearest valid name of a skill, which may be empty."""
    return "-".join(re.findall(r"[^\W_]+", text.lower()))[:64].rstrip("-")


def load(file: PackageFile, folder: str | None) -> Skill | None:
    """Check a SKILL.md, and return its skill if it has no error.

    `folder` is the name of its folder, or None if it is at the top of an archive.
    """
    parsed = frontmatter.parse(file)
    if not parsed:
        return None
    fields = _SkillFields(file, parsed)
    name = fields.read_text("name", "skill-name")
    description = fields.read_text("description", "skill-description")
    if name:
        fields.check_name(name, folder)
    fields.check_optional()
    if file.reader.advises:
        fields.check_quoting()
        references.check(file, len(file.text) - len(parsed.body))
    if not parsed.body.strip():
        file.report("skill-empty", "has no instructions", len(file.text))
    elif file.text.count("\n") > _ADVISED_LINES:
        file.report("skill-long", f"has more than {_ADVISED_LINES} lines")
    if file.is_rejected or not (name and description):
        return None
    return Skill(
        unicodedata.normalize("NFC", name), description, file.path.rpartition("/")[0]
    )


def _kind_of(node: Any) -> Literal["text", "number_or_bool", "null", "collection"]:
    if node.id != "scalar":
        return "collection"
    tag = str(node.tag).rpartition(":")[2]
    if tag in ("int", "float", "bool"):
        return "number_or_bool"
    return "null" if tag == "null" else "text"


def _hint_for_field(name: str) -> str | None:
    """Advise on a field that is not defined. Moving a vendor's would switch its feature off."""
    if name in _VENDOR_FIELDS:
        return "Keep it for the clients that act on it; the others ignore it."
    if name in _DESCRIPTIVE_FIELDS:
        return "Move it under metadata."
    if "\xa0" in name:
        return "Replace its no-break space with a plain one."
    return did_you_mean(name, _FIELDS)


class _SkillFields:
    """The fields of a skill's frontmatter, as YAML nodes that keep their places."""

    def __init__(self, file: PackageFile, parsed: frontmatter.Frontmatter) -> None:
        self._file = file
        self._start = parsed.offset
        self._keys: dict[str, Any] = {}
        self._nodes: dict[str, Any] = {}
        for key, value in parsed.fields:
            name = key.value if key.id == "scalar" else "?"
            self._keys[name], self._nodes[name] = key, value
            if name not in _FIELDS:
                problem = f"{name!r} is no defined field"
                self._report("skill-unknown-field", problem, key, _hint_for_field(name))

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
            self._report_not_text(rule, field, node)
            return None
        if limit and len(node.value) > limit:
            problem = f"{field!r} has {len(node.value)} characters; the most is {limit}"
            self._report(rule, problem, node)
        return str(node.value)

    def _report_not_text(self, rule: str, field: str, node: Any) -> None:
        hint = repair = None
        if field == "allowed-tools":
            repair = self._joined_tools(node)
            hint = "Write one line, with spaces between the tools"
            hint += ", or use --fix." if repair else "."
        elif _kind_of(node) == "number_or_bool" or node.flow_style:
            hint = "Quote the value."
        problem = f"{field!r} must be text"
        self._file.report(rule, problem, self._span(node)[0], hint, repair=repair)

    def _joined_tools(self, node: Any) -> Repair | None:
        """Return the repair of a list of tools, if one line says just the same."""
        if node.id != "sequence":
            return None
        tools = node.value
        if not all(_kind_of(e) == "text" and _TOOL.fullmatch(e.value) for e in tools):
            return None
        text = self._file.text
        start = text.index(":", self._span(self._keys["allowed-tools"])[1]) + 1
        end = self._span(node if node.flow_style else tools[-1])[1]
        # A comment would be lost, and an anchor or an alias is of another place.
        if end < start or re.search(
            r"(?:^|[\s\[,])[#&*]", re.sub(r"\(.*\)", "", text[start:end])
        ):
            return None
        line = " ".join(each.value for each in tools)
        return Repair(start, end, f" {frontmatter.quote(line)}")

    def check_quoting(self) -> None:
        """Report text that YAML reads as less, or as other, than was written."""
        text = self._file.text
        for field in _PROSE_FIELDS:
            node = self._nodes.get(field)
            if node is None:
                continue
            start, end = self._span(node)
            if field == "argument-hint" and node.id == "sequence":
                if node.flow_style:
                    problem = f"{field!r} is read as a list"
                    self._file.report(
                        "skill-unquoted",
                        problem,
                        start,
                        repair=self._quoting(start, end),
                    )
                continue
            is_plain = _kind_of(node) == "text" and text[start] not in "'\"|>&"
            cut = _CUT_TEXT.match(text, end) if is_plain else None
            if cut:
                repair = self._quoting(start, cut.end(1))
                hint = "Quote the whole value, or use --fix." if repair else None
                if frontmatter.may_have_comment(cut[1]):
                    repair = None
                    hint = (
                        "If that is a comment, move it to a line of its own. "
                        "If it is text, quote the whole value."
                    )
                problem = (
                    f"YAML cuts {field!r} short at ' #', and drops {cut[1][:40]!r}"
                )
                self._file.report(
                    "skill-comment", problem, cut.start(1), hint, repair=repair
                )

    def _quoting(self, start: int, end: int) -> Repair | None:
        """Return the repair that quotes some text, if that is on one line."""
        written = self._file.text[start:end]
        is_one_line = "\n" not in written and "\r" not in written
        return Repair(start, end, frontmatter.quote(written)) if is_one_line else None

    def _span(self, node: Any) -> tuple[int, int]:
        return self._start + node.start_mark.index, self._start + node.end_mark.index

    def check_name(self, name: str, folder: str | None) -> None:
        """Check a name's spelling, and that it is its folder's."""
        node = self._nodes["name"]
        # macOS stores the accents of a folder's name apart from their letters.
        name = unicodedata.normalize("NFC", name)
        folder = name if folder is None else unicodedata.normalize("NFC", folder)
        if not _NAME.fullmatch(name) or name != name.lower():
            nearest = slug(name)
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
        if metadata and metadata.id == "mapping":
            for node in chain.from_iterable(metadata.value):
                if not self._accept_as_text(node, "this metadata entry"):
                    self._report("skill-field", "'metadata' may hold only text", node)
        elif metadata is not None:
            self._report("skill-field", "'metadata' must be a mapping", metadata)

    def _accept_as_text(self, node: Any, subject: str) -> bool:
        """Whether a node will do as text. A number or a boolean does, with a warning."""
        if _kind_of(node) != "number_or_bool":
            return _kind_of(node) == "text"
        start, end = self._span(node)
        is_plain = self._file.text[start:end] == node.value
        repair = Repair(start, end, frontmatter.quote(node.value)) if is_plain else None
        problem = f"{subject} is not read as text"
        self._file.report("skill-unquoted", problem, start, repair=repair)
        return True

    def _report(
        self, rule: str, problem: str, node: Any, hint: str | None = None
    ) -> None:
        self._file.report(rule, problem, self._span(node)[0], hint)
