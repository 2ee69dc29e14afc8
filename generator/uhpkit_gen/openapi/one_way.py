"""Finds the one-way properties of schemas: those marked `readOnly` or `writeOnly`."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from uhpkit_gen.openapi import analysis, keywords, structure
from uhpkit_gen.openapi.discriminators import Discriminators
from uhpkit_gen.openapi.documents import Node, NodePath

_FLAGS = ("readOnly", "writeOnly")


class OneWayKeys(NamedTuple):
    """The keys of an object that only replies have, and those that only requests have."""

    read_only: tuple[str, ...]
    write_only: tuple[str, ...]

    def as_schema(self) -> dict[str, object]:
        """A schema that marks the same keys, and asserts nothing."""
        properties: dict[str, dict[str, bool]] = {}
        for flag, marked in zip(_FLAGS, self, strict=True):
            for key in marked:
                properties.setdefault(key, {})[flag] = True
        return {"properties": properties}


def keys(*schemas: Node) -> OneWayKeys:
    """The one-way keys of an object to which all the schemas apply."""
    marked: dict[str, dict[str, None]] = {flag: {} for flag in _FLAGS}
    for key, schema in analysis.property_schemas(*schemas):
        for flag in flags(schema):
            marked[flag][key] = None
    return OneWayKeys(tuple(marked["readOnly"]), tuple(marked["writeOnly"]))


def flags(schema: Node) -> set[str]:
    """Which of `readOnly` and `writeOnly` a property's schema has."""
    parts = analysis.all_of(schema)
    found = _own_flags(parts)
    # pydantic writes an optional secret as a union of null and a marked string.
    for union in (part / k for part in parts for k in keywords.UNIONS if k in part):
        branches = [each for each in union.elements() if each.get("type") != "null"]
        if branches:
            found |= set.intersection(
                *(_own_flags(analysis.all_of(b)) for b in branches)
            )
    return found


def _own_flags(parts: list[Node]) -> set[str]:
    return {flag for part in parts for flag in _FLAGS if part.get(flag) is True}


def select(
    schemas: Mapping[str, Node], discriminators: Discriminators
) -> dict[str, Node]:
    """Keep the schemas whose values may hold a one-way property, at any depth."""
    unmarked: set[NodePath] = set()

    def reaches_flag(start: Node) -> bool:
        seen: set[NodePath] = set()
        pending = [start]
        while pending:
            schema = pending.pop()
            if schema.path not in seen and schema.path not in unmarked:
                if _own_flags([schema]):
                    return True
                seen.add(schema.path)
                pending += _next_schemas(schema, discriminators)
        unmarked.update(seen)
        return False

    return {name: schema for name, schema in schemas.items() if reaches_flag(schema)}


def _next_schemas(schema: Node, discriminators: Discriminators) -> Iterator[Node]:
    yield from (child for _, child in structure.children("schema", schema))
    if "$ref" in schema:
        yield schema.target()
    subtypes = discriminators.subtypes_of(schema)
    if subtypes:
        yield from subtypes.by_tag.values()
