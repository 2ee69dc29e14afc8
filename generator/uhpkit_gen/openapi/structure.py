"""Finds the parts of an OpenAPI or JSON Schema document: what holds what."""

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
    "info",
    "example",
    "link",
]
Slot: TypeAlias = tuple[Literal["one", "list", "map"], NodeKind]
"""How a key holds its children, and their kind."""

_METHODS = (
    "get",
    "put",
    "post",
    "delete",
    "options",
    "head",
    "patch",
    "trace",
    "query",
)
_ENCODINGS: Mapping[str, Slot] = {
    "encoding": ("map", "encoding"),
    "prefixEncoding": ("list", "encoding"),
    "itemEncoding": ("one", "encoding"),
}
# For each kind of node, the keys that have children.
_GRAMMAR: Mapping[NodeKind, Mapping[str, Slot]] = {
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
        "mediaTypes": ("map", "media"),
        "callbacks": ("map", "callback"),
    },
    "path": {
        "parameters": ("list", "parameter"),
        **dict.fromkeys(_METHODS, ("one", "operation")),
        "additionalOperations": ("map", "operation"),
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
        **_ENCODINGS,
    },
    "encoding": {"headers": ("map", "header"), **_ENCODINGS},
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
_EXAMPLES: Mapping[str, Slot] = {"examples": ("map", "example")}
# The parts that say nothing about the wire, which most walks pass over.
_PROSE_GRAMMAR: Mapping[NodeKind, Mapping[str, Slot]] = {
    "document": {"info": ("one", "info")},
    "components": {"links": ("map", "link"), **_EXAMPLES},
    "response": {"links": ("map", "link")},
    **dict.fromkeys(("parameter", "header", "media"), _EXAMPLES),
}
_WHOLE_GRAMMAR = {
    kind: {**slots, **_PROSE_GRAMMAR.get(kind, {})} for kind, slots in _GRAMMAR.items()
}
SECTIONS = {kind: key for key, (_, kind) in _WHOLE_GRAMMAR["components"].items()}
"""The key under `components` for each kind of node that can be one."""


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
        for method, node in (item / "additionalOperations").members():
            yield OperationNode(method, path, item, node)


def entries(node: Node) -> Iterator[tuple[str, Node]]:
    """The members of an object, without its `x-` extensions."""
    return ((key, child) for key, child in node.members() if not key.startswith("x-"))


def slot(kind: NodeKind, key: str) -> Slot | None:
    """What a key holds in a kind of node, if that is other nodes."""
    if kind == "callback" and key != "$ref" and not key.startswith("x-"):
        return "one", "path"
    return _WHOLE_GRAMMAR.get(kind, {}).get(key)


def allows_extensions(kind: NodeKind, key: str) -> bool:
    """Whether `x-` starts an extension in a key's map. Elsewhere it starts a name."""
    return key in ("paths", "responses") and kind != "components"


def children(
    kind: NodeKind, node: Node, *, with_prose: bool = False
) -> Iterator[tuple[NodeKind, Node]]:
    """The nodes directly below one, each with its kind."""
    present = node.value
    if not isinstance(present, dict) or ("$ref" in present and kind != "schema"):
        return
    if kind == "callback":
        yield from (("path", item) for _, item in entries(node))
    grammar = _WHOLE_GRAMMAR if with_prose else _GRAMMAR
    for key, (container, child_kind) in grammar.get(kind, {}).items():
        if key not in present:
            continue
        if container == "one":
            found = [node / key]
        elif container == "list":
            found = (node / key).elements()
        elif allows_extensions(kind, key):
            found = [child for _, child in entries(node / key)]
        else:
            found = [child for _, child in (node / key).members()]
        yield from ((child_kind, child) for child in found)


def descend(
    kind: NodeKind, node: Node, *, with_prose: bool = False
) -> Iterator[tuple[NodeKind, Node]]:
    """A node and all below it, parents first. References are not followed."""
    pending = [(kind, node)]
    while pending:
        kind, node = pending.pop()
        yield kind, node
        pending += reversed(list(children(kind, node, with_prose=with_prose)))


def walk(
    document: Document, *, with_prose: bool = False
) -> Iterator[tuple[NodeKind, Node]]:
    """Every node of a document with its kind, parents first.

    `with_prose` adds `info`, examples and links.
    """
    kind: NodeKind = "document" if document.is_openapi else "schema"
    return descend(kind, document.root, with_prose=with_prose)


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
