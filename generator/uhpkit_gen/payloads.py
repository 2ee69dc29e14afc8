"""Validates values against a document's schemas, with jsonschema."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from jsonschema import Draft202012Validator, ValidationError, validators
from referencing.jsonschema import DRAFT202012, EMPTY_REGISTRY

from uhpkit_gen import patterns
from uhpkit_gen.documents import Document, Node, pointer
from uhpkit_gen.problems import Problem, brief


def _pattern(_: Any, pattern: str, value: object, __: Any) -> Iterator[ValidationError]:
    if isinstance(value, str) and not re.search(patterns.to_python(pattern), value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


_Validator = validators.extend(Draft202012Validator, {"pattern": _pattern})  # type: ignore[no-untyped-call]


def _errors(schema: Node, value: object) -> Iterator[ValidationError]:
    # Without `$schema`, the library keeps our `pattern` when it follows a reference.
    data = {k: v for k, v in schema.document.data.items() if k != "$schema"}
    base = data.get("$id", "urn:document")
    # A registry of our own has no way to fetch anything.
    registry = EMPTY_REGISTRY.with_resource(base, DRAFT202012.create_resource(data))
    reference = {"$ref": base + quote(pointer(schema.path), safe="#/")}
    yield from _Validator(reference, registry=registry).iter_errors(value)


def is_valid(schema: Node, value: object) -> bool:
    return next(_errors(schema, value), None) is None


def problems(schema: Node, payload: Document) -> list[Problem]:
    return [
        payload.problem(path, f"{pointer(path)}: {brief(cause.message)}")
        for error in _errors(schema, payload.data)
        for cause in _causes(error)
        for path in [tuple(cause.absolute_path)]
    ]


def _causes(error: ValidationError) -> Iterator[ValidationError]:
    """Within a union, the faults of the one branch that the value is meant for."""
    branches: dict[object, list[ValidationError]] = {}
    for each in error.context or ():
        branches.setdefault(each.schema_path[0], []).append(each)
    meant = [faults for faults in branches.values() if not any(map(_rules_out, faults))]
    if len(meant) == 1:
        for fault in meant[0]:
            yield from _causes(fault)
    else:
        yield error


def _rules_out(fault: ValidationError) -> bool:
    if not fault.path:
        return fault.validator == "type"
    return list(fault.path) == ["type"] and fault.validator in ("const", "not")
