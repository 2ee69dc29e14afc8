"""Answers questions about a schema without a value to test: its types, values and tag."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from uhpkit_gen.openapi import keywords
from uhpkit_gen.openapi.documents import Node, NodePath

JSON_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
ANY_TYPE = frozenset(JSON_TYPES)

_JSON_TYPE_OF = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
    type(None): "null",
}


def normalise_number(value: object) -> object:
    """Turn 1.0 into 1, which JSON Schema takes for the same. Other values stay."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def type_of(value: object) -> str:
    """The JSON type of a value."""
    return _JSON_TYPE_OF[type(normalise_number(value))]


def declared_types(*schemas: Node) -> frozenset[str]:
    """The types that `type` allows in all the schemas. `number` implies `integer`."""
    allowed = ANY_TYPE
    for schema in schemas:
        written = schema.get("type", JSON_TYPES)
        names = {written} if isinstance(written, str) else set(written)
        if "number" in names:
            names.add("integer")
        allowed &= names
    return allowed


def distinct_types(types: Iterable[str]) -> list[str]:
    """Put types in their usual order, without an `integer` that `number` covers."""
    wanted = set(types)
    if "number" in wanted:
        wanted.discard("integer")
    return [each for each in JSON_TYPES if each in wanted]


def listed_values(schema: Node) -> list[Any] | None:
    """The values that `const` or `enum` names."""
    return [schema.get("const")] if "const" in schema else schema.get("enum")


def closed_values(schemas: Iterable[Node]) -> list[Any] | None:
    """The first list of values among the schemas that is not marked `x-uhp-open`."""
    lists = (listed_values(each) for each in schemas if not each.get("x-uhp-open"))
    return next((values for values in lists if values is not None), None)


def all_of(*schemas: Node) -> list[Node]:
    """The schemas, and all that `$ref` and `allOf` make apply along with them."""
    if len(schemas) == 1 and "$ref" not in schemas[0] and "allOf" not in schemas[0]:
        return list(schemas)  # Most are like this, and lowering asks about each often.
    found: dict[NodePath, Node] = {}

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


def possible_types(schema: Node) -> frozenset[str]:
    """The types that a valid value might have. No valid value has any other."""
    # Unions may share branches, so each is worked out only once.
    known: dict[NodePath, frozenset[str]] = {}

    def visit(node: Node) -> frozenset[str]:
        if node.path in known:
            return known[node.path]
        parts = all_of(node)
        possible = declared_types(*parts)
        for part in parts:
            values = [] if part.value is False else closed_values([part])
            if values is not None:
                possible &= {type_of(value) for value in values}
            for keyword in keywords.UNIONS:
                if keyword in part:
                    possible &= set().union(*map(visit, (part / keyword).elements()))
        known[node.path] = possible
        return possible

    return visit(schema)


def is_object(schema: Node) -> bool:
    """Whether a schema has `type: object`, or has properties and leaves `type` out."""
    parts = all_of(schema)
    if any("type" in part for part in parts):
        return possible_types(schema) == {"object"}
    return any("properties" in part for part in parts)


def property_schemas(*schemas: Node) -> list[tuple[str, Node]]:
    """The key and schema of each property that the schemas, or their `allOf`, declare."""
    parts = all_of(*schemas)
    return [each for part in parts for each in (part / "properties").members()]


def property_values(schema: Node, key: str) -> list[str] | None:
    """The strings that a property may be, or None if they are not all listed."""

    def own_values(part: Node) -> list[str] | None:
        if "object" not in declared_types(part):
            return []
        declared = part / "properties"
        return _allowed(declared / key, _listed_strings) if key in declared else None

    return _allowed(schema, own_values)


def _listed_strings(schema: Node) -> list[str] | None:
    values = closed_values([schema])
    if values is None:
        return None if "string" in declared_types(schema) else []
    return [each for each in values if isinstance(each, str)]


def _allowed(
    schema: Node, own_values: Callable[[Node], list[str] | None]
) -> list[str] | None:
    """Combine the values that each part and branch of a schema allows. None is any."""
    # Unions may share branches, so each is worked out only once.
    known: dict[NodePath, list[str] | None] = {}

    def of_union(branches: Node) -> list[str] | None:
        lists = [visit(each) for each in branches.elements()]
        if None in lists:
            return None
        return list(dict.fromkeys(value for each in lists for value in each or ()))

    def visit(node: Node) -> list[str] | None:
        if node.path not in known:
            parts = all_of(node)
            limits = [own_values(part) for part in parts]
            limits += [
                of_union(p / k) for p in parts for k in keywords.UNIONS if k in p
            ]
            known[node.path] = _intersection([e for e in limits if e is not None])
        return known[node.path]

    return visit(schema)


def _intersection(lists: list[list[str]]) -> list[str] | None:
    if not lists:
        return None
    common = set(lists[0]).intersection(*lists[1:])
    return [value for value in lists[0] if value in common]


@dataclass(frozen=True)
class UnionTag:
    """A key whose value tells a union's branches apart."""

    key: str
    values: tuple[tuple[str, ...], ...]
    """For each branch; empty for the one that takes all other values."""
    always_present: bool


def find_tag(branches: Sequence[Node]) -> UnionTag | None:
    """Find the first key that tells the branches of a union apart."""
    if len(branches) < 2 or any(possible_types(b) != {"object"} for b in branches):
        return None
    parts = [all_of(branch) for branch in branches]
    keys = [key for part in parts[0] for key in part.get("properties", ())]
    return next(filter(None, (_as_tag(key, parts) for key in keys)), None)


def _as_tag(key: str, branches: Sequence[Sequence[Node]]) -> UnionTag | None:
    values: list[tuple[str, ...]] = []
    excluded: list[Any] = []
    optional_count = 0
    for parts in branches:
        schemas = [p / "properties" / key for p in parts if key in p / "properties"]
        is_composed = len(all_of(*schemas)) != len(schemas)
        if is_composed or "string" not in declared_types(*schemas):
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
        if not is_required:
            optional_count += 1
    known = [value for branch in values for value in branch]
    if len(set(known)) < len(known) or optional_count > 1 or values.count(()) > 1:
        return None
    # The branch for unknown values must exclude exactly the known ones.
    if () in values and sorted(map(str, excluded)) != sorted(known):
        return None
    return UnionTag(key, tuple(values), always_present=optional_count == 0)
