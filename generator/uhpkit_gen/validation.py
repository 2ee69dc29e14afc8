"""Checks that a document is sound, and uses nothing that we would have to loosen."""

from collections.abc import Iterator
from typing import Any

import jsonschema_rs
from openapi_spec_validator import OpenAPIV31SpecValidator
from openapi_spec_validator.validation.keywords import KeywordValidator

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
    "open": _FLAG,
    "unknown": _FLAG,
    "joined-text": {
        "type": "object",
        "additionalProperties": {"type": "array", "items": _TEXT, "minItems": 1},
    },
    "slashes": _FLAG,
    "class": _TEXT,
    "capability": _TEXT,
    "optional": _FLAG,
    "refusal": _TEXT,
    "discovery": _FLAG,
    "stream-flag": _TEXT,
    "event-id": _TEXT,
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
    for stage in (_openapi_shape, _nodes, _loops, _openapi_meaning):
        if found := list(stage(document)):
            yield from found
            return


def _openapi_shape(document: Document) -> Iterator[SpecError]:
    if document.is_openapi:
        for fault in _Validator.schema_validator.iter_errors(document.data):
            message = brief(fault.message.splitlines()[0])
            yield document.error(tuple(fault.path), f"{message}; correct it")


def _nodes(document: Document) -> Iterator[SpecError]:
    seen: set[Steps] = set()
    pending = list(structure.walk(document))
    checked: set[Steps] = set()
    known = {node.path: kind for kind, node in pending}
    for kind, node in pending:
        if node.path in seen:
            continue
        seen.add(node.path)
        try:
            _check_extensions(node)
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


class _Skip(KeywordValidator):
    def __call__(self, *arguments: Any, **options: Any) -> Iterator[Any]:
        return iter(())


class _Validator(OpenAPIV31SpecValidator):
    # We check these ourselves: the library's findings there have no position, and it
    # reads patterns as Python's.
    keyword_validators = {  # noqa: RUF012
        **OpenAPIV31SpecValidator.keyword_validators,
        **dict.fromkeys(("schemas", "schema", "paths"), _Skip),
    }
    resolver_handlers = {}  # noqa: RUF012  # Nothing is ever fetched.


def _openapi_meaning(document: Document) -> Iterator[SpecError]:
    if not document.is_openapi:
        return
    try:
        _check_dialect(document.root / "jsonSchemaDialect")
    except SpecError as error:
        yield error
    for fault in _Validator(document.data).iter_errors():
        yield document.error(tuple(fault.path), f"{brief(fault.message)}; correct it")
    ids: dict[str, str] = {}
    routes: dict[str, str] = {}
    for method, path, item, operation in structure.operations(document):
        if (name := operation.get("operationId")) in ids:
            yield (operation / "operationId").error(
                f"operationId {name!r} is also that of {ids[name]}; rename one"
            )
        elif name:
            ids[name] = f"{method} {path}"
        route = structure.PLACEHOLDER.sub("{}", path)
        if routes.setdefault(route, path) != path:
            yield item.error(
                f"this is the same route as {routes[route]}; merge the two"
            )
        yield from _parameter_errors(path, item, operation)


def _parameter_errors(path: str, item: Node, operation: Node) -> Iterator[SpecError]:
    for owner in (item, operation):
        keys = [structure.parameter_key(p) for p in (owner / "parameters").elements()]
        if len(set(keys)) < len(keys):
            yield (owner / "parameters").error(
                "a parameter is listed twice; remove one"
            )
    declared = [
        name for where, name in structure.parameters(item, operation) if where == "path"
    ]
    written = structure.PLACEHOLDER.findall(path)
    if sorted(declared) != sorted(written):
        yield operation.error(
            f"the path has the placeholders {written} but the path parameters are "
            f"{declared}; make them agree"
        )
