"""Turns the properties of an object's schema into the fields of a model."""

from collections.abc import Callable, Sequence
from collections.abc import Set as AbstractSet
from itertools import pairwise
from typing import Any

from uhpkit_gen import ir
from uhpkit_gen.ir.conjuncts import Conjunct, Subschema, having
from uhpkit_gen.ir.defaults import field_default
from uhpkit_gen.ir.identifiers import pascal_case
from uhpkit_gen.openapi import one_way
from uhpkit_gen.openapi.documents import Document, Node


def first_description(schemas: Sequence[Subschema]) -> str:
    """The first description that any of the schemas has."""
    return next(filter(None, (each.node.get("description") for each in schemas)), "")


def take_fields(
    parts: list[Conjunct],
    lower: Callable[[Sequence[Subschema]], tuple[ir.Shape, ir.Residual]],
) -> tuple[ir.FieldDef, ...]:
    """Make a field of each property, and leave in its place only its residual."""
    schemas_by_key: dict[str, list[Subschema]] = {}
    first_owners: dict[str, Conjunct] = {}
    for part in having("properties", parts):
        for key, node in (part.node / "properties").members():
            schema = Subschema(node, part.name + pascal_case(key))
            schemas_by_key.setdefault(key, []).append(schema)
            first_owners.setdefault(key, part)
        part.remaining["properties"] = dict.fromkeys(part.node.get("properties"), True)
    required = {key for part in parts for key in part.remaining.get("required", ())}

    fields = []
    for key, schemas in schemas_by_key.items():
        shape, residual = lower(schemas)
        first_owners[key].remaining["properties"][key] = residual
        default = field_default(*(each.node for each in schemas))
        # One class serves both directions, so a one-way key is demanded by the codec.
        is_required = key in required and not any(
            one_way.flags(s.node) for s in schemas
        )
        doc = first_description(schemas)
        fields.append(ir.FieldDef(key, shape, is_required, default, doc))
    return tuple(fields)


def one_way_constants(
    fields: Sequence[ir.FieldDef], parts: list[Conjunct]
) -> dict[str, object]:
    """The constants that only one direction requires. Users need not give these either."""
    required = {key for part in parts for key in part.node.get("required", ())}
    return {
        field.key: field.shape["enum"][0]
        for field in fields
        if field.key in required
        and not field.required
        and len(field.shape.get("enum", ())) == 1
    }


def take_closed(parts: list[Conjunct], keys: AbstractSet[str]) -> bool:
    """Remove what a model with these fields states, and say whether it is closed."""
    closing = [_closes(part.remaining, keys) for part in parts]
    for part, closes in zip(parts, closing, strict=True):
        remaining = part.remaining
        properties = remaining.pop("properties", {})
        if closes or remaining.get("additionalProperties") in (True, {}):
            del remaining["additionalProperties"]
        # `additionalProperties` needs every property's name, to tell the others.
        if "additionalProperties" not in remaining:
            properties = {k: each for k, each in properties.items() if each is not True}
        if properties:
            remaining["properties"] = properties
        without_field = [k for k in remaining.pop("required", ()) if k not in keys]
        if without_field:
            remaining["required"] = without_field
    return any(closing)


def _closes(schema: dict[str, Any], keys: AbstractSet[str]) -> bool:
    return (
        schema.get("additionalProperties") is False
        and "patternProperties" not in schema
        and schema.get("properties", {}).keys() == keys
    )


def added_in(schema: Node, older: Sequence[Document]) -> dict[str, str]:
    """The version that brought each optional property that the schema once lacked.

    One that an overlay added is not the protocol's, and holds under every version.
    """
    optional = [
        key
        for key, each in (schema / "properties").members()
        if key not in schema.get("required", ())
        and each.path not in schema.document.overlay_sources
    ]
    since: dict[str, str] = {}
    for document, following in pairwise([*older, schema.document]):
        earlier = document.at(schema.path)
        if "properties" in earlier:
            lacking = [key for key in optional if key not in earlier / "properties"]
            since |= dict.fromkeys(lacking, following.data["info"]["version"])
    return since
