"""Validates values against a document's schemas, with jsonschema."""

from collections.abc import Iterator

from jsonschema import ValidationError

from uhpkit_gen.errors import Problem, shorten
from uhpkit_gen.openapi import plain_schemas
from uhpkit_gen.openapi.documents import Document, Node, pointer
from uhpkit_gen.openapi.python_validator import Validator
from uhpkit_gen.openapi.standalone import StandaloneSchema

_START = "x-payload-schema"


def find_problems(schema: Node, payload: Document) -> Iterator[Problem]:
    """Find every way in which a payload breaks a schema, each at its line.

    It reads `discriminator`, `readOnly` and `writeOnly` as a generated model does.
    """
    document = schema.document.copy()
    document.data[_START] = plain_schemas.reference_to(schema)
    start = document.root / _START
    plain_schemas.restate_discriminators(start)
    if not any(_errors(start, payload.data)):
        return
    # Only now, as a key that is no longer required could make two members of a oneOf fit.
    plain_schemas.excuse_one_way_keys(document)
    for error in _errors(start, payload.data):
        for cause in _causes(error):
            node = payload.at(tuple(cause.absolute_path))
            yield node.problem(f"{pointer(node.path)}: {shorten(cause.message)}")


def _errors(schema: Node, value: object) -> Iterator[ValidationError]:
    yield from Validator(StandaloneSchema(schema).data).iter_errors(value)


def _causes(error: ValidationError) -> Iterator[ValidationError]:
    """The error itself or, in a union, those of the one branch that the value is for."""
    branches: dict[object, list[ValidationError]] = {}
    for each in error.context or ():
        branches.setdefault(each.schema_path[0], []).append(each)
    candidates = [each for each in branches.values() if not any(map(_rules_out, each))]
    if len(candidates) == 1:
        for cause in candidates[0]:
            yield from _causes(cause)
    else:
        yield error


def _rules_out(error: ValidationError) -> bool:
    """Whether an error shows that the value is for another branch of its union."""
    if not error.path:
        return error.validator == "type"
    if len(error.path) == 1 and list(error.schema_path)[-2:] == ["then", "enum"]:
        return True  # The limit that a discriminator puts on a member's tag.
    return list(error.path) == ["type"] and error.validator in ("const", "not")
