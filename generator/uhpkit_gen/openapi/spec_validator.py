"""Checks the rules of OpenAPI itself, apart from its schemas, with openapi-spec-validator."""

import copy
from collections.abc import Iterator
from functools import cache

import jsonschema_rs
from openapi_spec_validator.schemas import schema_v31

from uhpkit_gen.errors import SpecError, shorten
from uhpkit_gen.openapi import structure
from uhpkit_gen.openapi.documents import Document


@cache
def _validator() -> jsonschema_rs.Validator:
    """A validator for OpenAPI's own JSON Schema, where its text is more generous."""
    schema = copy.deepcopy(dict(schema_v31))
    definitions = schema["$defs"]
    # This is OpenAPI 3.2's, and FastAPI writes it under 3.1.
    definitions["media-type"]["properties"]["itemSchema"] = {"$dynamicRef": "#meta"}
    del definitions["reference"]["unevaluatedProperties"]  # Siblings are ignored.
    return jsonschema_rs.Draft202012Validator(schema)


def syntax_errors(document: Document) -> Iterator[SpecError]:
    """The ways in which a document breaks OpenAPI's own JSON Schema."""
    if document.is_openapi:
        for error in _validator().iter_errors(document.data):
            message = shorten(error.message.splitlines()[0])
            yield document.at(tuple(error.instance_path)).error(
                f"{message}; correct it"
            )


def semantic_errors(document: Document) -> Iterator[SpecError]:
    """The ways in which a document breaks the rules that no schema can state."""
    if not document.is_openapi:
        return
    by_id: dict[str, structure.OperationNode] = {}
    by_pattern: dict[str, str] = {}
    for operation in structure.operations(document):
        name = operation.node.get("operationId")
        if name in by_id:
            message = f"operationId {name!r} is also that of {by_id[name]}; rename one"
            yield (operation.node / "operationId").error(message)
        elif name:
            by_id[name] = operation
        first_path = by_pattern.setdefault(operation.path_pattern, operation.path)
        if first_path != operation.path:
            message = f"this is the same route as {first_path}; merge the two"
            yield operation.path_item.error(message)
        yield from _parameter_errors(operation)


def _parameter_errors(operation: structure.OperationNode) -> Iterator[SpecError]:
    for listed in (operation.path_item / "parameters", operation.node / "parameters"):
        keys = [structure.parameter_key(each) for each in listed.elements()]
        if len(set(keys)) < len(keys):
            yield listed.error("a parameter is listed twice; remove one")
    declared = [key.name for key in operation.parameters() if key.location == "path"]
    if sorted(declared) != sorted(operation.placeholders):
        yield operation.node.error(
            f"the path has the placeholders {operation.placeholders} but the path "
            f"parameters are {declared}; make them agree"
        )
