"""The grammar of OpenAPI 3.1 and JSON Schema 2020-12: what holds what."""

import re
from collections.abc import Iterator, Mapping

from uhpkit_gen.documents import Document, Node

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")

NUMBER_LIMITS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
LIMITS = (
    *NUMBER_LIMITS,
    *("multipleOf", "minLength", "maxLength", "minItems", "maxItems"),
    *("minProperties", "maxProperties"),
)
OBJECT_KEYWORDS = frozenset(
    ("properties", "patternProperties", "additionalProperties", "propertyNames")
    + ("required", "dependentRequired", "dependentSchemas")
    + ("minProperties", "maxProperties")
)
UNEVALUATED = ("unevaluatedProperties", "unevaluatedItems")
ASSERTIONS = OBJECT_KEYWORDS.union(
    LIMITS,
    UNEVALUATED,
    ("$ref", "type", "enum", "const", "pattern", "uniqueItems", "items", "prefixItems"),
    ("contains", "minContains", "maxContains"),
    ("allOf", "anyOf", "oneOf", "not", "if", "then", "else"),
)
"""The keywords that decide whether a value is valid."""
WIRE_ANNOTATIONS = frozenset(
    ("$schema", "$id", "$defs", "definitions", "$anchor", "discriminator", "format")
    + ("default", "deprecated", "readOnly", "writeOnly")
    + ("contentEncoding", "contentMediaType", "contentSchema")
)
PROSE = frozenset(
    ("title", "summary", "description", "$comment", "externalDocs", "xml")
    + ("example", "examples")
)
SCHEMA_KEYWORDS = ASSERTIONS | WIRE_ANNOTATIONS | PROSE

_PARAMETER = {"schema": "schema", "content": "{media}"}
# "{kind}" is a mapping of that kind, and "[kind]" a list.
_CHILDREN: Mapping[str, Mapping[str, str]] = {
    "document": {
        "paths": "{path}",
        "webhooks": "{path}",
        "components": "components",
        "tags": "[tag]",
    },
    "components": {
        "schemas": "{schema}",
        "responses": "{response}",
        "parameters": "{parameter}",
        "requestBodies": "{body}",
        "headers": "{header}",
        "securitySchemes": "{scheme}",
        "pathItems": "{path}",
    },
    "path": {"parameters": "[parameter]", **dict.fromkeys(METHODS, "operation")},
    "operation": {
        "parameters": "[parameter]",
        "requestBody": "body",
        "responses": "{response}",
    },
    "parameter": _PARAMETER,
    "header": _PARAMETER,
    "body": {"content": "{media}"},
    "response": {"content": "{media}", "headers": "{header}"},
    "media": {"schema": "schema"},
    "schema": {
        **dict.fromkeys(("$defs", "definitions", "properties"), "{schema}"),
        **dict.fromkeys(("patternProperties", "dependentSchemas"), "{schema}"),
        **dict.fromkeys(("allOf", "anyOf", "oneOf", "prefixItems"), "[schema]"),
        **dict.fromkeys(("not", "if", "then", "else", "items", "contains"), "schema"),
        **dict.fromkeys(("additionalProperties", "propertyNames"), "schema"),
        **dict.fromkeys((*UNEVALUATED, "contentSchema"), "schema"),
    },
}


def entries(node: Node) -> Iterator[tuple[str, Node]]:
    """The members of `paths` or `responses`, less the extensions they may hold."""
    return ((key, child) for key, child in node.members() if not key.startswith("x-"))


def children(kind: str, node: Node) -> Iterator[tuple[str, Node]]:
    grammar = _CHILDREN.get(kind, {})
    present = node.value if isinstance(node.value, dict) else ()
    for key in [key for key in grammar if key in present]:
        form, child = grammar[key], node / key
        if form.startswith("["):
            found = child.elements()
        elif key in ("paths", "responses") and kind != "components":
            found = [each for _, each in entries(child)]
        elif form.startswith("{"):
            found = [each for _, each in child.members()]
        else:
            found = [child]
        yield from ((form.strip("[]{}"), each) for each in found)


def descend(kind: str, node: Node) -> Iterator[tuple[str, Node]]:
    """A node and all below it, parents first. References are not followed."""
    yield kind, node
    for child_kind, child in children(kind, node):
        yield from descend(child_kind, child)


def walk(document: Document) -> Iterator[tuple[str, Node]]:
    return descend("document" if document.is_openapi else "schema", document.root)


def named_schemas(document: Document) -> dict[str, Node]:
    root = document.root
    if document.is_openapi:
        return dict((root / "components" / "schemas").members())
    return dict((root / "definitions").members()) | dict((root / "$defs").members())


def operations(document: Document) -> Iterator[tuple[str, str, Node, Node]]:
    """The method, path, path item and node of each operation."""
    for path, item in entries(document.root / "paths"):
        item = item.followed()
        for method, operation in item.members():
            if method in METHODS:
                yield method.upper(), path, item, operation


def junk_keys(schema: Node) -> list[str]:
    """Keys that an unquoted comma in a flow-style description leaves behind."""
    return [
        key
        for key, child in schema.members()
        if child.value is None
        and key not in SCHEMA_KEYWORDS
        and not key.startswith("x-")
    ]


def parameter_key(parameter: Node) -> tuple[str, str]:
    location, name = (parameter.followed().get(key) for key in ("in", "name"))
    return location, name.lower() if location == "header" else name


def parameters(item: Node, operation: Node) -> dict[tuple[str, str], Node]:
    """An operation's parameters by location and name; its own override its path's."""
    listed = (item / "parameters").elements() + (operation / "parameters").elements()
    return {parameter_key(each): each.followed() for each in listed}
