"""Parses YAML into JSON values, by the core schema of YAML 1.2, and finds their lines."""

import math
import re
from contextlib import suppress
from typing import Any

import yaml
from yaml.composer import Composer
from yaml.cyaml import CParser  # type: ignore[attr-defined]
from yaml.resolver import BaseResolver

from uhpkit_gen.errors import Problem, SpecError
from uhpkit_gen.openapi.documents import Document, NodePath

MAX_ALIASED_VALUES = 100_000
MAX_DEPTH = 64
TOO_DEEP = f"nests deeper than the limit of {MAX_DEPTH}; flatten it with $ref"
REPEATED_KEY = "the key {!r} is repeated, and its last value is used"

_TAG_PREFIX = "tag:yaml.org,2002:"
_PLAIN_SCALARS = {
    "null": "~|null|Null|NULL|",
    "bool": "true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?\d+|0o[0-7]+|0x[\da-fA-F]+",
    "float": r"[-+]?((\.\d+|\d+\.?\d*)([eE][-+]?\d+)?|\.(inf|Inf|INF))|\.(nan|NaN|NAN)",
    "merge": "<<",
}


def parse(name: str, text: str) -> Document:
    """Parse the text of a YAML file."""
    tree = compose(name, text)
    builder = _ValueBuilder(name)
    data = None if tree is None else builder.build(tree, depth=1)
    return Document(name, data, lambda path: find_line(tree, path), builder.warnings)


def compose(name: str, text: str) -> Any:
    """Parse text into PyYAML's tree of nodes, which have positions."""
    try:
        return _Composer(name, text).get_single_node()
    except yaml.MarkedYAMLError as error:
        problem = ", ".join(filter(None, (error.context, error.problem)))
        if error.context_mark:
            problem += f" (starting on line {error.context_mark.line + 1})"
        line = error.problem_mark.line + 1 if error.problem_mark else None
        message = f"is not valid YAML: {problem}; correct the syntax"
        raise SpecError(name, line, message) from None
    except yaml.YAMLError as error:
        line = text.encode().count(b"\n", 0, getattr(error, "position", 0)) + 1
        message = f"is not valid YAML: {str(error).splitlines()[0]}; remove it"
        raise SpecError(name, line, message) from None


def find_line(tree: Any, path: NodePath) -> int | None:
    """Find the line of a value, or of its nearest ancestor that the file has."""
    if tree is None:
        return None
    node = start = tree
    for step in path:
        found = []
        if isinstance(node, yaml.MappingNode):
            found = [(key, child) for key, child in node.value if key.value == step]
        elif isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            found = [(child, child) for child in node.value[step : step + 1]]
        if not found:
            break
        start, node = found[-1]  # Of a repeated key, the last counts.
    return int(start.start_mark.line) + 1


def finite_float(text: str) -> float:
    """Parse a number, and raise ValueError for one that JSON cannot hold."""
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(f"{text} is not a finite number")
    return number


class _Composer(Composer, CParser, BaseResolver):
    """PyYAML's composer with a depth limit, over libyaml's fast parser.

    libyaml's own composer would recurse without a limit.
    """

    def __init__(self, name: str, text: str) -> None:
        CParser.__init__(self, text)
        Composer.__init__(self)
        BaseResolver.__init__(self)
        self._name = name
        self._depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event: Any = self.peek_event()
        if self._depth > MAX_DEPTH:
            raise SpecError(self._name, event.start_mark.line + 1, TOO_DEEP)
        if not isinstance(event, yaml.AliasEvent):
            self.anchors.pop(event.anchor, None)  # An anchor may be defined again.
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node


for _kind, _pattern in _PLAIN_SCALARS.items():
    _whole = re.compile(rf"(?:{_pattern})\Z", re.ASCII)
    _Composer.add_implicit_resolver(_TAG_PREFIX + _kind, _whole, None)


class _ValueBuilder:
    """Makes JSON values of YAML nodes: keys and dates are text, aliases are copies."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.warnings: list[Problem] = []
        self._seen: set[int] = set()
        self._aliased = 0

    def _error(self, node: Any, message: str) -> SpecError:
        return SpecError(self.name, node.start_mark.line + 1, message)

    def build(self, node: Any, depth: int) -> Any:
        is_copy = id(node) in self._seen
        self._seen.add(id(node))
        if is_copy:
            self._aliased += 1
        if self._aliased > MAX_ALIASED_VALUES:
            limit = f"the limit of {MAX_ALIASED_VALUES} values"
            raise self._error(node, f"aliases expand past {limit}; use $ref")
        kind = node.tag.removeprefix(_TAG_PREFIX)
        if isinstance(node, yaml.ScalarNode):
            return self._scalar(node, kind)
        if depth > MAX_DEPTH:
            raise self._error(node, TOO_DEEP)
        if kind == "seq":
            return [self.build(each, depth + 1) for each in node.value]
        if kind != "map":
            raise self._error(node, f"the tag {node.tag} has no JSON form; remove it")
        return self._mapping(node, depth, is_copy)

    def _mapping(self, node: Any, depth: int, is_copy: bool) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, child in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._error(key, "a key must be text; put it in quotes")
            value = self.build(child, depth + 1)
            if key.tag == _TAG_PREFIX + "merge":
                for source in value if isinstance(value, list) else [value]:
                    if not isinstance(source, dict):
                        raise self._error(key, "'<<' takes mappings; correct it")
                    merged = source | merged
                continue
            if key.value in own and not is_copy:
                line = key.start_mark.line + 1
                message = REPEATED_KEY.format(key.value)
                self.warnings.append(Problem(self.name, line, message))
            own[key.value] = value
        return merged | own

    def _scalar(self, node: Any, kind: str) -> Any:
        text: str = node.value
        if kind in ("str", "timestamp", "merge"):
            return text
        with suppress(ValueError):
            match kind:
                case "null":
                    return None
                case "bool":
                    return text.lower() == "true"
                case "int":
                    has_base = text.lstrip("+-").startswith(("0x", "0o"))
                    return int(text, 0 if has_base else 10)
                case "float":
                    return finite_float(text)
        raise self._error(node, f"{text[:40]!r} has no JSON form; write it as a string")
