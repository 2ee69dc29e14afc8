"""Describes the forms that the value of a parameter, or of a form's field, may take.

A value that is sent as text has lost its JSON type. The description restores it, and
may allow too much: the schema is still what decides whether a value is valid.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from uhpkit_gen import ir
from uhpkit_gen.ir import content
from uhpkit_gen.openapi import analysis, keywords
from uhpkit_gen.openapi.documents import Node, NodePath

UNTYPED = ir.ValueDef(("string", "number", "boolean"), is_untyped=True)
# Schemas that share their parts can stand for a tree of any size.
_MAX_VALUES = 5000


class Branch(NamedTuple):
    """A member of a union that is no union itself, or a schema that is none."""

    node: Node
    types: frozenset[str]
    """With `file` for a file."""


def branches(schema: Node, *, files: bool) -> list[Branch]:
    """Flatten a schema's unions. With `files`, a binary string is a file."""
    found: list[Branch] = []
    seen: set[NodePath] = set()

    def visit(node: Node, allowed: frozenset[str]) -> None:
        if node.path in seen:
            return
        seen.add(node.path)
        types = allowed & analysis.possible_types(node)
        if analysis.is_object(node):
            types &= {"object"}
        members = union_members(node)
        if files and "string" in types and _is_file(node, is_whole=node is schema):
            found.append(Branch(node, frozenset(["file"])))
        elif members and types != {"object"}:
            for member in members:
                visit(member, types)
        elif types:
            found.append(Branch(node, types))

    visit(schema, analysis.ANY_TYPE)
    return found


def union_members(schema: Node) -> list[Node]:
    """The members of each `anyOf` and `oneOf` that applies to a value."""
    return [
        member
        for part in analysis.all_of(schema)
        for keyword in keywords.UNIONS
        for member in (part / keyword).elements()
    ]


def all_parts(schemas: Iterable[Node]) -> list[Node]:
    """Every schema that applies to a value, or that may through a union."""
    found: dict[NodePath, Node] = {}
    pending = list(schemas)
    for schema in pending:
        for part in analysis.all_of(schema):
            if part.path not in found:
                found[part.path] = part
                pending += [m for k in keywords.UNIONS for m in (part / k).elements()]
    return list(found.values())


def property_schemas(parts: Iterable[Node]) -> dict[str, list[Node]]:
    """The schemas that each property has in any of these parts."""
    by_key: dict[str, list[Node]] = {}
    for part in parts:
        for key, node in (part / "properties").members():
            by_key.setdefault(key, []).append(node)
    return by_key


def other_schemas(parts: Iterable[Node]) -> list[Node]:
    """The schemas that these parts give to keys that they do not name."""
    found = []
    for part in parts:
        found += [node for _, node in (part / "patternProperties").members()]
        if part.get("additionalProperties", False) is not False:
            found.append(part / "additionalProperties")
    return found


def describe_value(
    schemas: Sequence[Node], *, levels: int, files: bool = False
) -> ir.ValueDef:
    """Describe a value that fits one of the schemas, and its objects to `levels` deep."""
    return _ValueWalk(schemas[0]).describe(schemas, levels, files, ())


class _ValueWalk:
    """One descent through a schema, which ends at a cycle."""

    def __init__(self, root: Node) -> None:
        self._root = root
        self._count = 0

    def describe(
        self,
        schemas: Sequence[Node],
        levels: int,
        files: bool,
        above: tuple[NodePath, ...],
    ) -> ir.ValueDef:
        self._count += 1
        if self._count > _MAX_VALUES:
            raise self._root.unsupported(f"a parameter of over {_MAX_VALUES} values")
        if not schemas or schemas[0].path in above:
            return UNTYPED
        above = (*above, schemas[0].path)
        # Beside a schema that gives a type, one that has only a description is no file.
        schemas = [each for each in schemas if _asserts(each)] or schemas
        found = [b for each in schemas for b in branches(each, files=files)]
        typed = [each for each in found if each.types != analysis.ANY_TYPE]
        types = set().union(*(each.types for each in typed))
        if len(typed) < len(found) and (len(schemas) == 1 or not typed):
            if types <= {"null", *UNTYPED.types, "integer"}:
                return UNTYPED
            types |= set(UNTYPED.types)
        value = ir.ValueDef(
            types=("file",) * ("file" in types) + tuple(analysis.distinct_types(types)),
            literals=_literals(schemas)
            or _literals([b.node for b in found if b.types != {"null"}]),
        )
        parts = all_parts(schemas)
        if "file" in types:
            uploads = [each.node for each in found if "file" in each.types]
            value = replace(value, size=bounds(uploads, keywords.LENGTH_LIMITS))
        if "array" in types:
            sources = [p / "items" for p in parts if p.get("items", False) is not False]
            sources += [each for p in parts for each in (p / "prefixItems").elements()]
            value = replace(value, items=self.describe(sources, levels, files, above))
            if value.has_files:
                lists = [each.node for each in found if "array" in each.types]
                value = replace(value, count=bounds(lists, keywords.ITEM_LIMITS))
        if "object" in types and levels:
            properties = {
                key: self.describe(sources, levels - 1, False, above)
                for key, sources in property_schemas(parts).items()
            }
            value = replace(value, properties=properties)
            others = other_schemas(parts)
            if others or not properties:
                described = self.describe(others, levels - 1, False, above)
                value = replace(value, others=described)
        return value


def bounds(schemas: Sequence[Node], limits: tuple[str, str]) -> tuple[int, int | None]:
    """The least and the most that a pair of keywords allow in any of the schemas."""
    lows, highs = [], []
    for schema in schemas:
        parts = analysis.all_of(schema)
        lows.append(max(int(part.get(limits[0], 0)) for part in parts))
        highs += sorted(int(p.get(limits[1])) for p in parts if limits[1] in p)[:1]
    return min(lows), max(highs) if len(highs) == len(schemas) else None


def _asserts(schema: Node) -> bool:
    resolved = schema.resolved()
    return resolved.value is False or any(
        key in resolved for key in keywords.ASSERTIONS
    )


def _is_file(schema: Node, *, is_whole: bool) -> bool:
    """Whether a schema is marked as bytes, or says nothing at all of a whole part."""
    parts = analysis.all_of(schema)
    if any(map(content.holds_json, parts)):
        return False
    if is_whole and content.is_file(schema):
        return True
    if any("contentEncoding" in part for part in parts):
        return False
    return any(p.get("format") == "binary" or "contentMediaType" in p for p in parts)


def _literals(schemas: Sequence[Node]) -> tuple[str | int, ...]:
    """The values that the schemas list, if each has a list that a `Literal` can hold."""
    lists = [analysis.closed_values(analysis.all_of(each)) or [] for each in schemas]
    values = [value for each in lists for value in each if value is not None]
    if not (all(lists) and all(isinstance(value, str | int) for value in values)):
        return ()
    return tuple({repr(value): value for value in values}.values())
