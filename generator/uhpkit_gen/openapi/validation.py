"""Checks that a document is valid, and uses nothing that we would have to loosen."""

from collections.abc import Iterator
from importlib.resources.abc import Traversable
from typing import Any

import jsonschema_rs

from uhpkit_gen.errors import SpecError, shorten
from uhpkit_gen.openapi import keywords, loading, patterns, structure
from uhpkit_gen.openapi.documents import Document, Node, NodePath
from uhpkit_gen.openapi.structure import NodeKind

MAX_COMPOSITION_DEPTH = 32

_DRAFT_2020_12 = "https://json-schema.org/draft/2020-12/schema"
_DIALECTS = (_DRAFT_2020_12, "https://spec.openapis.org/oas/3.1/dialect/base")
_TEXT = {"type": "string"}
_FLAG = {"type": "boolean"}
_TEXTS = {"type": "array", "items": _TEXT}
# The schema of each of our extensions' values.
_EXTENSIONS: dict[str, Any] = {
    "name": _TEXT,
    "alias": _FLAG,
    "refines": _TEXT,
    "open": _FLAG,
    "unknown": _FLAG,
    "joined-text": {"type": "object", "additionalProperties": _TEXTS | {"minItems": 1}},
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
    "exported": _FLAG,
    "errors": {"type": "object", "additionalProperties": {"type": "object"}},
    "classes": {"type": "object", "additionalProperties": _TEXTS},
}
# Keywords that we do not read, and what to write in their place.
_REPLACEMENTS = {
    "$dynamicRef": "$ref",
    "$recursiveRef": "$ref",
    "additionalItems": "prefixItems and items",
    "dependencies": "dependentRequired or dependentSchemas",
}


def load_spec(file: Traversable) -> Document:
    """Load a file, and refuse it unless it says it is OpenAPI 3.1 or JSON Schema.

    Nothing else is checked yet, since overlays may mend it.
    """
    document = loading.load(file)
    root = document.root
    if "swagger" in root:
        raise (root / "swagger").error("this is Swagger 2; convert it to OpenAPI 3.1")
    if "openapi" in root:
        version = root.get("openapi")
        if not (isinstance(version, str) and version.startswith("3.1.")):
            message = f"this is OpenAPI {version}; convert it to OpenAPI 3.1.0"
            raise (root / "openapi").error(message)
    elif not any(key in root for key in ("$schema", "$defs", *keywords.ASSERTIONS)):
        raise root.error(
            "is neither OpenAPI 3.1 nor JSON Schema; it needs 'openapi' or '$schema'"
        )
    return document


def validate(document: Document) -> None:
    """Raise a document's first error, if it has any."""
    for error in find_errors(document):
        raise error


def find_errors(document: Document) -> list[SpecError]:
    """Find every error of the first check that has any. Later checks rely on earlier."""
    # Its library takes longer to load than `spec diff` takes to run.
    from uhpkit_gen.openapi.spec_validator import semantic_errors, syntax_errors

    for check in (syntax_errors, _node_errors, _composition_errors, semantic_errors):
        errors = list(check(document))
        if errors:
            return errors
    return []


def validate_schemas(document: Document) -> None:
    """Validate only the schemas, which is quick, and enough for them to be walked."""
    for error in _node_errors(document, only="schema"):
        raise error
    for error in _composition_errors(document):
        raise error


def _node_errors(
    document: Document, only: NodeKind | None = None
) -> Iterator[SpecError]:
    """The first error of each node, and of each schema that a reference leads to."""
    pending = list(structure.walk(document))
    kinds = {node.path: kind for kind, node in pending}
    seen: set[NodePath] = set()
    covered_by_metaschema: set[NodePath] = set()
    for kind, node in pending:
        if node.path in seen or only not in (None, kind):
            continue
        seen.add(node.path)
        try:
            _check_extensions(node)
            if kind == "document":
                _check_dialect(node / "jsonSchemaDialect")
            if kind == "schema":
                if node.path not in covered_by_metaschema:
                    within = structure.descend(kind, node)
                    covered_by_metaschema.update(each.path for _, each in within)
                    _check_metaschema(node)
                _check_keywords(node)
            if "$ref" not in node:
                continue
            target = node.target() if kind == "schema" else node.resolved()
            if target.path not in kinds:
                pending += structure.descend(kind, target)
                if kind != "schema":
                    message = "$ref must lead into 'components'; move its target"
                    raise node.error(message)
            elif kinds[target.path] != kind:
                raise node.error(f"$ref must lead to a {kind}; correct it")
        except SpecError as error:
            yield error


def _check_extensions(node: Node) -> None:
    for key, child in node.members():
        if not key.startswith("x-uhp-"):
            continue
        schema = _EXTENSIONS.get(key.removeprefix("x-uhp-"))
        if not schema:
            raise child.error(f"{key} is not an extension of ours; correct its name")
        if not jsonschema_rs.is_valid(schema, child.value):
            raise child.error(f"{key} must match {schema}; correct it")


def _check_dialect(node: Node) -> None:
    if node.value is not None and str(node.value).rstrip("#") not in _DIALECTS:
        raise node.error("only JSON Schema 2020-12 is read; convert the schema to it")


def _check_metaschema(schema: Node) -> None:
    if isinstance(schema.value, bool):
        return
    if not isinstance(schema.value, dict):
        raise schema.error("a schema must be an object or a boolean; correct it")
    _check_dialect(schema / "$schema")
    try:
        jsonschema_rs.meta.validate(schema.value | {"$schema": _DRAFT_2020_12})
    except jsonschema_rs.ValidationError as error:
        invalid = schema.document.at((*schema.path, *error.instance_path))
        message = f"is not valid JSON Schema 2020-12: {shorten(error.message)}"
        raise invalid.error(f"{message}; correct it") from None


def _check_keywords(schema: Node) -> None:
    _check_dialect(schema / "$schema")
    for keyword, other in _REPLACEMENTS.items():
        if keyword in schema:
            raise (schema / keyword).error(f"{keyword} is not supported; use {other}")
    if "$id" in schema and schema.path:
        raise (schema / "$id").error("an inner $id is not supported; remove it")
    if schema.get("nullable") is True:
        (schema / "nullable").warn("'nullable' has no effect; add 'null' to 'type'")
    written = list((schema / "patternProperties").members())
    if isinstance(schema.get("pattern"), str):
        written.append((schema.get("pattern"), schema / "pattern"))
    for pattern, node in written:
        try:
            patterns.to_python(pattern)
        except ValueError as error:
            raise node.error(f"this pattern cannot be used: {error}") from None


def _applied_in_place(schema: Node) -> Iterator[Node]:
    """The subschemas that apply to the same value as the schema does."""
    if "$ref" in schema:
        yield schema.target()
    for keyword in ("allOf", *keywords.UNIONS):
        yield from (schema / keyword).elements()
    yield from (schema / key for key in ("not", "if", "then", "else") if key in schema)
    yield from (child for _, child in (schema / "dependentSchemas").members())


def _composition_errors(document: Document) -> Iterator[SpecError]:
    """The first schema that is composed of itself, or of too long a chain of others."""
    heights: dict[NodePath, int] = {}

    def height(schema: Node, above: tuple[NodePath, ...]) -> int:
        if schema.path in above:
            raise schema.error(
                "this schema is defined by itself; refer to it only from properties or items"
            )
        if schema.path not in heights and len(above) <= MAX_COMPOSITION_DEPTH:
            chain = (*above, schema.path)
            below = (height(each, chain) for each in _applied_in_place(schema))
            heights[schema.path] = max(below, default=-1) + 1
        if len(above) + heights.get(schema.path, 0) > MAX_COMPOSITION_DEPTH:
            raise schema.error(
                "$ref, allOf and unions chain past the limit of "
                f"{MAX_COMPOSITION_DEPTH}; shorten the chain"
            )
        return heights[schema.path]

    try:
        for schema in structure.schemas(document):
            height(schema, ())
    except SpecError as error:
        yield error
