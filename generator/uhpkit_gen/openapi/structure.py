"""Finds the parts of an OpenAPI 3.1 or JSON Schema document: what holds what."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from uhpkit_gen.openapi import keywords
from uhpkit_gen.openapi.documents import Document, Node

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
"""A parameter in a path, such as `{response_id}`."""

NodeKind: TypeAlias = Literal[
    "document",
    "components",
    "tag",
    "scheme",
    "path",
    "operation",
    "parameter",
    "header",
    "body",
    "response",
    "media",
    "encoding",
    "callback",
    "schema",
]
_Container: TypeAlias = Literal["one", "list", "map"]

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")
# For each kind of node: the keys that have children, how they hold them, and their kind.
_GRAMMAR: Mapping[NodeKind, Mapping[str, tuple[_Container, NodeKind]]] = {
    "document": {
        "paths": ("map", "path"),
        "webhooks": ("map", "path"),
        "components": ("one", "components"),
        "tags": ("list", "tag"),
    },
    "components": {
        "schemas": ("map", "schema"),
        "responses": ("map", "response"),
        "parameters": ("map", "parameter"),
        "requestBodies": ("map", "body"),
        "headers": ("map", "header"),
        "securitySchemes": ("map", "scheme"),
        "pathItems": ("map", "path"),
        "callbacks": ("map", "callback"),
    },
    "path": {
        "parameters": ("list", "parameter"),
        **dict.fromkeys(_METHODS, ("one", "operation")),
    },
    "operation": {
        "parameters": ("list", "parameter"),
        "requestBody": ("one", "body"),
        "responses": ("map", "response"),
        "callbacks": ("map", "callback"),
    },
    "parameter": {"schema": ("one", "schema"), "content": ("map", "media")},
    "header": {"schema": ("one", "schema"), "content": ("map", "media")},
    "body": {"content": ("map", "media")},
    "response": {"content": ("map", "media"), "headers": ("map", "header")},
    "media": {
        **dict.fromkeys(("schema", "itemSchema"), ("one", "schema")),
        "encoding": ("map", "encoding"),
    },
    "encoding": {"headers": ("map", "header")},
    "schema": {
        **dict.fromkeys(("$defs", "definitions", "properties"), ("map", "schema")),
        **dict.fromkeys(("patternProperties", "dependentSchemas"), ("map", "schema")),
        **dict.fromkeys(("allOf", "anyOf", "oneOf", "prefixItems"), ("list", "schema")),
        **dict.fromkeys(("not", "if", "then", "else"), ("one", "schema")),
        **dict.fromkeys(("items", "contains"), ("one", "schema")),
        **dict.fromkeys(("additionalProperties", "propertyNames"), ("one", "schema")),
        **dict.fromkeys((*keywords.UNEVALUATED, "contentSchema"), ("one", "schema")),
    },
}


class ParameterKey(NamedTuple):
    """What tells a parameter from the others. A header's name is in lower case."""

    location: str
    name: str


@dataclass(frozen=True)
class OperationNode:
    """An operation as the document has it, with the path item that holds it."""

    method: str
    path: str
    path_item: Node
    node: Node

    def __str__(self) -> str:
        return f"{self.method} {self.path}"

    @property
    def tag(self) -> str:
        """The group that the operation belongs to."""
        return str(next(iter(self.node.get("tags", ())), "Default"))

    @property
    def path_pattern(self) -> str:
        """The path without its parameters' names, which are not on the wire."""
        return PLACEHOLDER.sub("{}", self.path)

    @property
    def placeholders(self) -> list[str]:
        """The names of the parameters in the path, in order."""
        return PLACEHOLDER.findall(self.path)

    def parameters(self) -> dict[ParameterKey, Node]:
        """All that apply. The operation's own override its path item's."""
        return {
            parameter_key(parameter): parameter.resolved()
            for owner in (self.path_item, self.node)
            for parameter in (owner / "parameters").elements()
        }


def parameter_key(parameter: Node) -> ParameterKey:
    """The location and name of a parameter, which may be a reference."""
    parameter = parameter.resolved()
    location = parameter.get("in")
    name = parameter.get("name")
    return ParameterKey(location, name.lower() if location == "header" else name)


def operations(document: Document) -> Iterator[OperationNode]:
    """The operations under `paths`, in the document's order."""
    return _operations_in(entries(document.root / "paths"))


def webhooks(document: Document) -> Iterator[OperationNode]:
    """The operations under `webhooks`. The `path` of each is its webhook's name."""
    return _operations_in((document.root / "webhooks").members())


def callbacks(operation: Node) -> Iterator[tuple[str, OperationNode]]:
    """The operations of an operation's callbacks, each with its callback's name."""
    for name, callback in (operation / "callbacks").members():
        for each in _operations_in(entries(callback.resolved())):
            yield name, each


def _operations_in(items: Iterable[tuple[str, Node]]) -> Iterator[OperationNode]:
    for path, item in items:
        item = item.resolved()
        for method, node in item.members():
            if method in _METHODS:
                yield OperationNode(method.upper(), path, item, node)


def entries(node: Node) -> Iterator[tuple[str, Node]]:
    """The members of an object, without its `x-` extensions."""
    return ((key, child) for key, child in node.members() if not key.startswith("x-"))


def children(kind: NodeKind, node: Node) -> Iterator[tuple[NodeKind, Node]]:
    """The nodes directly below one, each with its kind."""
    if kind == "callback" and "$ref" not in node:
        yield from (("path", item) for _, item in entries(node))
    present = node.value if isinstance(node.value, dict) else ()
    for key, (container, child_kind) in _GRAMMAR.get(kind, {}).items():
        if key not in present:
            continue
        if container == "one":
            found = [node / key]
        elif container == "list":
            found = (node / key).elements()
        elif key in ("paths", "responses") and kind != "components":
            found = [child for _, child in entries(node / key)]
        else:
            found = [child for _, child in (node / key).members()]
        yield from ((child_kind, child) for child in found)


def descend(kind: NodeKind, node: Node) -> Iterator[tuple[NodeKind, Node]]:
    """A node and all below it, parents first. References are not followed."""
    yield kind, node
    for child_kind, child in children(kind, node):
        yield from descend(child_kind, child)


def walk(document: Document) -> Iterator[tuple[NodeKind, Node]]:
    """Every node of a document with its kind, parents first."""
    return descend("document" if document.is_openapi else "schema", document.root)


def schemas(document: Document) -> Iterator[Node]:
    """Every schema of a document, named or not, parents first."""
    return (node for kind, node in walk(document) if kind == "schema")


def named_schemas(document: Document) -> dict[str, Node]:
    """The schemas under `components`, or under a JSON Schema's definitions."""
    root = document.root
    if document.is_openapi:
        return dict((root / "components" / "schemas").members())
    return dict((root / "definitions").members()) | dict((root / "$defs").members())


def stray_keys(schema: Node) -> list[str]:
    """The keys that an unquoted comma in a flow-style description leaves behind."""
    empty = (key for key, child in entries(schema) if child.value is None)
    return [key for key in empty if key not in keywords.ALL]
