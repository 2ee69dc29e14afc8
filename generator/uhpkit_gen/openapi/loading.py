"""Reads a YAML or JSON file into a document, within stated limits."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from importlib.resources.abc import Traversable
from typing import Any

from uhpkit_gen.errors import SpecError
from uhpkit_gen.openapi import lines, yaml_loader
from uhpkit_gen.openapi.documents import Document, NodePath
from uhpkit_gen.openapi.limits import MAX_BYTES as MAX_BYTES  # noqa: PLC0414
from uhpkit_gen.openapi.limits import MAX_DEPTH, TOO_DEEP, Usage
from uhpkit_gen.openapi.yaml_loader import REPEATED_KEY

_SURROGATE = re.compile(r"[\ud800-\udfff]")


def load(file: Traversable, usage: Usage | None = None) -> Document:
    """Load a file: as JSON if its name ends in `.json`, and otherwise as YAML.

    The files of one document share a `usage`.
    """
    as_json = file.name.lower().endswith(".json")
    return parse(str(file), read(file), as_json=as_json, usage=usage)


def read(file: Traversable) -> bytes:
    """Read a file, but only one byte more than `parse` accepts."""
    try:
        with file.open("rb") as stream:
            return stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise SpecError(file, None, f"cannot be read: {error.strerror}") from None


def parse(
    name: str, content: bytes, *, as_json: bool, usage: Usage | None = None
) -> Document:
    """Parse UTF-8 content. Messages about it call it `name`."""
    usage = usage or Usage()
    text = decode(name, content, usage)
    return _parse_json(name, text) if as_json else yaml_loader.parse(name, text, usage)


def decode(name: str, content: bytes, usage: Usage) -> str:
    """Decode a file's content, and count it towards the limit."""
    subject = "makes the document's files" if usage.bytes else "is"
    usage.bytes += len(content)
    if usage.bytes > MAX_BYTES:
        message = f"{subject} larger than the limit of {MAX_BYTES} bytes"
        raise SpecError(name, None, message)
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise SpecError(name, line, "is not UTF-8; save it as UTF-8") from None


def _parse_json(name: str, text: str) -> Document:
    repeated_keys: dict[int, list[str]] = {}

    def make_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        result = dict(pairs)
        if len(result) < len(pairs):
            counts = Counter(key for key, _ in pairs)
            repeated_keys[id(result)] = [key for key in counts if counts[key] > 1]
        return result

    @cache
    def tree() -> lines.Written:
        return lines.of_json(text)

    try:
        data = json.loads(
            text,
            object_pairs_hook=make_object,
            parse_float=yaml_loader.finite_float,
            parse_constant=yaml_loader.finite_float,
        )
    except RecursionError:
        raise SpecError(name, None, TOO_DEEP) from None
    except ValueError as error:
        message = f"is not valid JSON: {getattr(error, 'msg', error)}; correct it"
        raise SpecError(name, getattr(error, "lineno", None), message) from None
    document = Document(name, data, lambda path: lines.find_line(tree(), path))
    _check_containers(document, repeated_keys)
    _check_surrogates(document, text)
    return document


def _check_containers(document: Document, repeated_keys: dict[int, list[str]]) -> None:
    """Refuse deep nesting, and warn of repeated keys, given by their object's `id`."""
    pending: list[tuple[NodePath, Any]] = [((), document.data)]
    for path, value in pending:
        if len(path) >= MAX_DEPTH:
            raise SpecError(document.name, document.find_line(path), TOO_DEEP)
        children: Iterable[tuple[str | int, Any]] = ()
        if isinstance(value, dict):
            children = value.items()
            for key in repeated_keys.get(id(value), ()):
                if key in value:
                    document.at((*path, key)).warn(REPEATED_KEY.format(key))
        elif isinstance(value, list):
            children = enumerate(value)
        pending += [((*path, k), v) for k, v in children if type(v) in (dict, list)]


def _check_surrogates(document: Document, text: str) -> None:
    if "\\ud" not in text and "\\uD" not in text:
        return
    found = _SURROGATE.search(json.dumps(document.data, ensure_ascii=False))
    if found:
        escape = f"\\u{ord(found[0]):04x}"
        line = text.count("\n", 0, max(text.lower().find(escape), 0)) + 1
        message = f"{escape} is half of a character; write the character itself"
        raise SpecError(document.name, line, message)
