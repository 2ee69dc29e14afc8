"""Reads the usual frontmatter quickly: only lines of `key: text`.

Validating many packages takes 1.7 times the CPU if ruamel.yaml parses these too, and
importing it adds an eighth to one package.
Whatever is not plainly text is left to it.
"""

import re
from typing import Any, NamedTuple

_NOT_TEXT = r"(?!(?i:true|false|null) *(?:: |\r?\n))"
_ENTRY = re.compile(
    rf"{_NOT_TEXT}(?P<key>[a-z][a-z_-]{{0,63}}): +(?:"
    r"'(?P<single>[^'\r\n]*)'"
    r'|"(?P<double>[^"\\\r\n]*)"'
    rf"|{_NOT_TEXT}(?P<plain>[A-Za-z](?:[^:#\r\n]|:(?![ \r\n])|(?<! )#)*+(?<! ))"
    r")\r?\n"
)


class Mark(NamedTuple):
    """A place in the block."""

    index: int  # type: ignore[assignment]  # The name is ruamel.yaml's.


class Node(NamedTuple):
    """What we read of a node of ruamel.yaml's."""

    id: str
    tag: str
    value: Any
    start_mark: Mark
    end_mark: Mark


def compose(block: str) -> Node | None:
    """The nodes that ruamel.yaml would make of a block, or None if it is not flat."""
    pairs = []
    position = 0
    while position < len(block):
        found = _ENTRY.match(block, position)
        if not (found and found[0].rstrip("\r\n").isprintable()):
            return None
        pairs.append((_scalar(found, "key"), _scalar(found, found.lastgroup or "")))
        position = found.end()
    if not pairs:
        return None
    return Node("mapping", "tag:yaml.org,2002:map", pairs, Mark(0), Mark(position))


def _scalar(found: re.Match[str], group: str) -> Node:
    quote_width = 1 if group in ("single", "double") else 0
    start = Mark(found.start(group) - quote_width)
    end = Mark(found.end(group) + quote_width)
    return Node("scalar", "tag:yaml.org,2002:str", found[group], start, end)
