"""Records the line on which each value of a file was written."""

import json
import re
from dataclasses import dataclass
from typing import Any

from uhpkit_gen.errors import NodePath

_JSON_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[][{}\n]|[^][{}\s,:"]+')


@dataclass(slots=True, eq=False)
class Written:
    """A value as its file has it."""

    line: int
    content: Any
    """A scalar, a list of `Written`, or a dict from each key to its line and `Written`."""


def find_line(tree: Written | None, path: NodePath) -> int | None:
    """Find the line of a value, or of its nearest ancestor that the file has."""
    if tree is None:
        return None
    line, content = tree.line, tree.content
    for step in path:
        if isinstance(content, dict) and step in content:
            line, child = content[step]
        elif (
            isinstance(content, list) and isinstance(step, int) and step < len(content)
        ):
            child = content[step]
            line = child.line
        else:
            break
        content = child.content
    return line


def of_json(text: str) -> Written:
    """Find the lines in valid JSON, since its parser keeps none. Scalars are not kept."""
    top: list[Written] = []
    open_containers: list[Any] = [top]
    line = 1
    key: tuple[str, int] | None = None
    for token in _JSON_TOKEN.findall(text):
        container = open_containers[-1]
        if token == "\n":
            line += 1
        elif token in "]}":
            open_containers.pop()
        elif isinstance(container, dict) and key is None:
            key = (json.loads(token) if "\\" in token else token[1:-1], line)
        else:
            value = Written(line, None)
            if token in "[{":
                value.content = [] if token == "[" else {}
                open_containers.append(value.content)
            if key is None:
                container.append(value)
            else:
                container[key[0]] = (key[1], value)
            key = None
    return top[0]
