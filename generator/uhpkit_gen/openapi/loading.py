"""Reads a YAML or JSON file into a document, within stated limits."""

import json
import re
from collections import Counter
from contextlib import suppress
from functools import cache
from importlib.resources.abc import Traversable
from typing import Any

from uhpkit_gen.errors import SpecError
from uhpkit_gen.openapi import yaml_loader
from uhpkit_gen.openapi.documents import Document
from uhpkit_gen.openapi.yaml_loader import MAX_DEPTH, REPEATED_KEY, TOO_DEEP

MAX_BYTES = 8 * 1024 * 1024

_SURROGATE = re.compile(r"[\ud800-\udfff]")


def load(file: Traversable) -> Document:
    """Load a file: as JSON if its name ends in `.json`, and otherwise as YAML."""
    return parse(str(file), read(file), as_json=file.name.lower().endswith(".json"))


def read(file: Traversable) -> bytes:
    """Read a file, but only one byte more than `parse` accepts."""
    try:
        with file.open("rb") as stream:
            return stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise SpecError(file, None, f"cannot be read: {error.strerror}") from None


def parse(name: str, content: bytes, *, as_json: bool) -> Document:
    """Parse UTF-8 content. Messages about it call it `name`."""
    if len(content) > MAX_BYTES:
        raise SpecError(name, None, f"is larger than the limit of {MAX_BYTES} bytes")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise SpecError(name, line, "is not UTF-8; save it as UTF-8") from None
    return _parse_json(name, text) if as_json else yaml_loader.parse(name, text)


def _parse_json(name: str, text: str) -> Document:
    repeated_keys: dict[int, list[str]] = {}

    def make_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        result = dict(pairs)
        if len(result) < len(pairs):
            counts = Counter(key for key, _ in pairs)
            repeated_keys[id(result)] = [key for key in counts if counts[key] > 1]
        return result

    @cache
    def tree() -> Any:
        # JSON is YAML, whose parser keeps positions, but for escaped surrogates.
        as_yaml = re.sub(r"(?i)\\ud", r"\\u1", text.replace("\t", " "))
        with suppress(SpecError):
            return yaml_loader.compose(name, as_yaml)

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
    document = Document(name, data, lambda path: yaml_loader.find_line(tree(), path))
    _check_containers(document, repeated_keys)
    _check_surrogates(document, text)
    return document


def _check_containers(document: Document, repeated_keys: dict[int, list[str]]) -> None:
    """Refuse deep nesting, and warn of repeated keys, given by their object's `id`."""
    pending = [document.root]
    for node in pending:
        if len(node.path) >= MAX_DEPTH:
            raise SpecError(document.name, document.find_line(node.path), TOO_DEEP)
        for key in repeated_keys.get(id(node.value), ()):
            if key in node:
                (node / key).warn(REPEATED_KEY.format(key))
        children = [child for _, child in node.members()] + node.elements()
        pending += [each for each in children if isinstance(each.value, dict | list)]


def _check_surrogates(document: Document, text: str) -> None:
    found = _SURROGATE.search(json.dumps(document.data, ensure_ascii=False))
    if found:
        escape = f"\\u{ord(found[0]):04x}"
        line = text.count("\n", 0, max(text.lower().find(escape), 0)) + 1
        message = f"{escape} is half of a character; write the character itself"
        raise SpecError(document.name, line, message)
