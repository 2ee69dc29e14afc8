"""Builds and reads shapes, the plain schemas that type hints are written from.

A function named `take_...` removes from the conjuncts the keywords that its shape states.
"""

from collections.abc import Mapping, Sequence

from uhpkit_gen import ir
from uhpkit_gen.ir.conjuncts import Conjunct, discard, having
from uhpkit_gen.openapi import analysis, keywords, patterns

UNKNOWN_TAG = "UnknownTag"
"""The type of a union's tag in the member that stands for those not yet known."""
TAG_KEYWORD = "x-tag"
"""On the shape of a tagged union, the key that tells its members apart."""
CHOICES_KEYWORD = "x-choices"
"""Beside that, where a discriminator decides: the names of the types for each value."""

_REF_PREFIX = "#/$defs/"
_FIELD_CONSTRAINTS = {
    "string": (*keywords.LENGTH_LIMITS, "pattern"),
    "integer": keywords.NUMBER_LIMITS,
    "number": keywords.NUMBER_LIMITS,
    "array": keywords.ITEM_LIMITS,
}
_MAX_EXACT_INTEGER = 2**53  # Past this, a limit that became a float would move.


def reference(name: str) -> ir.Shape:
    """The shape that refers to a named type."""
    return {"$ref": _REF_PREFIX + name}


def referenced_name(shape: ir.Shape) -> str | None:
    """The name of the type that a shape refers to, if it is a reference."""
    return shape["$ref"].removeprefix(_REF_PREFIX) if "$ref" in shape else None


def union(members: Sequence[ir.Shape]) -> ir.Shape:
    """Join shapes into one flat union without repeats."""
    flat = [each for member in members for each in member.get("anyOf", [member])]
    distinct = list({repr(each): each for each in flat}.values())
    return distinct[0] if len(distinct) == 1 else {"anyOf": distinct}


def admits_null(shape: ir.Shape, aliases: Mapping[str, ir.Shape]) -> bool:
    """Whether null fits a shape. `aliases` has the shape of each alias by name."""
    name = referenced_name(shape)
    if name:
        return name in aliases and admits_null(aliases[name], aliases)
    if "anyOf" in shape:
        return any(admits_null(each, aliases) for each in shape["anyOf"])
    return "enum" not in shape and "null" in shape.get("type", "null")


def take_literals(parts: list[Conjunct], types: frozenset[str]) -> ir.Shape | None:
    """Take the shape of a schema that lists its values, if they can be literals."""
    if any(part.node.get("x-uhp-unknown") for part in parts):
        discard("type", parts)
        return reference(UNKNOWN_TAG)
    for part in parts:
        if part.node.get("x-uhp-open"):
            discard("type", parts)
            return _take_open_enum(part, types)
    owners = having("const", parts) or having("enum", parts)
    if not owners:
        return None
    owner = owners[0]
    keyword = "const" if "const" in owner.remaining else "enum"
    listed = analysis.listed_values(owner.node) or ()
    values = [value for value in listed if analysis.type_of(value) in types]
    if not values or not all(isinstance(value, str | int | None) for value in values):
        return None
    discard("type", parts)
    # Python finds true among the integers, so those keep their check.
    if all(isinstance(value, str | None) for value in values):
        del owner.remaining[keyword]
    elif types != analysis.ANY_TYPE:
        owner.remaining[keyword] = values if keyword == "enum" else values[0]
    literals = list({repr(each): each for each in values if each is not None}.values())
    members: list[ir.Shape] = [{"enum": literals}] if literals else []
    if None in values:
        members.append({"type": "null"})
    return union(members)


def _take_open_enum(part: Conjunct, types: frozenset[str]) -> ir.Shape:
    known = analysis.listed_values(part.node) or part.node.get("examples") or [None]
    if types != {"string"} or not all(isinstance(value, str) for value in known):
        raise part.node.error("x-uhp-open needs 'type: string' and a list of values")
    part.remaining.pop("enum", None)
    part.remaining.pop("const", None)
    return union([{"enum": known}, {"type": "string"}])


def take_constraints(members: Sequence[ir.Shape], parts: list[Conjunct]) -> ir.Shape:
    """Take the limits that a field can state, for one type or for one type and null."""
    shape = dict(members[0])
    json_type = shape.get("type", "")
    for keyword in _FIELD_CONSTRAINTS.get(json_type, ()):
        for part in having(keyword, parts)[:1]:
            value = part.remaining[keyword]
            if keyword == "pattern":
                shape[keyword] = patterns.to_python(part.remaining.pop(keyword))
            elif isinstance(value, int) and abs(value) < _MAX_EXACT_INTEGER:
                shape[keyword] = part.remaining.pop(keyword)
    if len(members) == 1:
        return shape
    if shape == members[0]:
        return union(members)
    return shape | {"type": [json_type, "null"]}
