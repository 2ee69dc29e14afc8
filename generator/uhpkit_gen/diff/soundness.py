"""The little that a comparison needs of a document. Whole validation is slow to load."""

from collections.abc import Mapping

from uhpkit_gen import structure
from uhpkit_gen.documents import Document, Node

_WORDS = {dict: "an object", list: "a list", str: "text", bool: "true or false"}
_MEMBER = {"content": dict, "required": bool}
_TYPES: Mapping[str, Mapping[str, type]] = {
    "document": {"paths": dict, "webhooks": dict, "tags": list, "security": list},
    "components": dict.fromkeys(("schemas", "responses", "securitySchemes"), dict),
    "path": {"parameters": list},
    "operation": {
        "operationId": str,
        "responses": dict,
        **dict.fromkeys(("tags", "parameters", "security"), list),
    },
    "response": {"content": dict, "headers": dict},
    **dict.fromkeys(("parameter", "header", "body"), _MEMBER),
}


def check(document: Document) -> None:
    """Without this, a misplaced value would read as a removal."""
    for kind, node in structure.walk(document):
        if kind == "schema":
            continue
        _expect(node, dict)
        for key, expected in _TYPES.get(kind, {}).items():
            if key in node:
                _expect(node / key, expected)
        for each in _names(kind, node):
            _expect(each, str)


def _names(kind: str, node: Node) -> list[Node]:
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
        raise node.error(f"this must be {_WORDS[expected]}; correct it")
