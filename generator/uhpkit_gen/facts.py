"""Reduces an artifact to what holds on the wire, leaving its prose behind."""

import copy
from typing import Any

from uhpkit_gen import structure
from uhpkit_gen.documents import Document


def _is_identifiers(value: object) -> bool:
    if isinstance(value, list):
        return all(map(_is_identifiers, value))
    return isinstance(value, str) and " " not in value


def wire_facts(document: Document) -> Any:
    reduced = Document(document.name, copy.deepcopy(document.data), document.find_line)
    for kind, node in list(structure.walk(reduced)):
        junk = structure.junk_keys(node)
        for key, child in list(node.members()):
            is_prose = key in structure.PROSE or key.startswith("x-")
            names_things = kind == "schema" and key == "examples"
            if key in junk or (
                is_prose and not (names_things and _is_identifiers(child.value))
            ):
                del node.value[key]
        if kind == "response" and "$ref" not in node:
            node.value["description"] = ""  # OpenAPI requires one.
    if reduced.is_openapi:
        info = reduced.data["info"]
        reduced.data["info"] = {key: info[key] for key in ("title", "version")}
        reduced.data.pop("servers", None)
    return reduced.data
