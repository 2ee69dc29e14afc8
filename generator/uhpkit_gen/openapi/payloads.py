"""Validates values against a document's schemas, with jsonschema."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from jsonschema import Draft202012Validator, ValidationError, validators
from referencing.jsonschema import DRAFT202012, EMPTY_REGISTRY

from uhpkit_gen.errors import Problem, shorten
from uhpkit_gen.openapi import patterns, plain_schemas
from uhpkit_gen.openapi.documents import Document, Node, pointer

_START = "x-payload-schema"


def is_valid(schema: Node, value: object) -> bool:
    """Whether a schema accepts a value."""
    return next(_errors(schema, value), None) is None


def find_problems(schema: Node, payload: Document) -> Iterator[Problem]:
    """Find every way in which a payload breaks a schema, each at its line.

    It reads `discriminator`, `readOnly` and `writeOnly` as a generated model does.
    """
    document = schema.document.copy()
    document.data[_START] = plain_schemas.reference_to(schema)
    start = document.root / _START
    plain_schemas.restate_discriminators(start)
    if is_valid(start, payload.data):
        return
    # Only now, as a key that is no longer required could make two members of a oneOf fit.
    plain_schemas.excuse_one_way_keys(document)
    for error in _errors(start, payload.data):
        for cause in _causes(error):
            node = payload.at(tuple(cause.absolute_path))
            yield node.problem(f"{pointer(node.path)}: {shorten(cause.message)}")


def _pattern(_: Any, pattern: str, value: object, __: Any) -> Iterator[ValidationError]:
    """The `pattern` keyword in ECMA-262's dialect. The library's uses Python's."""
    if isinstance(value, str) and not re.search(patterns.to_python(pattern), value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


_Validator = validators.extend(Draft202012Validator, {"pattern": _pattern})  # type: ignore[no-untyped-call]


def _errors(schema: Node, value: object) -> Iterator[ValidationError]:
    # Without `$schema`, the library keeps our `pattern` when it follows a reference.
    data = {key: each for key, each in schema.document.data.items() if key != "$schema"}
    base = data.get("$id", "urn:document")
    # A registry of our own has no way to fetch anything.
    registry = EMPTY_REGISTRY.with_resource(base, DRAFT202012.create_resource(data))
    reference = {"$ref": base + quote(pointer(schema.path), safe="#/")}
    yield from _Validator(reference, registry=registry).iter_errors(value)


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
