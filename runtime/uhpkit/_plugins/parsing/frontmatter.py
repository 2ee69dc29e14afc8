"""Parses the YAML at the top of a SKILL.md into nodes, which keep their places."""

import json
import re
from typing import Any, NamedTuple

from uhpkit._plugins.model import Repair
from uhpkit._plugins.parsing import flat_yaml
from uhpkit._plugins.reading import BOM, PackageFile

MAX_CHARACTERS = 64 * 1024
MAX_DEPTH = 16
MAX_ALIASES = 100

_OPENING = re.compile(r"\ufeff?---[ \t]*(\r\n?|\n|\Z)")
_CLOSING = re.compile(r"(?<=[\r\n])---[ \t]*(\r\n?|\n|\Z)")
# A whole plain value on one line, with no comment, that YAML takes for a mapping.
_COLON_LINE = re.compile(
    r"""[ ]*[\w-]+:[ ]+(?![\s"'\[{|>&*!#%@`])(?=[^\r\n]*:\s)(?![^\r\n]*[ \t]\#)"""
    r"([^\r\n]*[^\s])[ \t]*[\r\n]"
)
# A line of text that starts as no plain value may, and is not one whole list.
_PUNCTUATED_LINE = re.compile(
    r"(?<![^\r\n])(?:argument-hint|description|compatibility):[ ]+"
    r"(?!\[[^][\r\n]*\][ \t]*[\r\n])([\[`@](?:[^\r\n]*[^\s])?)[ \t]*[\r\n]"
)
_TEXT_AFTER_QUOTES = re.compile(
    r"""[ ]*[\w-]+:[ ]+(?:"(?:[^"\\\r\n]|\\.)*+"|'(?:[^'\r\n]|'')*+')[ \t]*+[^\s#]"""
)
_LIKE_A_COMMENT = re.compile(r"(?<!\S)#+(?!\S)")
_NO_BREAK_SPACE = re.compile(r"^ *([\w-]+:|-|---)?\xa0", re.MULTILINE)
_STANDARD_TAG = re.compile(
    r"tag:yaml\.org,2002:(str|int|float|bool|null|seq|map|timestamp|merge|value)"
)


class Frontmatter(NamedTuple):
    """A SKILL.md, split into its fields and its body."""

    fields: list[tuple[Any, Any]]
    offset: int
    """Where the YAML starts in the file."""
    body: str


def quote(text: str) -> str:
    """Write text as a double-quoted YAML scalar."""
    return json.dumps(text, ensure_ascii=False)


def may_have_comment(text: str) -> bool:
    """Whether text has a `#` that stands alone. Only its author knows if a comment starts there."""
    return bool(_LIKE_A_COMMENT.search(text))


def parse(file: PackageFile) -> Frontmatter | None:
    """Parse a SKILL.md, or report why its frontmatter cannot be read."""
    text = file.text
    if text.startswith(BOM):
        file.report(
            "skill-bom", "starts with a byte order mark", repair=Repair(0, 1, "")
        )
    opening = _OPENING.match(text)
    if not opening:
        _report_opening(file)
        return None
    start = opening.end()
    closing = _CLOSING.search(text, start)
    if not closing:
        problem = "has no '---' line to close its frontmatter"
        _report_unreadable(file, "skill-frontmatter", problem, 0, len(text))
        return None
    block = text[start : closing.start()]
    if len(block) > MAX_CHARACTERS:
        problem = f"has frontmatter over the limit of {MAX_CHARACTERS} characters"
        file.report("skill-yaml", problem)
        return None
    root: Any = flat_yaml.compose(block)
    if not root:
        from uhpkit._plugins.parsing import full_yaml  # Slow to import.

        try:
            root = full_yaml.compose(block, MAX_DEPTH)
        except full_yaml.ERRORS as error:
            _report_syntax(file, error, block, start)
            return None
    if not root or root.id != "mapping":
        problem = "has frontmatter that is no mapping"
        _report_unreadable(file, "skill-frontmatter", problem, start, closing.start())
        return None
    _check_nodes(file, root, start)
    return Frontmatter(root.value, start, text[closing.end() :])


def _report_opening(file: PackageFile) -> None:
    text = file.text.removeprefix(BOM)
    problem, hint = "does not start with a '---' line", None
    if not text.strip():
        problem = "is empty"
    elif text.startswith("```"):
        problem, hint = (
            "starts with a Markdown code fence",
            "Remove the lines with ```.",
        )
    elif text.startswith("---\xa0"):
        problem, hint = "has a no-break space after its first '---'", "Remove it."
    elif _OPENING.match(text.lstrip()):
        problem, hint = "has blank space before its first '---'", "Remove it."
    file.report("skill-frontmatter", problem, hint=hint)


def _report_unreadable(
    file: PackageFile, rule: str, problem: str, start: int, end: int
) -> None:
    """Report a problem, and blame any no-break space where YAML needs a plain one."""
    odd_space = _NO_BREAK_SPACE.search(file.text, start, end)
    if odd_space:
        hint = "Replace this no-break space with a plain one."
        file.report(
            rule, f"{problem}, because of a no-break space", odd_space.end() - 1, hint
        )
    else:
        file.report(rule, problem, start)


def _report_syntax(file: PackageFile, error: Exception, block: str, start: int) -> None:
    mark = getattr(error, "problem_mark", None)
    index = mark.index if mark else getattr(error, "position", 0)
    problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
    if "depth" in problem:
        problem = f"it nests deeper than the limit of {MAX_DEPTH}"
    line = max(block.rfind("\n", 0, index), block.rfind("\r", 0, index)) + 1
    message = f"has frontmatter that is not valid YAML: {problem}"
    if _NO_BREAK_SPACE.search(block):
        _report_unreadable(file, "skill-yaml", message, start, start + len(block))
        return
    hint = repair = None
    found = _PUNCTUATED_LINE.search(block)
    if _TEXT_AFTER_QUOTES.match(block, line):
        hint = (
            "Text follows the closing quote. Put the whole value in single quotes, "
            "and double each single quote inside it"
        )
        found = None
    elif found and found.start() <= index:
        hint = f"Quote the value, as it starts with {found[1][0]!r}"
    elif "mapping values are not allowed" in problem:
        hint = "Quote the value, as it has a colon in it"
        found = _COLON_LINE.match(block, line)
    if hint and found and may_have_comment(found[1]):
        hint += ", and move any comment to a line of its own"
    elif hint and found and _is_safe_to_quote(block, found):
        first, last = found.span(1)
        repair = Repair(start + first, start + last, quote(found[1]))
        hint += ", or use --fix"
    file.report(
        "skill-yaml", message, start + index, hint and f"{hint}.", repair=repair
    )


def _is_safe_to_quote(block: str, found: re.Match[str]) -> bool:
    """Whether the line is an entry of its own, which no later line continues."""

    def indent(line: str) -> int:
        return len(line) - len(line.lstrip(" "))

    own = indent(found[0])
    before = [line for line in block[: found.start()].splitlines() if line.strip()]
    after = [line for line in block[found.end() :].splitlines() if line.strip()]
    is_entry = (
        not before or own <= indent(before[-1]) or before[-1].rstrip().endswith(":")
    )
    return is_entry and not (after and indent(after[0]) > own)


def _check_nodes(file: PackageFile, root: Any, start: int) -> None:
    """Report YAML that parses but is unsafe or ambiguous. No alias is expanded."""

    def report(problem: str, node: Any, hint: str | None = None) -> None:
        file.report("skill-yaml", problem, start + node.start_mark.index, hint)

    nodes = [root]
    seen = set()
    for node in nodes:  # The list grows as children are found.
        if id(node) in seen:
            continue
        seen.add(id(node))
        if not _STANDARD_TAG.fullmatch(node.tag):
            report(f"uses the tag {node.tag!r}", node)
        if node.id == "mapping":
            keys = set()
            for key, value in node.value:
                if key.id == "scalar":
                    if key.value in keys:
                        report(f"repeats the key {key.value!r}", key, "Remove one.")
                    keys.add(key.value)
                nodes += [key, value]
        elif node.id != "scalar":
            nodes += node.value
        elif re.search(r"[\ud800-\udfff]", node.value):
            report("has an escape that is half of a character", node)
    aliases = len(nodes) - len(seen)
    if aliases > MAX_ALIASES:
        problem = f"has more than the limit of {MAX_ALIASES} aliases"
        file.report("skill-yaml", problem, start)
