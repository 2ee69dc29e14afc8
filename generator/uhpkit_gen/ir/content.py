"""Describes the bodies of requests and replies by their media types."""

from dataclasses import replace

from uhpkit_gen import ir
from uhpkit_gen.ir.lowering import TypeLowering
from uhpkit_gen.openapi import analysis, keywords
from uhpkit_gen.openapi.documents import Node


def media_types(owner: Node) -> dict[str, Node]:
    """The `content` of a request body or a response, by media type without parameters."""
    members = (owner / "content").members()
    return {key.partition(";")[0].strip().lower(): media for key, media in members}


def describe_content(
    content: dict[str, Node], type_name: str, lowering: TypeLowering
) -> ir.ContentDef:
    """Describe a body as JSON, raw bytes or either. An inline schema gets `type_name`."""
    json_schemas: dict[str, Node] = {}
    binary_types = []
    for media_type, media in content.items():
        schema = media / "schema"
        if media_type == "application/json" or media_type.endswith("+json"):
            anything = replace(schema, value=True)
            json_schemas[media_type] = schema if "schema" in media else anything
        elif is_raw(schema):
            check_unconstrained(schema)
            binary_types.append(media_type)
        elif media_type == "*/*":
            json_schemas["application/json"] = schema
        else:
            raise media.unsupported(f"a structured {media_type} body")
    binary = "*/*" if len(binary_types) > 1 else next(iter(binary_types), None)
    if not json_schemas:
        return ir.ContentDef(binary=binary)
    media_type, schema = next(iter(json_schemas.items()))
    for other in json_schemas.values():
        if other.value != schema.value:
            raise other.unsupported("a second JSON schema for one body")
    return ir.ContentDef(lowering.declare_type(schema, type_name), media_type, binary)


def is_file(schema: Node) -> bool:
    """Whether a schema stands for the bytes of a file."""
    schema = schema.resolved()
    if "contentEncoding" in schema:
        return False
    is_marked = schema.get("format") == "binary" or "contentMediaType" in schema
    return is_marked or not any(key in schema for key in keywords.ASSERTIONS)


def is_raw(schema: Node) -> bool:
    """Whether a body with this schema is passed on as bytes, and not parsed."""
    return is_file(schema) or analysis.possible_types(schema) == {"string"}


def check_unconstrained(schema: Node, allowed: str | None = None) -> None:
    """Refuse constraints on raw bytes, which generated code could not check."""
    constraints = keywords.ASSERTIONS - {"type", "$ref", "allOf", allowed}
    for part in analysis.all_of(schema):
        for keyword, node in part.members():
            if keyword in constraints:
                raise node.unsupported(f"{keyword!r} on raw bytes")
