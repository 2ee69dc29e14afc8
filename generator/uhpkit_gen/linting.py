"""Finds the faults of an artifact as published, and where its twin disagrees."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from uhpkit_gen import facts, structure, validation
from uhpkit_gen.documents import Document, Steps, pointer
from uhpkit_gen.problems import Problem, brief

_OPENAPI_ENDINGS = (".openapi.yaml", ".openapi.yml", ".openapi.json")
_SCHEMA_ENDING = ".schema.json"


def find_twin(file: Path) -> Path | None:
    """`NAME.schema.json` for `NAME.openapi.yaml`, and the other way round."""
    candidates = [
        file.with_name(file.name.removesuffix(ending) + other)
        for openapi in _OPENAPI_ENDINGS
        for ending, other in ((openapi, _SCHEMA_ENDING), (_SCHEMA_ENDING, openapi))
        if file.name.endswith(ending)
    ]
    return next(filter(Path.is_file, candidates), None)


def errors(document: Document) -> list[Problem]:
    """What makes a document invalid. Lesser faults are added to its warnings."""
    for kind, node in structure.walk(document):
        for key in structure.junk_keys(node) if kind == "schema" else ():
            (node / key).warn(f"{key!r} is no keyword; quote the text before it")
    return [error.problem for error in validation.errors(document)]


def disagreements(first: Document, second: Document) -> list[Problem]:
    """Where two documents' named schemas differ in what they allow."""
    ours, theirs = _schemas(first), _schemas(second)
    places = structure.named_schemas(first)
    found = []
    for (name, *steps), difference in _differences(ours, theirs, ()):
        start = places[str(name)].path if name in places else ()
        where = pointer((name, *steps)).removeprefix("#/")
        message = f"{where} {difference} {second.name}"
        found.append(first.problem((*start, *steps), message))
    return found


def _schemas(document: Document) -> dict[str, Any]:
    reduced = Document(document.name, facts.wire_facts(document), document.find_line)
    for kind, node in structure.walk(reduced):
        if kind == "schema" and isinstance(node.get("$ref"), str):
            node.value["$ref"] = node.get("$ref").replace("components/schemas", "$defs")
    named = structure.named_schemas(reduced)
    return {name: node.value for name, node in named.items()}


def _differences(ours: Any, theirs: Any, path: Steps) -> Iterator[tuple[Steps, str]]:
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for key in ours | theirs:
            if key not in theirs:
                yield (*path, key), "is missing from"
            elif key not in ours:
                yield (*path, key), "is only in"
            else:
                yield from _differences(ours[key], theirs[key], (*path, key))
    elif (
        isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs)
    ):
        if path[-1] in ("required", "enum", "type"):
            ours, theirs = sorted(ours, key=repr), sorted(theirs, key=repr)
        for index, (mine, other) in enumerate(zip(ours, theirs, strict=True)):
            yield from _differences(mine, other, (*path, index))
    elif ours != theirs or isinstance(ours, bool) != isinstance(theirs, bool):
        yield path, f"is {brief(repr(ours), 80)} here, but {brief(repr(theirs), 80)} in"
