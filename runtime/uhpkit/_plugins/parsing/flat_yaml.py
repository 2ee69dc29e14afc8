"""Reads the usual frontmatter quickly: only lines of `key: text`.

Validating many packages takes 1.7 times the CPU if ruamel.yaml parses these too.
Whatever is not plainly text is left to it.
"""

import re

from ruamel.yaml.error import StreamMark
from ruamel.yaml.nodes import MappingNode, ScalarNode

_NOT_TEXT = r"(?!(?i:true|false|null) *(?:: |\r?\n))"
_ENTRY = re.compile(
    rf"{_NOT_TEXT}(?P<key>[a-z][a-z_-]{{0,63}}): +(?:"
    r"'(?P<single>[^'\r\n]*)'"
    r'|"(?P<double>[^"\\\r\n]*)"'
    rf"|{_NOT_TEXT}(?P<plain>[A-Za-z](?:[^:#\r\n]|:(?![ \r\n])|(?<! )#)*+(?<! ))"
    r")\r?\n"
)


def compose(block: str) -> MappingNode | None:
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
    return MappingNode("tag:yaml.org,2002:map", pairs, _mark(0), _mark(position))


def _scalar(found: re.Match[str], group: str) -> ScalarNode:
    quote_width = 1 if group in ("single", "double") else 0
    start = _mark(found.start(group) - quote_width)
    end = _mark(found.end(group) + quote_width)
    return ScalarNode("tag:yaml.org,2002:str", found[group], start, end)


def _mark(index: int) -> StreamMark:
    return StreamMark("", index, 0, 0)  # Only the offset is read.
