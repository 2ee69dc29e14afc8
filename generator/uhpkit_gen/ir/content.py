"""Reads the media types of bodies and parameters, and tells raw bytes from data."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from uhpkit_gen.openapi import analysis, keywords
from uhpkit_gen.openapi.documents import Node


def media_types(owner: Node) -> dict[str, Node]:
    """The `content` of a request body or a response, by media type without parameters."""
    members = (owner / "content").members()
    return {key.partition(";")[0].strip().lower(): media for key, media in members}


def is_file(schema: Node) -> bool:
    """Whether a schema stands for the bytes of a file."""
    schema = schema.resolved()
    if "contentEncoding" in schema:
        return False
    is_marked = schema.get("format") == "binary" or "contentMediaType" in schema
    return is_marked or not any(key in schema for key in keywords.ASSERTIONS)


def holds_json(schema: Node) -> bool:
    """Whether a schema is for a text of JSON, which its `contentSchema` describes."""
    is_text = schema.get("format") != "binary" and "contentEncoding" not in schema
    is_described = "contentSchema" in schema
    return is_text and is_described and is_json(schema.get("contentMediaType", ""))


def is_raw(schema: Node) -> bool:
    """Whether a body with this schema is passed on as bytes, and not parsed."""
    return is_file(schema) or analysis.possible_types(schema) == {"string"}


def is_json(media_type: str) -> bool:
    """Whether a media type, with or without parameters, is JSON."""
    name = media_type.partition(";")[0].strip().lower()
    return name == "application/json" or name.endswith("+json")


def only_media_type(listed: Sequence[str]) -> str | None:
    """The media type to send, if a list leaves no choice and a header can hold it."""
    if len(listed) != 1 or "*" in listed[0]:
        return None
    return listed[0] if listed[0].isascii() and listed[0].isprintable() else None


def schema_of(media: Node) -> Node:
    """The schema of a media type or a parameter. One that is left out allows anything."""
    schema = media / "schema"
    return schema if "schema" in media else replace(schema, value=True)


def assertions_of(schema: Node) -> set[str]:
    """Those of a schema's own keywords that decide whether a value is valid."""
    return {
        keyword for keyword, _ in schema.members() if keyword in keywords.ASSERTIONS
    }


def constraints_of(schema: Node) -> list[tuple[str, Node]]:
    """The keywords, with their values, by which a schema allows less than its type does."""
    return [
        (keyword, node)
        for part in analysis.all_of(schema)
        for keyword, node in part.members()
        if keyword in keywords.ASSERTIONS and keyword not in ("type", "$ref", "allOf")
    ]


def check_unconstrained(schema: Node, allowed: Collection[str] = ()) -> None:
    """Refuse constraints on raw bytes, which generated code could not check."""
    for keyword, node in constraints_of(schema):
        if keyword not in allowed:
            raise node.unsupported(f"{keyword!r} on raw bytes")
