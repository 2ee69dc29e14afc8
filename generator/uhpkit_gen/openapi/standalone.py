"""Copies one schema out of its document, for a validator that is given nothing else."""

from typing import Any

import jsonschema_rs

from uhpkit_gen.openapi import keywords, patterns, structure
from uhpkit_gen.openapi.documents import Node, NodePath

_NEED_PYTHON = frozenset(("pattern", "patternProperties"))


def accepts(schema: Node, value: Any) -> bool:
    """Whether a value is valid by a schema's plain JSON Schema keywords."""
    copy = StandaloneSchema(schema)
    if not copy.needs_python:
        return jsonschema_rs.Draft202012Validator(copy.data).is_valid(value)
    # Its library takes long to load, and few defaults need it.
    from uhpkit_gen.openapi.python_validator import Validator

    return bool(Validator(copy.data).is_valid(value))


class StandaloneSchema:
    """The assertions of a schema, with those of all that it refers to under `$defs`."""

    def __init__(self, schema: Node) -> None:
        self.needs_python = False
        """Whether it has patterns, which a model matches with Python's `re`."""
        self._numbers: dict[NodePath, int] = {}
        self._targets: list[Node] = []
        start = self._reference(schema)
        # Copying a target may add others.
        copies = [self._copy(each) for each in self._targets]
        self.data = {"$ref": start, "$defs": {str(n): c for n, c in enumerate(copies)}}

    def _reference(self, target: Node) -> str:
        if target.path not in self._numbers:
            self._numbers[target.path] = len(self._targets)
            self._targets.append(target)
        return f"#/$defs/{self._numbers[target.path]}"

    def _copy(self, schema: Node) -> Any:
        if not isinstance(schema.value, dict):
            return schema.value
        members = (each for each in schema.members() if each[0] in keywords.ASSERTIONS)
        copy = {key: self._copy_member(key, node) for key, node in members}
        if "$ref" in copy:
            copy["$ref"] = self._reference(schema.target())
        if "patternProperties" in copy:
            by_pattern = copy["patternProperties"].items()
            copy["patternProperties"] = {
                patterns.to_python(k): v for k, v in by_pattern
            }
        self.needs_python |= not _NEED_PYTHON.isdisjoint(copy)
        return copy

    def _copy_member(self, key: str, node: Node) -> Any:
        match structure.slot("schema", key):
            case ("one", _):
                return self._copy(node)
            case ("list", _):
                return [self._copy(each) for each in node.elements()]
            case ("map", _):
                return {name: self._copy(each) for name, each in node.members()}
        return node.value
