"""Restates OpenAPI's own keywords in plain JSON Schema, for a validator that lacks them.

Each function changes a document in place, so it is given a copy.
"""

from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from uhpkit_gen.openapi import keywords, one_way, structure
from uhpkit_gen.openapi.discriminators import Discriminators, Subtypes
from uhpkit_gen.openapi.documents import Document, Node, NodePath, pointer


def restate_discriminators(start: Node) -> None:
    """Make tags choose schemas, in a document and in a reference to one of its schemas."""
    discriminators = Discriminators(start.document)
    additions: list[tuple[Node, object]] = []
    for schema in [start, *structure.schemas(start.document)]:
        for keyword in keywords.UNIONS:
            members = (schema / keyword).elements()
            tags = discriminators.member_tags(schema, members) if members else None
            if tags:
                additions += [
                    (member, _limit_tag(tags.key, values))
                    for member, values in zip(members, tags.values, strict=True)
                    if values is not None and isinstance(member.value, dict)
                ]
        if "$ref" in schema and not discriminators.is_extension(schema):
            subtypes = discriminators.subtypes_of(schema.target())
            if subtypes:
                additions.append((schema, _choose_subtype(subtypes)))
    # Adding to `allOf` moves nothing that a reference may lead to.
    for schema, addition in additions:
        schema.value["allOf"] = [*schema.get("allOf", ()), addition]


def excuse_one_way_keys(document: Document) -> None:
    """Let objects lack their `readOnly` and `writeOnly` keys, as models do."""
    unsent: dict[NodePath, set[str]] = {}
    for schema in structure.schemas(document):
        marked = one_way.keys(schema)
        own = unsent[schema.path] = {*marked.read_only, *marked.write_only}
        if schema.path[-2:-1] in (("allOf",), ("anyOf",), ("oneOf",)):
            own |= unsent.get(schema.path[:-2], set())
        if own and "required" in schema:
            schema.value["required"] = [
                k for k in schema.get("required") if k not in own
            ]


def reference_to(schema: Node) -> dict[str, Any]:
    """A schema that refers to another of the same document."""
    return {"$ref": quote(pointer(schema.path), safe="#/$")}


def _limit_tag(key: str, values: Sequence[str]) -> object:
    limit = {"if": {"type": "string"}, "then": {"enum": list(values)}}
    return {"properties": {key: limit}}


def _choose_subtype(subtypes: Subtypes) -> object:
    key = subtypes.key
    cases = [
        {
            "if": {"required": [key], "properties": {key: {"const": tag}}},
            "then": reference_to(child),
        }
        for tag, child in subtypes.by_tag.items()
    ]
    return {"allOf": [{"type": "object"}, *cases]}
