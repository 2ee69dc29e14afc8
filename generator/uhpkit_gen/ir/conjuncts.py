"""Splits a schema into conjuncts: the parts of it that a value must all satisfy.

Lowering removes from each conjunct the keywords that a type hint can state. Those that
remain are the residual, which is checked at run time, so no constraint can be lost.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from uhpkit_gen import ir
from uhpkit_gen.ir import identifiers
from uhpkit_gen.openapi import keywords, one_way
from uhpkit_gen.openapi.documents import Node, NodePath

_CONTAINER_KEYS = ("components", "schemas", "$defs", "definitions", "properties")


class Subschema(NamedTuple):
    """A schema to lower, and the name for its class if it turns out to need one."""

    node: Node
    name: str


@dataclass
class Conjunct:
    """One of the schemas that `allOf` and `$ref` join."""

    node: Node
    name: str
    remaining: dict[str, Any]
    """Its keywords that no shape states yet."""


def split(schemas: Iterable[Subschema], *, follow_refs: bool) -> list[Conjunct]:
    """Flatten `allOf`. Each `$ref` is followed, or else is a conjunct of its own."""
    seen: set[NodePath] = set()

    def visit(node: Node, name: str) -> Iterator[Conjunct]:
        if node.path in seen or node.value is True:
            return
        seen.add(node.path)
        if node.value is False:
            yield Conjunct(node, name, {"not": True})
            return
        name = str(node.get("x-uhp-name", name))
        own = {k: v for k, v in node.value.items() if k in keywords.ASSERTIONS}
        unevaluated = [own.pop(keyword, True) for keyword in keywords.UNEVALUATED]
        if any(each is not True for each in unevaluated):
            # These depend on every keyword beside them, so the whole is checked.
            yield Conjunct(node, name, {"allOf": [node.value]})
        if own.pop("$ref", None) is not None:
            if follow_refs:
                target = node.target()
                yield from visit(target, name_from_path(target))
            else:
                yield Conjunct(node, name, {"$ref": node.get("$ref")})
        own.pop("allOf", None)
        for member in (node / "allOf").elements():
            yield from visit(member, name)
        if own:
            yield Conjunct(node, name, own)

    return [part for schema in schemas for part in visit(schema.node, schema.name)]


def name_from_path(schema: Node) -> str:
    """Name a referenced schema after the meaningful steps of its path."""
    if not schema.path:
        return identifiers.class_name(str(schema.get("title", "Root")))
    *above, last = schema.path
    steps = [step for step in above if step not in _CONTAINER_KEYS] + [last]
    return identifiers.class_name(" ".join(s for s in steps if isinstance(s, str)))


def having(keyword: str, parts: Iterable[Conjunct]) -> list[Conjunct]:
    """The conjuncts in which a keyword remains."""
    return [part for part in parts if keyword in part.remaining]


def discard(keyword: str, parts: Iterable[Conjunct]) -> None:
    """Remove a keyword from every conjunct, now that a shape states it."""
    for part in parts:
        part.remaining.pop(keyword, None)


def residual(parts: Sequence[Conjunct]) -> ir.Residual:
    """Join all the remaining keywords into one schema."""
    schemas = [_with_discriminator(part) for part in parts if part.remaining]
    if not schemas:
        return True
    # A `required` that remains must still know of the keys that it cannot always ask for.
    marked = one_way.keys(*(part.node for part in parts))
    if any(marked):
        schemas.append(marked.as_schema())
    return schemas[0] if len(schemas) == 1 else {"allOf": schemas}


def _with_discriminator(part: Conjunct) -> dict[str, Any]:
    is_union = any(keyword in part.remaining for keyword in keywords.UNIONS)
    if is_union and "discriminator" in part.node:
        return part.remaining | {"discriminator": part.node.get("discriminator")}
    return part.remaining
