"""Parses the YAML at the top of a SKILL.md into nodes, which keep their places."""

import json
import re
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode

from uhpkit._plugins import flat_yaml
from uhpkit._plugins.model import Repair
from uhpkit._plugins.reading import BOM, Source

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
_ODD_SPACE = re.compile(r"^ *([\w-]+:)?\xa0", re.MULTILINE)
_STANDARD_TAG = re.compile(
    r"tag:yaml\.org,2002:(str|int|float|bool|null|seq|map|timestamp|merge|value)"
)


class Frontmatter(NamedTuple):
    fields: list[tuple[Any, Any]]
    offset: int
    """Where the YAML starts in the file."""
    body: str


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def parse(source: Source) -> Frontmatter | None:
    text = source.text
    if text.startswith(BOM):
        source.report(
            "skill-bom", "starts with a byte order mark", repair=Repair(0, 1, "")
        )
    if not (opening := _OPENING.match(text)):
        source.report("skill-frontmatter", "does not start with a '---' line")
        return None
    start = opening.end()
    if not (closing := _CLOSING.search(text, start)):
        source.report("skill-frontmatter", "has no '---' line to close its frontmatter")
        return None
    block = text[start : closing.start()]
    if len(block) > MAX_CHARACTERS:
        source.report(
            "skill-yaml",
            f"has frontmatter over the limit of {MAX_CHARACTERS} characters",
        )
        return None
    try:
        root = flat_yaml.compose(block) or _compose(block)
    except (YAMLError, ValueError, LookupError, AssertionError, OverflowError) as error:
        _report_syntax(source, error, block, start)
        return None
    if not isinstance(root, MappingNode):
        source.report("skill-frontmatter", "has frontmatter that is no mapping", start)
        return None
    _check_nodes(source, root, start)
    return Frontmatter(root.value, start, text[closing.end() :])


class _Yaml(YAML):
    def official_plug_ins(self) -> list[str]:
        return []  # The search for these reads a folder for every skill.


def _compose(block: str) -> Any:
    yaml = _Yaml(typ="safe", pure=True)
    yaml.max_depth = MAX_DEPTH
    yaml.composer.warn_double_anchors = False
    return yaml.compose(block)


def _report_syntax(source: Source, error: Exception, block: str, start: int) -> None:
    mark = getattr(error, "problem_mark", None)
    index = mark.index if mark else getattr(error, "position", 0)
    problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
    if "depth" in problem:
        problem = f"it nests deeper than the limit of {MAX_DEPTH}"
    line = max(block.rfind("\n", 0, index), block.rfind("\r", 0, index)) + 1
    hint = repair = None
    if "mapping values are not allowed" in problem:
        hint = "Quote the value, as it has a colon in it."
        found = _COLON_LINE.match(block, line)
        if found and _is_safe_to_quote(block, found):
            hint = "Quote the value, as it has a colon in it, or use --fix."
            repair = Repair(
                start + found.start(1), start + found.end(1), quoted(found[1])
            )
    elif odd := _ODD_SPACE.search(block):
        index, hint = odd.end() - 1, "Replace this no-break space with a plain one."
    message = f"has frontmatter that is not valid YAML: {problem}"
    source.report("skill-yaml", message, start + index, hint=hint, repair=repair)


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


def _check_nodes(source: Source, root: Any, start: int) -> None:
    """Aliases are counted and never expanded."""
    pending, seen, aliases = [root], set(), 0
    for node in pending:
        offset = start + node.start_mark.index
        if id(node) in seen:
            aliases += 1
            continue
        seen.add(id(node))
        if not _STANDARD_TAG.fullmatch(node.tag):
            source.report("skill-yaml", f"uses the tag {node.tag!r}", offset)
        if isinstance(node, MappingNode):
            keys = set()
            for key, value in node.value:
                if isinstance(key, ScalarNode):
                    if key.value in keys:
                        place = start + key.start_mark.index
                        source.report(
                            "skill-yaml",
                            f"repeats the key {key.value!r}",
                            place,
                            hint="Remove one.",
                        )
                    keys.add(key.value)
                pending += [key, value]
        elif isinstance(node, ScalarNode):
            if re.search(r"[\ud800-\udfff]", node.value):
                source.report(
                    "skill-yaml", "has an escape that is half of a character", offset
                )
        else:
            pending += node.value
    if aliases > MAX_ALIASES:
        source.report(
            "skill-yaml", f"has more than the limit of {MAX_ALIASES} aliases", start
        )
