"""Removes a document's prose, which leaves only what holds on the wire."""

from uhpkit_gen.openapi import keywords, structure
from uhpkit_gen.openapi.documents import Document


def strip_prose(document: Document) -> Document:
    """Copy a document without its descriptions, examples, extensions and servers."""
    stripped = document.copy()
    for kind, node in list(structure.walk(stripped)):
        stray = structure.stray_keys(node)
        for key, child in list(node.members()):
            is_prose = key in keywords.PROSE or key.startswith("x-")
            if kind == "schema" and key == "examples" and _is_identifiers(child.value):
                continue  # UHP lists its error codes and types of events this way.
            if is_prose or key in stray:
                del node.value[key]
        if kind == "response" and "$ref" not in node:
            node.value["description"] = ""  # OpenAPI requires one.
    if stripped.is_openapi:
        info = stripped.data["info"]
        stripped.data["info"] = {key: info[key] for key in ("title", "version")}
        stripped.data.pop("servers", None)
    return stripped


def _is_identifiers(value: object) -> bool:
    if isinstance(value, list):
        return all(map(_is_identifiers, value))
    return isinstance(value, str) and " " not in value
