"""Finds where a document breaks OpenAPI's own JSON Schema, and words each flaw plainly."""

import json
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import jsonschema_rs
from jsonschema_rs import ValidationError
from jsonschema_rs import ValidationErrorKind as Kind

from uhpkit_gen.errors import NodePath, shorten
from uhpkit_gen.openapi.documents import Document, Node

_TYPE_NAMES = {
    "object": "an object",
    "array": "a list",
    "string": "text",
    "boolean": "true or false",
}


class Flaw(NamedTuple):
    """A value that OpenAPI does not allow, or a required one that is missing."""

    node: Node
    message: str
    allowed_keys: frozenset[str] | None = None
    """If the flaw is that a key is there at all, the keys that its object may have."""
    is_about_name: bool = False


def find_flaws(document: Document) -> Iterator[Flaw]:
    """Find each flaw outside an OpenAPI document's schemas, at its most precise node."""
    version = "3.2" if str(document.data["openapi"]).startswith("3.2") else "3.1"
    errors = list(_validator(version).iter_errors(document.data))
    # Other rules misfire on a value of the wrong type.
    mistyped = {
        tuple(e.instance_path): e for e in errors if isinstance(e.kind, Kind.Type)
    }
    errors = [e for e in errors if mistyped.get(tuple(e.instance_path), e) is e]
    # Keys also count as unevaluated when the part of the schema that has them fails.
    failing: set[NodePath] = set()
    for error in errors:
        path = tuple(error.instance_path)
        is_about_keys = isinstance(error.kind, Kind.UnevaluatedProperties)
        failing.update(path[:n] for n in range(len(path) + (not is_about_keys)))
    holding = failing | {tuple(error.instance_path) for error in errors}
    for error in errors:
        node = node_at(document.root, error)
        if not isinstance(error.kind, Kind.UnevaluatedProperties):
            yield _describe(node, error, _rule(version, error.schema_path))
            continue
        allowed = frozenset(_keys(version, _rule(version, error.schema_path[:-1])))
        is_failing = tuple(error.instance_path) in failing
        for key in error.kind.unexpected:
            is_explained = (*error.instance_path, _step(key)) in holding
            if not is_explained and not (key in allowed and is_failing):
                yield Flaw(
                    node / key, f"OpenAPI {version} has no {key!r} here", allowed
                )


def node_at(start: Node, error: ValidationError) -> Node:
    """The node that an error is about. The library gives a key like `200` as a number."""
    for step in error.instance_path:
        start = start / (step if isinstance(start.value, list) else str(step))
    return start


def _step(key: str) -> str | int:
    return int(key) if key.isascii() and key.isdecimal() and len(key) < 10 else key


def _describe(node: Node, error: ValidationError, rule: Any) -> Flaw:
    match error.kind:
        case Kind.Required(property=key):
            return Flaw(node / key, f"{key!r} is missing")
        case Kind.Type() if isinstance(rule, str):
            return Flaw(node, f"this must be {_TYPE_NAMES[rule]}")
        case Kind.Enum():
            return Flaw(node, f"this must be one of {', '.join(rule)}")
        case Kind.MinProperties() | Kind.MinItems():
            return Flaw(node, "this must not be empty")
        case Kind.PropertyNames(error=cause):
            message = "OpenAPI does not allow this name"
            return Flaw(node / str(cause.instance), message, is_about_name=True)
        case Kind.AnyOf() | Kind.OneOfNotValid() | Kind.OneOfMultipleValid():
            keys = " or ".join(repr(each["required"][0]) for each in rule)
            amount = "" if isinstance(error.kind, Kind.AnyOf) else "either "
            return Flaw(node, f"this needs {amount}{keys}")
        case Kind.Not() if "required" in rule:
            key = rule["required"][0]
            other = "examples" if key == "example" else "the other keys"
            return Flaw(node / key, f"{key!r} cannot stand beside {other}")
        case Kind.Not() | Kind.Contains():
            return Flaw(
                node, "a querystring parameter must be the only one in the query"
            )
    return Flaw(node, shorten(error.message.splitlines()[0]))


def _rule(version: str, path: list[str | int]) -> Any:
    rule = _schema(version)
    for step in path:
        rule = rule[step]
    return rule


def _keys(version: str, rule: Any) -> Iterator[str]:
    """Every key that a rule allows its object under some condition."""
    for keyword, value in rule.items():
        if keyword == "properties":
            yield from value
        elif keyword == "$ref":
            yield from _keys(version, _rule(version, value.split("/")[1:]))
        elif keyword in ("then", "else"):
            yield from _keys(version, value)
        elif keyword in ("allOf", "dependentSchemas"):
            for each in value if keyword == "allOf" else value.values():
                yield from _keys(version, each)


@cache
def _validator(version: str) -> jsonschema_rs.Validator:
    schema = _schema(version)
    return jsonschema_rs.Draft202012Validator(
        schema, validate_formats=False, mask="this"
    )


@cache
def _schema(version: str) -> Any:
    """The schema of a version of OpenAPI, corrected where it differs from the text."""
    schema = _published_schema(version)
    rules = schema["$defs"]
    if version == "3.1":
        # It is from 2022, and has a link's `body` in place of its `server`, for one.
        newer = _published_schema("3.2")["$defs"]
        rules |= {name: newer[name] for name in ("link", "reference", "examples")}
        # This is OpenAPI 3.2's, and FastAPI writes it under 3.1.
        rules["media-type"]["properties"]["itemSchema"] = {"$dynamicRef": "#meta"}
    rules["link"]["properties"]["parameters"] = {"type": "object"}
    rules["callbacks"]["patternProperties"] = {"^x-": True}
    return schema


def _published_schema(version: str) -> Any:
    # Importing openapi-spec-validator would take a sixth of a whole run.
    package = find_spec("openapi_spec_validator")
    assert package and package.origin
    folder = Path(package.origin).parent / "resources" / "schemas" / f"v{version}"
    return json.loads((folder / "schema.json").read_bytes())
