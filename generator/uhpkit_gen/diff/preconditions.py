"""Checks the little that a comparison needs of a document. Whole validation is slow to load."""

from collections.abc import Mapping

from uhpkit_gen.openapi import structure
from uhpkit_gen.openapi.documents import Document, Node
from uhpkit_gen.openapi.prose import strip_prose
from uhpkit_gen.openapi.structure import NodeKind

_TYPE_NAMES = {dict: "an object", list: "a list", str: "text", bool: "true or false"}
_MEMBER_TYPES: Mapping[NodeKind, Mapping[str, type]] = {
    "document": {"paths": dict, "webhooks": dict, "tags": list, "security": list},
    "components": {"schemas": dict, "responses": dict, "securitySchemes": dict},
    "path": {"parameters": list},
    "operation": {
        "operationId": str,
        "responses": dict,
        **dict.fromkeys(("tags", "parameters", "security"), list),
    },
    "response": {"content": dict, "headers": dict},
    "parameter": {"content": dict, "required": bool},
    "header": {"content": dict, "required": bool},
    "body": {"content": dict, "required": bool},
}


def check(document: Document) -> None:
    """Refuse a value of the wrong type, which would otherwise read as a removal."""
    for kind, node in structure.walk(document):
        if kind == "schema":
            continue
        _expect(node, dict)
        for key, expected in _MEMBER_TYPES.get(kind, {}).items():
            if key in node:
                _expect(node / key, expected)
        for each in _required_texts(kind, node):
            _expect(each, str)


def without_prose(document: Document) -> Document:
    """Strip the prose from a document that has not been validated."""
    check(document)
    return strip_prose(document)


def _required_texts(kind: NodeKind, node: Node) -> list[Node]:
    match kind:
        case "document":
            return [node / "info" / "title", node / "info" / "version"]
        case "operation":
            return (node / "tags").elements()
        case "parameter" if "$ref" not in node:
            return [node / "name", node / "in"]
        case "tag":
            return [node / "name"]
    return []


def _expect(node: Node, expected: type) -> None:
    if not isinstance(node.value, expected):
        raise node.error(f"this must be {_TYPE_NAMES[expected]}; correct it")
