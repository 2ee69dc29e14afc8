"""Finds the parts of a document that hold a place, or that refer to one."""

from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from uhpkit_gen.errors import NodePath, SpecError
from uhpkit_gen.openapi import structure
from uhpkit_gen.openapi.documents import Document, Node
from uhpkit_gen.openapi.structure import NodeKind

_NOUNS: dict[NodeKind, str] = {
    "body": "request body",
    "media": "media type",
    "scheme": "security scheme",
}


class Part(NamedTuple):
    """A node that means something in OpenAPI, such as an operation or a schema."""

    kind: NodeKind
    node: Node

    @property
    def is_named(self) -> bool:
        """Whether it is a component, or one of a JSON Schema file's definitions."""
        path = self.node.path
        if self.node.document.is_openapi:
            return len(path) == 3 and path[0] == "components"
        return len(path) == 2 and path[0] in ("$defs", "definitions")


def prefixes(path: NodePath) -> list[NodePath]:
    """A path and those of all that hold its value, the longest first."""
    return [path[:length] for length in range(len(path), -1, -1)]


class PartIndex:
    """The parts that a document has at one moment, by their paths."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self._parts = {n.path: Part(kind, n) for kind, n in structure.walk(document)}

    def around(self, path: NodePath) -> list[Part]:
        """The parts that hold a place, the innermost first."""
        return [self._parts[each] for each in prefixes(path) if each in self._parts]

    def referring_to(self, part: Part) -> list[Node]:
        """The nodes whose `$ref` leads to a part, or into it."""
        return self._referrers.get(part.node.path, [])

    @cached_property
    def _referrers(self) -> dict[NodePath, list[Node]]:
        referrers = defaultdict(list)
        for _, node in self._parts.values():
            if "$ref" in node:
                with suppress(SpecError):  # Validation reports it.
                    for path in prefixes(node.target().path):
                        referrers[path].append(node)
        return referrers

    def label(self, part: Part) -> str:
        """Name a part for a person, such as "the operation GET /pets"."""
        *_, parent, key = part.node.path
        noun = _NOUNS.get(part.kind, part.kind)
        if part.kind == "operation" and parent == "additionalOperations":
            return f"the operation {key} {part.node.path[-3]}"
        if part.kind == "operation":
            return f"the operation {str(key).upper()} {parent}"
        if part.is_named or part.kind == "path":
            return f"the {noun} {key}"
        if part.kind == "parameter":
            noun, key = "optional parameter", part.node.resolved().get("name")
        outer = self.around(part.node.path[:-1])
        owner = next(p for p in outer if p.is_named or p.kind in ("operation", "path"))
        return f"the {noun} {key} of {self.label(owner)}"
