"""Parses YAML into JSON values, by the core schema of YAML 1.2, and keeps their lines."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import yaml
from yaml.cyaml import CParser  # type: ignore[attr-defined]

from uhpkit_gen.errors import Problem, SpecError
from uhpkit_gen.openapi.documents import Document
from uhpkit_gen.openapi.limits import MAX_COPIED_VALUES, MAX_DEPTH, TOO_DEEP, Usage
from uhpkit_gen.openapi.lines import Written, find_line

REPEATED_KEY = "the key {!r} is repeated, and its last value is used"

_TAG_PREFIX = "tag:yaml.org,2002:"
_PLAIN_SCALAR = re.compile(
    "(?P<null>~|null|Null|NULL|)"
    "|(?P<bool>true|True|TRUE|false|False|FALSE)"
    r"|(?P<int>[-+]?\d+|0o[0-7]+|0x[\da-fA-F]+)"
    r"|(?P<float>[-+]?(?:(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?|\.(?:inf|Inf|INF))"
    r"|\.(?:nan|NaN|NAN))",
    re.ASCII,
)


def parse(name: str, text: str, usage: Usage) -> Document:
    """Parse the text of a YAML file."""
    reader = _Reader(name, text, usage)
    try:
        tree = reader.read_document()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(name, text, error) from None
    except yaml.YAMLError as error:
        line = text.encode().count(b"\n", 0, getattr(error, "position", 0)) + 1
        message = f"is not valid YAML: {str(error).splitlines()[0]}; remove it"
        raise SpecError(name, line, message) from None
    data = None if tree is None else reader.to_json(tree, depth=1)
    return Document(name, data, partial(find_line, tree), reader.warnings)


def finite_float(text: str) -> float:
    """Parse a number, and raise ValueError for one that JSON cannot hold."""
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(f"{text} is not a finite number")
    return number


def _syntax_error(name: str, text: str, error: yaml.MarkedYAMLError) -> SpecError:
    line = error.problem_mark.line + 1 if error.problem_mark else None
    written = "".join(text.splitlines()[line - 1 : line]) if line else ""
    if re.match(r"[ -]*\t", written):
        message = "is not valid YAML: this line is indented with a tab; use spaces"
        return SpecError(name, line, message)
    problem = ", ".join(filter(None, (error.context, error.problem)))
    if error.context_mark:
        problem += f" (starting on line {error.context_mark.line + 1})"
    return SpecError(name, line, f"is not valid YAML: {problem}; correct the syntax")


class _Reader:
    """Makes JSON values of libyaml's events: keys and dates are text, aliases are copies.

    libyaml's own composer recurses without a limit, and PyYAML's is slow and large.
    """

    def __init__(self, name: str, text: str, usage: Usage) -> None:
        self.warnings: list[Problem] = []
        self._name = name
        self._usage = usage
        self._next_event: Callable[[], Any] = CParser(text).get_event
        self._anchors: dict[str, Written] = {}
        self._converted: set[Written] = set()

    def read_document(self) -> Written | None:
        """Read the file's one document, in which an alias is its anchor's very value."""
        self._next_event()  # The start of the stream.
        if isinstance(self._next_event(), yaml.StreamEndEvent):
            return None
        tree = self._read(self._next_event(), depth=1)
        self._next_event()  # The end of the document.
        following = self._next_event()
        if not isinstance(following, yaml.StreamEndEvent):
            message = "a second YAML document starts here; move it to its own file"
            raise SpecError(self._name, following.start_mark.line + 1, message)
        return tree

    def to_json(self, written: Written, depth: int) -> Any:
        """Convert what was read, with a copy for each alias."""
        if self._anchors:
            if written in self._converted:
                self._count_copies(1, written.line)
            self._converted.add(written)
        content = written.content
        if not isinstance(content, dict | list):
            return content
        if depth > MAX_DEPTH:
            raise SpecError(self._name, written.line, TOO_DEEP)
        if isinstance(content, list):
            return [self.to_json(each, depth + 1) for each in content]
        return {k: self.to_json(each, depth + 1) for k, (_, each) in content.items()}

    def _count_copies(self, count: int, line: int) -> None:
        self._usage.copied_values += count
        if self._usage.copied_values > MAX_COPIED_VALUES:
            limit = f"the limit of {MAX_COPIED_VALUES} values"
            raise SpecError(self._name, line, f"aliases expand past {limit}; use $ref")

    def _read(self, event: Any, depth: int) -> Written:
        line = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                message = f"is not valid YAML: the alias *{event.anchor} has no anchor"
                raise SpecError(self._name, line, f"{message}; define it first")
            return self._anchors[event.anchor]
        written = Written(line, None)
        if event.anchor:
            self._anchors[event.anchor] = written
        if isinstance(event, yaml.ScalarEvent):
            written.content = self._scalar(event, line)
        elif depth > MAX_DEPTH:
            raise SpecError(self._name, line, TOO_DEEP)
        elif event.tag not in (None, "!", _TAG_PREFIX + "map", _TAG_PREFIX + "seq"):
            message = f"the tag {event.tag} has no JSON form; remove it"
            raise SpecError(self._name, line, message)
        elif isinstance(event, yaml.MappingStartEvent):
            written.content = self._read_mapping(depth)
        else:
            written.content = self._read_sequence(depth)
        return written

    def _read_sequence(self, depth: int) -> list[Written]:
        items = []
        while not isinstance(event := self._next_event(), yaml.SequenceEndEvent):
            items.append(self._read(event, depth + 1))
        return items

    def _read_mapping(self, depth: int) -> dict[str, tuple[int, Written]]:
        own: dict[str, tuple[int, Written]] = {}
        merged: dict[str, tuple[int, Written]] = {}
        while not isinstance(event := self._next_event(), yaml.MappingEndEvent):
            line = event.start_mark.line + 1
            key = self._key(event, depth)
            value = self._read(self._next_event(), depth + 1)
            if key == "<<" and not getattr(event, "style", None):
                merged = self._merge(value, merged, line)
                continue
            if key in own:
                message = REPEATED_KEY.format(key)
                self.warnings.append(Problem(self._name, line, message))
            own[key] = (line, value)
        return merged | own if merged else own

    def _key(self, event: Any, depth: int) -> str:
        if isinstance(event, yaml.ScalarEvent):
            if event.anchor:
                self._read(event, depth)
            return str(event.value)
        key = self._read(event, depth + 1)
        if type(key.content) not in (str, int):
            message = "a key must be text; put it in quotes"
            raise SpecError(self._name, event.start_mark.line + 1, message)
        return str(key.content)

    def _merge(
        self, value: Written, merged: dict[str, tuple[int, Written]], line: int
    ) -> dict[str, tuple[int, Written]]:
        """Add the mappings that a `<<` key names. Of a repeated key, the first counts."""
        for source in value.content if isinstance(value.content, list) else [value]:
            if not isinstance(source.content, dict):
                raise SpecError(self._name, line, "'<<' takes mappings; correct it")
            self._count_copies(len(source.content), line)
            merged = source.content | merged
        return merged

    def _scalar(self, event: Any, line: int) -> Any:
        text: str = event.value
        if event.tag:
            kind = event.tag.removeprefix(_TAG_PREFIX)
        else:
            plain = None if event.style else _PLAIN_SCALAR.fullmatch(text)
            kind = plain.lastgroup if plain else "str"
        if kind in ("str", "timestamp", "merge", "!"):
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
        message = f"{text[:40]!r} has no JSON form; write it as a string"
        raise SpecError(self._name, line, message)
