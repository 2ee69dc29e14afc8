"""Finds the default that an absent value reads as."""

from collections.abc import Iterator, Sequence
from typing import Any

from uhpkit_gen.openapi import analysis, keywords, standalone
from uhpkit_gen.openapi.documents import Node, NodePath


def field_default(*schemas: Node) -> object:
    """The most specific default of a property, or None if it has none that can be used."""
    stated = _stated(schemas)
    if stated is None or stated.value is None:
        return None
    value = stated.value
    needs_object = any(analysis.is_object(schema) for schema in schemas)
    if (needs_object and not isinstance(value, dict)) or not all(
        standalone.accepts(schema, value) for schema in schemas
    ):
        stated.warn("this default breaks its schema, and is not used")
        return None
    if _needs_itself(stated, schemas):
        stated.warn("this default would have to contain itself, and is not used")
        return None
    return analysis.normalise_number(value)


def _stated(schemas: Sequence[Node]) -> Node | None:
    parts = analysis.all_of(*reversed(schemas))
    return next((part / "default" for part in parts if "default" in part), None)


def _needs_itself(default: Node, schemas: Sequence[Node]) -> bool:
    """Whether filling in what a default lacks leads back to that default."""
    seen: set[NodePath] = set()
    pending = list(_absent_properties(default.value, schemas))
    while pending:
        schema = pending.pop()
        stated = _stated([schema])
        if stated is None or schema.path in seen:
            continue
        if stated.path == default.path:
            return True
        seen.add(schema.path)
        pending += _absent_properties(stated.value, [schema])
    return False


def _absent_properties(value: Any, schemas: Sequence[Node]) -> Iterator[Node]:
    """The schemas of the properties that the objects in a value may have, and lack."""
    if not isinstance(value, list | dict):
        return
    parts = _alternatives(schemas)
    if isinstance(value, list):
        for item in value:
            yield from _absent_properties(item, [part / "items" for part in parts])
        return
    properties = analysis.property_schemas(*parts)
    yield from (schema for key, schema in properties if key not in value)
    others = [part / "additionalProperties" for part in parts]
    for name, member in value.items():
        own = [schema for key, schema in properties if key == name]
        yield from _absent_properties(member, own or others)


def _alternatives(schemas: Sequence[Node]) -> list[Node]:
    """Every schema that may apply to the same value, through `allOf` and unions."""
    found: dict[NodePath, Node] = {}
    pending = list(schemas)
    while pending:
        for part in analysis.all_of(pending.pop()):
            if part.path not in found:
                found[part.path] = part
                pending += [m for k in keywords.UNIONS for m in (part / k).elements()]
    return list(found.values())
