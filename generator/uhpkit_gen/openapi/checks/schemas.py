"""Checks a document's schemas against JSON Schema 2020-12, and for what we cannot read."""

from collections.abc import Iterator
from functools import cache

import jsonschema_rs

from uhpkit_gen.errors import NodePath, SpecError, shorten
from uhpkit_gen.openapi import drafts, keywords, patterns, structure
from uhpkit_gen.openapi.checks.repairs import Repairs
from uhpkit_gen.openapi.checks.syntax import node_at
from uhpkit_gen.openapi.documents import Node

_WITHOUT_EFFECT = keywords.PROSE.union(
    ("deprecated", "format", "$id", "$anchor", "$dynamicAnchor", "$recursiveAnchor"),
    ("$vocabulary",),
)
_INCLUSIVE_LIMITS = {"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"}
_UNCERTAIN = (
    "leads nowhere, or where it leads depends on the schema that uses it; use $ref"
)
# Keywords that bundling has restated wherever their draft gives them one meaning.
_UNREADABLE = {
    "$dynamicRef": _UNCERTAIN,
    "$recursiveRef": _UNCERTAIN,
    "dependencies": "is draft 7's; use dependentRequired or dependentSchemas",
}
_INVALID = "this is not valid JSON Schema 2020-12"
_ADVICE = {
    "type": "'type' must name JSON Schema types, such as string, integer or object",
    "items": "'items' is one schema; list several in prefixItems",
    "required": "an object's 'required' lists the names of its properties",
}


def check_dialect(node: Node) -> Iterator[SpecError]:
    """Check a `$schema` or `jsonSchemaDialect`, after bundling has restated older drafts."""
    if node.value is not None and drafts.identify(node.value) != drafts.DRAFT_2020_12:
        yield node.error(
            "only JSON Schema 2020-12, 2019-09 and draft 7 are read; convert the schema"
        )


def metaschema_errors(outermost: Node) -> list[SpecError]:
    """Check a schema and all those within it."""
    repairs = Repairs(outermost.document)
    while not _validator().is_valid(outermost.value):
        schemas = {n.path: n for _, n in structure.descend("schema", outermost)}
        errors: dict[NodePath, SpecError] = {}
        for error in _validator().iter_errors(outermost.value):
            node = node_at(outermost, error)
            ancestors = (node.path[:n] for n in range(len(node.path), -1, -1))
            schema = next(schemas[path] for path in ancestors if path in schemas)
            reason = shorten(error.message)
            if node.path == schema.path:
                errors[node.path] = _not_a_schema(node)
            elif not _excuse(schema, node, f"{_INVALID}: {reason}", repairs):
                keyword = str(node.path[len(schema.path)])
                advice = _ADVICE.get(keyword, f"{reason}; correct it")
                errors[node.path] = node.error(f"{_INVALID}: {advice}")
        if not repairs.apply():
            return list(errors.values())
    return []


def keyword_errors(schema: Node) -> Iterator[SpecError]:
    """Check one schema for what its metaschema allows, and we cannot read."""
    if not isinstance(schema.value, dict):
        return
    present = schema.value
    if "$schema" in present:
        yield from check_dialect(schema / "$schema")
    for keyword in sorted(_UNREADABLE.keys() & present.keys()):
        yield (schema / keyword).error(f"{keyword} {_UNREADABLE[keyword]}")
    if "$id" in present and schema.path:
        yield (schema / "$id").error("an overlay cannot add an $id; remove it")
    if present.get("nullable") is True:
        (schema / "nullable").warn("'nullable' has no effect; add 'null' to 'type'")
    if "additionalItems" in present and not isinstance(present.get("items"), list):
        message = "'additionalItems' has no effect; use prefixItems and items"
        (schema / "additionalItems").warn(message)
    if "discriminator" in present:
        _check_discriminator(schema / "discriminator")
    if "pattern" in present or "patternProperties" in present:
        yield from _pattern_errors(schema)


@cache
def _validator() -> jsonschema_rs.Validator:
    metaschema = {"$ref": drafts.DRAFT_2020_12}  # The library has its own copy.
    return jsonschema_rs.Draft202012Validator(
        metaschema, validate_formats=False, mask="the value"
    )


def _not_a_schema(node: Node) -> SpecError:
    if node.path[-1] == "items" and isinstance(node.value, list):
        return node.error(f"{_INVALID}: {_ADVICE['items']}")
    return node.error("a schema must be an object or a boolean; correct it")


def _excuse(schema: Node, flaw: Node, message: str, repairs: Repairs) -> bool:
    """Repair a flaw that has no effect, or only one meaning, or else return False."""
    keyword = str(flaw.path[len(schema.path)])
    member = schema / keyword
    value = member.value
    is_blank = keyword in ("properties", "required") and value in (None, False, [], {})
    if keyword in _WITHOUT_EFFECT or is_blank:
        repairs.remove(flaw, message, member)
    elif keyword in _INCLUSIVE_LIMITS and isinstance(value, bool):
        limit = schema.get(_INCLUSIVE_LIMITS[keyword])
        message = f"a boolean {keyword} is OpenAPI 3.0's"
        if value and type(limit) in (int, float):
            repairs.replace(member, f"{message}, so it is read as {limit}", limit)
        else:
            repairs.remove(member, message)
    elif keyword in ("type", "required") and isinstance(value, list):
        # YAML reads an unquoted null as no value.
        names = ["null" if each is None else each for each in value]
        if not all(isinstance(each, str) for each in names):
            return False
        meant = list(dict.fromkeys(names))
        if meant == value:
            return False
        message = f"{keyword!r} must list different strings, so it is read as {meant}"
        repairs.replace(member, message, meant)
    else:
        return False
    return True


def _check_discriminator(node: Node) -> None:
    """Remove one that cannot be read. It only helps to choose among valid branches."""
    mapping = node.get("mapping", {})
    is_readable = (
        isinstance(node.get("propertyName"), str)
        and isinstance(mapping, dict)
        and all(isinstance(each, str) for each in mapping.values())
    )
    if not is_readable:
        message = "a discriminator needs a propertyName, and text in any mapping"
        node.warn(f"{message}, so this one is ignored")
        del node.document.at(node.path[:-1]).value["discriminator"]


def _pattern_errors(schema: Node) -> Iterator[SpecError]:
    written = list((schema / "patternProperties").members())
    if isinstance(schema.get("pattern"), str):
        written.append((schema.get("pattern"), schema / "pattern"))
    for pattern, node in written:
        try:
            patterns.to_python(pattern)
        except ValueError as error:
            yield node.error(f"this pattern cannot be used: {error}")
