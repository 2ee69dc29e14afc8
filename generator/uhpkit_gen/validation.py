"""Checks that a document is sound, and uses nothing that we would have to loosen."""

from collections.abc import Iterator
from typing import Any

import jsonschema_rs

from uhpkit_gen import patterns, structure
from uhpkit_gen.documents import Document, Node, Steps
from uhpkit_gen.problems import SpecError, brief

MAX_COMPOSITION_DEPTH = 32

_DIALECTS = (
    "https://json-schema.org/draft/2020-12/schema",
    "https://spec.openapis.org/oas/3.1/dialect/base",
)
_TEXT = {"type": "string"}
_FLAG = {"type": "boolean"}
_EXTENSIONS: dict[str, Any] = {
    "name": _TEXT,
    "alias": _FLAG,
    "refines": _TEXT,
    "open": _FLAG,
    "unknown": _FLAG,
    "joined-text": {
        "type": "object",
        "additionalProperties": {"type": "array", "items": _TEXT, "minItems": 1},
    },
    "side": {"enum": ["request", "reply"]},
    "slashes": _FLAG,
    "class": _TEXT,
    "capability": _TEXT,
    "optional": _FLAG,
    "refusal": _TEXT,
    "discovery": _FLAG,
    "stream-flag": _TEXT,
    "event-id": _TEXT,
    "null-is-absent": _FLAG,
    "default-version": _TEXT,
    "errors": {"type": "object", "additionalProperties": {"type": "object"}},
    "classes": {
        "type": "object",
        "additionalProperties": {"type": "array", "items": _TEXT},
    },
}
_REPLACEMENTS = {
    "$dynamicRef": "$ref",
    "$recursiveRef": "$ref",
    "additionalItems": "prefixItems and items",
    "dependencies": "dependentRequired or dependentSchemas",
}


def check_format(document: Document) -> None:
    """Refuse anything but OpenAPI 3.1 and JSON Schema, before overlays touch it."""
    root = document.root
    if "swagger" in root:
        raise (root / "swagger").error("this is Swagger 2; convert it to OpenAPI 3.1")
    if "openapi" in root:
        version = root.get("openapi")
        if not (isinstance(version, str) and version.startswith("3.1.")):
            raise (root / "openapi").error(
                f"this is OpenAPI {version}; convert it to OpenAPI 3.1.0"
            )
    elif not any(key in root for key in ("$schema", "$defs", *structure.ASSERTIONS)):
        raise root.error(
            "is neither OpenAPI 3.1 nor JSON Schema; it needs 'openapi' or '$schema'"
        )


def validate(document: Document) -> None:
    for error in errors(document):
        raise error


def errors(document: Document) -> Iterator[SpecError]:
    """Every fault of the first stage that has any; later stages rely on earlier."""
    # Its library takes longer to load than a comparison takes to run.
    from uhpkit_gen.openapi_rules import meaning_errors, shape_errors

    for stage in (shape_errors, _nodes, _loops, meaning_errors):
        if found := list(stage(document)):
            yield from found
            return


def validate_schemas(document: Document) -> None:
    """Enough for its schemas to be walked."""
    for error in _nodes(document, only="schema"):
        raise error
    for error in _loops(document):
        raise error


def _nodes(document: Document, only: str | None = None) -> Iterator[SpecError]:
    seen: set[Steps] = set()
    pending = list(structure.walk(document))
    checked: set[Steps] = set()
    known = {node.path: kind for kind, node in pending}
    for kind, node in pending:
        if node.path in seen or only not in (None, kind):
            continue
        seen.add(node.path)
        try:
            _check_extensions(node)
            if kind == "document":
                _check_dialect(node / "jsonSchemaDialect")
            if kind == "schema":
                if node.path not in checked:
                    checked.update(
                        each.path for _, each in structure.descend(kind, node)
                    )
                    _check_metaschema(node)
                _check_keywords(node)
            if "$ref" in node:
                target = node.target() if kind == "schema" else node.followed()
                if target.path not in known:
                    pending += structure.descend(kind, target)
                    if kind != "schema":
                        raise node.error(
                            "$ref must lead into 'components'; move its target"
                        )
                elif known[target.path] != kind:
                    raise node.error(f"$ref must lead to a {kind}; correct it")
        except SpecError as error:
            yield error


def _check_extensions(node: Node) -> None:
    for key, child in node.members():
        if key.startswith("x-uhp-"):
            if not (form := _EXTENSIONS.get(key.removeprefix("x-uhp-"))):
                raise child.error(
                    f"{key} is not an extension of ours; correct its name"
                )
            if not jsonschema_rs.is_valid(form, child.value):
                raise child.error(f"{key} must match {form}; correct it")


def _check_dialect(node: Node) -> None:
    if node.value is not None and str(node.value).rstrip("#") not in _DIALECTS:
        raise node.error("only JSON Schema 2020-12 is read; convert the schema to it")


def _check_metaschema(schema: Node) -> None:
    if not isinstance(schema.value, dict | bool):
        raise schema.error("a schema must be an object or a boolean; correct it")
    _check_dialect(schema / "$schema")
    if isinstance(schema.value, dict):
        try:
            jsonschema_rs.meta.validate(schema.value | {"$schema": _DIALECTS[0]})
        except jsonschema_rs.ValidationError as error:
            raise schema.document.error(
                schema.path + tuple(error.instance_path),
                f"is not valid JSON Schema 2020-12: {brief(error.message)}; correct it",
            ) from None


def _check_keywords(schema: Node) -> None:
    _check_dialect(schema / "$schema")
    for keyword, replacement in _REPLACEMENTS.items():
        if keyword in schema:
            raise (schema / keyword).error(
                f"{keyword} is not supported; use {replacement}"
            )
    if "$id" in schema and schema.path:
        raise (schema / "$id").error("an inner $id is not supported; remove it")
    if schema.get("nullable") is True:
        (schema / "nullable").warn("'nullable' has no effect; add 'null' to 'type'")
    written = [*(schema / "patternProperties").members()]
    if isinstance(schema.get("pattern"), str):
        written.append((schema.get("pattern"), schema / "pattern"))
    for pattern, node in written:
        try:
            patterns.to_python(pattern)
        except ValueError as error:
            raise node.error(f"this pattern cannot be used: {error}") from None


def _applied_in_place(schema: Node) -> Iterator[Node]:
    if "$ref" in schema:
        yield schema.target()
    for keyword in ("allOf", "anyOf", "oneOf"):
        yield from (schema / keyword).elements()
    yield from (schema / key for key in ("not", "if", "then", "else") if key in schema)
    yield from (child for _, child in (schema / "dependentSchemas").members())


def _loops(document: Document) -> Iterator[SpecError]:
    heights: dict[Steps, int] = {}

    def height(schema: Node, above: tuple[Steps, ...]) -> int:
        if schema.path in above:
            raise schema.error(
                "this schema is defined by itself; refer to it only from properties or items"
            )
        if schema.path not in heights and len(above) <= MAX_COMPOSITION_DEPTH:
            below = (
                height(s, (*above, schema.path)) for s in _applied_in_place(schema)
            )
            heights[schema.path] = max(below, default=-1) + 1
        if len(above) + heights.get(schema.path, 0) > MAX_COMPOSITION_DEPTH:
            raise schema.error(
                "$ref, allOf and unions chain past the limit of "
                f"{MAX_COMPOSITION_DEPTH}; shorten the chain"
            )
        return heights[schema.path]

    try:
        for kind, node in structure.walk(document):
            if kind == "schema":
                height(node, ())
    except SpecError as error:
        yield error
