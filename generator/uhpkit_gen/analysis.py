"""Questions about schemas that are answered without a value to test."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from uhpkit_gen.documents import Node, Steps

KINDS = ("string", "integer", "number", "boolean", "array", "object", "null")
ALL_KINDS = frozenset(KINDS)
_KIND_OF_TYPE = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
    type(None): "null",
}


def kind_of(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return "integer"
    return _KIND_OF_TYPE[type(value)]


def declared_kinds(schema: Node) -> frozenset[str]:
    """What `type` allows. Every integer is a number, so that implies it."""
    written = schema.get("type", KINDS)
    names = frozenset([written] if isinstance(written, str) else written)
    return names | {"integer"} if "number" in names else names


def listed_values(schema: Node) -> list[Any] | None:
    """The values that `const` or `enum` names."""
    return [schema.get("const")] if "const" in schema else schema.get("enum")


def closed_values(schemas: Iterable[Node]) -> list[Any] | None:
    lists = (listed_values(each) for each in schemas if not each.get("x-uhp-open"))
    return next((values for values in lists if values is not None), None)


def conjuncts(*schemas: Node) -> list[Node]:
    """The schemas, and all that `$ref` and `allOf` make apply along with them."""
    found: dict[Steps, Node] = {}

    def visit(schema: Node) -> None:
        if schema.path not in found:
            found[schema.path] = schema
            if "$ref" in schema:
                visit(schema.target())
            for member in (schema / "allOf").elements():
                visit(member)

    for schema in schemas:
        visit(schema)
    return list(found.values())


def kinds(schema: Node) -> frozenset[str]:
    """Kinds of value that might be valid. No valid value is of any other kind."""
    nodes = {schema.path: schema}

    @cache
    def at(path: Steps) -> frozenset[str]:
        possible = ALL_KINDS
        for part in conjuncts(nodes[path]):
            possible &= declared_kinds(part) if part.value is not False else set()
            if (values := closed_values([part])) is not None:
                possible &= {kind_of(value) for value in values}
            for keyword in [each for each in ("anyOf", "oneOf") if each in part]:
                branches = (part / keyword).elements()
                nodes.update((each.path, each) for each in branches)
                possible &= set().union(*(at(each.path) for each in branches))
        return possible

    return at(schema.path)


def is_object(schema: Node) -> bool:
    """Whether it has `type: object`, or has properties and leaves `type` out."""
    parts = conjuncts(schema)
    if any("type" in part for part in parts):
        return kinds(schema) == {"object"}
    return any("properties" in part for part in parts)


@dataclass(frozen=True)
class Tag:
    """A key whose value tells a union's branches apart."""

    key: str
    values: tuple[tuple[str, ...], ...]
    """For each branch; empty for the one that takes all other values."""
    always_present: bool


def find_tag(branches: Sequence[Node]) -> Tag | None:
    if len(branches) < 2 or not all(kinds(each) == {"object"} for each in branches):
        return None
    parts = [conjuncts(branch) for branch in branches]
    keys = [key for part in parts[0] for key in part.get("properties", ())]
    return next(filter(None, (_tag(key, parts) for key in keys)), None)


def _tag(key: str, branches: Sequence[Sequence[Node]]) -> Tag | None:
    values: list[tuple[str, ...]] = []
    excluded: list[Any] = []
    optional = 0
    for parts in branches:
        schemas = [p / "properties" / key for p in parts if key in p / "properties"]
        if len(conjuncts(*schemas)) != len(schemas) or any(
            "string" not in declared_kinds(each) for each in schemas
        ):
            return None
        listed = closed_values(schemas)
        is_required = any(key in part.get("required", ()) for part in parts)
        if listed and all(isinstance(value, str) for value in listed):
            values.append(tuple(listed))
        elif is_required and any(each.get("x-uhp-unknown") for each in schemas):
            values.append(())
            excluded = [v for each in schemas for v in (each / "not").get("enum", ())]
        else:
            return None
        optional += not is_required
    known = [value for branch in values for value in branch]
    if len(set(known)) < len(known) or optional > 1 or values.count(()) > 1:
        return None
    if () in values and sorted(map(str, excluded)) != sorted(known):
        return None
    return Tag(key, tuple(values), not optional)
