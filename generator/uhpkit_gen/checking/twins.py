"""Compares an OpenAPI file with its twin: the same schemas, published as JSON Schema."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from uhpkit_gen.errors import Problem, shorten
from uhpkit_gen.openapi import keywords, structure
from uhpkit_gen.openapi.documents import Document, NodePath, pointer
from uhpkit_gen.openapi.prose import strip_prose

_OPENAPI_ENDINGS = (".openapi.yaml", ".openapi.yml", ".openapi.json")
_SCHEMA_ENDING = ".schema.json"


def find_twin(file: Path) -> Path | None:
    """Find `NAME.schema.json` beside `NAME.openapi.yaml`, or the other way round."""
    for openapi in _OPENAPI_ENDINGS:
        for own, other in ((openapi, _SCHEMA_ENDING), (_SCHEMA_ENDING, openapi)):
            if file.name.endswith(own):
                twin = file.with_name(file.name.removesuffix(own) + other)
                if twin.is_file():
                    return twin
    return None


def find_disagreements(document: Document, twin: Document) -> list[Problem]:
    """Find where two documents' named schemas differ in what they allow."""
    schemas = structure.named_schemas(document)
    problems = []
    for path, difference in _differences(_comparable(document), _comparable(twin), ()):
        name, *steps = path
        start = schemas[str(name)].path if name in schemas else ()
        message = f"{pointer(path).removeprefix('#/')} {difference} {twin.name}"
        problems.append(document.at((*start, *steps)).problem(message))
    return problems


def _comparable(document: Document) -> dict[str, Any]:
    """The named schemas without prose, and with references as JSON Schema has them."""
    stripped = strip_prose(document)
    for node in structure.schemas(stripped):
        if isinstance(node.get("$ref"), str):
            node.value["$ref"] = node.get("$ref").replace("components/schemas", "$defs")
    named = structure.named_schemas(stripped)
    return {name: node.value for name, node in named.items()}


def _differences(
    ours: Any, theirs: Any, path: NodePath
) -> Iterator[tuple[NodePath, str]]:
    """Each path where two values differ, with words that the twin's name completes."""
    are_lists = isinstance(ours, list) and isinstance(theirs, list)
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for key in ours | theirs:
            if key not in theirs:
                yield (*path, key), "is missing from"
            elif key not in ours:
                yield (*path, key), "is only in"
            else:
                yield from _differences(ours[key], theirs[key], (*path, key))
    elif are_lists and len(ours) == len(theirs):
        if path[-1] in keywords.UNORDERED_LISTS:
            ours, theirs = sorted(ours, key=repr), sorted(theirs, key=repr)
        for index, item in enumerate(ours):
            yield from _differences(item, theirs[index], (*path, index))
    elif ours != theirs or isinstance(ours, bool) != isinstance(theirs, bool):
        here, there = shorten(repr(ours), 80), shorten(repr(theirs), 80)
        yield path, f"is {here} here, but {there} in"
