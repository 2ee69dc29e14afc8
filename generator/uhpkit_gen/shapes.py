"""Builds shapes, spending the keywords that each one states."""

from collections.abc import Mapping, Sequence
from typing import Any

from uhpkit_gen import analysis, ir, patterns, structure
from uhpkit_gen.parts import Part, having

UNKNOWN_TAG = "UnknownTag"
IMPORTS = {
    "typing": ("Annotated", "Any", "ClassVar", "Literal", "Optional", "Union"),
    "pydantic": ("ConfigDict", "Field"),
    "typing_extensions": ("TypeAliasType",),
    "._support.wire": (
        *("FIXED", "Checked", "GuardedModel", "Omittable", "StrictFloat", "StrictInt"),
        *("Tagged", UNKNOWN_TAG, "WireModel", "WireValue"),
    ),
}
"""What the models module may import, which no class there can be called."""
IMPORTED_NAMES = frozenset(
    ["BaseModel", "RootModel", *(name for each in IMPORTS.values() for name in each)]
)

_PREFIX = "#/$defs/"
_CONSTRAINTS = {
    "string": ("minLength", "maxLength", "pattern"),
    "integer": structure.NUMBER_LIMITS,
    "number": structure.NUMBER_LIMITS,
    "array": ("minItems", "maxItems"),
}


def reference(name: str) -> ir.Shape:
    return {"$ref": _PREFIX + name}


def referenced(shape: ir.Shape) -> str | None:
    return shape["$ref"].removeprefix(_PREFIX) if "$ref" in shape else None


def union(members: Sequence[ir.Shape]) -> ir.Shape:
    flat = [each for member in members for each in member.get("anyOf", [member])]
    distinct = list({repr(each): each for each in flat}.values())
    return distinct[0] if len(distinct) == 1 else {"anyOf": distinct}


def admits_null(shape: ir.Shape, aliases: Mapping[str, ir.Shape]) -> bool:
    if name := referenced(shape):
        return name in aliases and admits_null(aliases[name], aliases)
    if "anyOf" in shape:
        return any(admits_null(each, aliases) for each in shape["anyOf"])
    return "enum" not in shape and "null" in shape.get("type", "null")


def take_literals(parts: list[Part], kinds: frozenset[str]) -> ir.Shape | None:
    """The shape of a schema that lists its values, if `Literal` can hold them."""
    if any(part.node.get("x-uhp-unknown") for part in parts):
        for part in parts:
            part.left.pop("type", None)
        return reference(UNKNOWN_TAG)
    if opened := [part for part in parts if part.node.get("x-uhp-open")]:
        return _take_open(opened[0], parts, kinds)
    owners = [(p, key) for key in ("const", "enum") for p in having(key, parts)]
    if not owners:
        return None
    part, keyword = owners[0]
    listed = analysis.listed_values(part.node) or ()
    values = [value for value in listed if analysis.kind_of(value) in kinds]
    if not values or not all(isinstance(v, str | int | None) for v in values):
        return None
    for each in parts:
        each.left.pop("type", None)
    # Python finds true among the integers, so those keep their check.
    if all(isinstance(value, str | None) for value in values):
        del part.left[keyword]
    elif kinds != analysis.ALL_KINDS:
        part.left[keyword] = values if keyword == "enum" else values[0]
    present = list({repr(v): v for v in values if v is not None}.values())
    members: list[ir.Shape] = [{"enum": present}] if present else []
    return union(members + [{"type": "null"}] * (None in values))


def _take_open(part: Part, parts: list[Part], kinds: frozenset[str]) -> ir.Shape:
    known = analysis.listed_values(part.node) or part.node.get("examples") or [None]
    if kinds != {"string"} or not all(isinstance(value, str) for value in known):
        raise part.node.error("x-uhp-open needs 'type: string' and a list of values")
    for each in parts:
        each.left.pop("type", None)
    part.left.pop("enum", None)
    part.left.pop("const", None)
    return union([{"enum": known}, {"type": "string"}])


def take_constraints(members: Sequence[ir.Shape], parts: list[Part]) -> ir.Shape:
    """Put the limits that `Field` can state on a shape of one kind, or it and null."""
    shape: dict[str, Any] = dict(members[0])
    kind = shape.get("type", "")
    for keyword in _CONSTRAINTS.get(kind, ()):
        for part in having(keyword, parts)[:1]:
            value = part.left[keyword]
            if keyword == "pattern":
                shape[keyword] = patterns.to_python(part.left.pop(keyword))
            elif isinstance(value, int) and abs(value) < 2**53:
                shape[keyword] = part.left.pop(keyword)
    if len(members) == 1:
        return shape
    return union(members) if shape == members[0] else shape | {"type": [kind, "null"]}
