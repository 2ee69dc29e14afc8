"""Reads YAML 1.2 or JSON into a document, within stated limits."""

import json
import math
import re
from collections import Counter
from contextlib import suppress
from functools import cache
from importlib.resources.abc import Traversable
from typing import Any

from yaml import nodes as yaml_nodes

from uhpkit_gen.documents import Document, Steps
from uhpkit_gen.problems import Problem, SpecError
from uhpkit_gen.yaml_trees import MAX_DEPTH, TAG_PREFIX, TOO_DEEP, compose

MAX_BYTES = 8 * 1024 * 1024
MAX_ALIASED_VALUES = 100_000

_HALF_PAIR = re.compile(r"[\ud800-\udfff]")


def read(file: Traversable) -> bytes:
    try:
        with file.open("rb") as stream:
            return stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise SpecError(file, None, f"cannot be read: {error.strerror}") from None


def load(file: Traversable) -> Document:
    return parse(str(file), read(file), as_json=file.name.lower().endswith(".json"))


def parse(name: str, content: bytes, *, as_json: bool) -> Document:
    if len(content) > MAX_BYTES:
        raise SpecError(name, None, f"is larger than the limit of {MAX_BYTES} bytes")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise SpecError(name, line, "is not UTF-8; save it as UTF-8") from None
    if not as_json:
        return _parse_yaml(name, text)
    document = _parse_json(name, text)
    if found := _HALF_PAIR.search(json.dumps(document.data, ensure_ascii=False)):
        escape = f"\\u{ord(found[0]):04x}"
        line = text.count("\n", 0, max(text.lower().find(escape), 0)) + 1
        message = f"{escape} is half of a character; write the character itself"
        raise SpecError(name, line, message)
    return document


def _line(node: Any, path: Steps) -> int | None:
    """The line of a value, or of its nearest ancestor that the file has."""
    if node is None:
        return None
    start = node
    for step in path:
        if isinstance(node, yaml_nodes.MappingNode):
            found = [pair for pair in node.value if pair[0].value == step]
        elif isinstance(node, yaml_nodes.SequenceNode) and isinstance(step, int):
            found = [(each, each) for each in node.value[step : step + 1]]
        else:
            break
        if not found:
            break
        start, node = found[-1]
    return int(start.start_mark.line) + 1


def _parse_yaml(name: str, text: str) -> Document:
    tree = compose(name, text)
    builder = _Builder(name)
    data = None if tree is None else builder.build(tree, 1)
    return Document(name, data, lambda path: _line(tree, path), builder.warnings)


def _repeated(key: str) -> str:
    return f"the key {key!r} is repeated, and its last value is used"


class _Builder:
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
        self._aliased += is_copy
        if self._aliased > MAX_ALIASED_VALUES:
            limit = f"the limit of {MAX_ALIASED_VALUES} values"
            raise self._error(node, f"aliases expand past {limit}; use $ref")
        kind = node.tag.removeprefix(TAG_PREFIX)
        if isinstance(node, yaml_nodes.ScalarNode):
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
            if not isinstance(key, yaml_nodes.ScalarNode):
                raise self._error(key, "a key must be text; put it in quotes")
            value = self.build(child, depth + 1)
            if key.tag == TAG_PREFIX + "merge":
                for source in value if isinstance(value, list) else [value]:
                    if not isinstance(source, dict):
                        raise self._error(key, "'<<' takes mappings; correct it")
                    merged = source | merged
                continue
            if key.value in own and not is_copy:
                line = key.start_mark.line + 1
                self.warnings.append(Problem(self.name, line, _repeated(key.value)))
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
                    return int(text, 0 if text.lstrip("+-")[:2] in ("0x", "0o") else 10)
                case "float":
                    return _finite(text)
        raise self._error(node, f"{text[:40]!r} has no JSON form; write it as a string")


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return number


def _parse_json(name: str, text: str) -> Document:
    @cache
    def tree() -> Any:
        # JSON is YAML, whose parser keeps positions, but for escaped surrogates.
        with suppress(SpecError):
            return compose(name, re.sub(r"(?i)\\ud", r"\\u1", text.replace("\t", " ")))

    repeats: dict[int, list[str]] = {}

    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        result = dict(pairs)
        if len(result) < len(pairs):
            counts = Counter(key for key, _ in pairs)
            repeats[id(result)] = [key for key in counts if counts[key] > 1]
        return result

    try:
        data = json.loads(
            text, object_pairs_hook=mapping, parse_float=_finite, parse_constant=_finite
        )
    except RecursionError:
        raise SpecError(name, None, TOO_DEEP) from None
    except ValueError as error:
        message = f"is not valid JSON: {getattr(error, 'msg', error)}; correct it"
        raise SpecError(name, getattr(error, "lineno", None), message) from None

    document = Document(name, data, lambda path: _line(tree(), path))
    pending = [document.root] if isinstance(data, dict | list) else []
    for node in pending:
        if len(node.path) >= MAX_DEPTH:
            raise SpecError(name, document.find_line(node.path), TOO_DEEP)
        for key in repeats.get(id(node.value), ()):
            if key in node:
                (node / key).warn(_repeated(key))
        children = [child for _, child in node.members()] + node.elements()
        pending += [each for each in children if isinstance(each.value, dict | list)]
    return document
