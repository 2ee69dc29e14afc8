"""Checks the names and values of our own `x-uhp-` extensions."""

from collections.abc import Iterator
from typing import Any

import jsonschema_rs

from uhpkit_gen.errors import SpecError
from uhpkit_gen.openapi.documents import Node

_TEXT = {"type": "string"}
_FLAG = {"type": "boolean"}
_TEXTS = {"type": "array", "items": _TEXT}
# The schema of each of our extensions' values.
_EXTENSIONS: dict[str, Any] = {
    "name": _TEXT,
    "alias": _FLAG,
    "refines": _TEXT,
    "open": _FLAG,
    "unknown": _FLAG,
    "joined-text": {"type": "object", "additionalProperties": _TEXTS | {"minItems": 1}},
    "side": {"enum": ["request", "reply"]},
    "slashes": _FLAG,
    "class": _TEXT,
    "capability": _TEXT,
    "optional": _FLAG,
    "refusal": _TEXT,
    "discovery": _FLAG,
    "stream-flag": _TEXT,
    "event-id": _TEXT,
    "null-is-absent": _FLAG,
    "invalid-body": _TEXT,
    "default-version": _TEXT,
    "exported": _FLAG,
    "errors": {"type": "object", "additionalProperties": {"type": "object"}},
    "classes": {"type": "object", "additionalProperties": _TEXTS},
}


def find_errors(node: Node) -> Iterator[SpecError]:
    """Check the extensions of one node."""
    for key in node.value if isinstance(node.value, dict) else ():
        if not key.startswith("x-uhp-"):
            continue
        child = node / key
        schema = _EXTENSIONS.get(key.removeprefix("x-uhp-"))
        if not schema:
            yield child.error(f"{key} is not an extension of ours; correct its name")
        elif not jsonschema_rs.is_valid(schema, child.value):
            yield child.error(f"{key} must match {schema}; correct it")
