"""Decides whether two schemas, or two values, are the same but for how they are written."""

import json
from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

from uhpkit_gen.openapi import analysis, keywords, structure
from uhpkit_gen.openapi.documents import Node, NodePath

T = TypeVar("T")

WIRE_KEYWORDS = keywords.ASSERTIONS.union(
    ("default", "discriminator", "readOnly", "writeOnly", "contentSchema"),
    ("format", "contentMediaType", "contentEncoding"),
    ("x-uhp-open", "x-uhp-unknown"),
)


def canonical_json(value: object) -> str:
    """Write a value so that equal values give equal text."""
    value = analysis.normalise_number(value)
    return json.dumps(value, sort_keys=True, ensure_ascii=False)


def wire_keywords(schema: Node) -> set[str]:
    """The keywords of a schema that may mean something to generated code."""
    return {key for key, _ in schema.members() if key in WIRE_KEYWORDS}


def identity(schemas: Sequence[Node]) -> tuple[NodePath, ...]:
    """A key that is equal for every reference to one schema, and empty if it allows all."""
    return tuple(
        part.path
        for part in analysis.all_of(*schemas)
        if part.value is False or wire_keywords(part) - {"$ref"}
    )


def are_alike(old: Node, new: Node, keyword: str | None = None) -> bool:
    """Whether two schemas, or one keyword of each, are written alike but for prose."""
    pending = [(old, new, keyword)]
    seen = set()
    for left, right, only in pending:
        if not only:
            left, right = _behind_references(left), _behind_references(right)
        if (left.path, right.path, only) in seen:
            continue
        seen.add((left.path, right.path, only))
        left_contents, right_contents = _contents(left, only), _contents(right, only)
        if left_contents.keys() != right_contents.keys():
            return False
        for path, ours in left_contents.items():
            theirs = right_contents[path]
            if isinstance(ours, Node) and isinstance(theirs, Node):
                pending.append((ours, theirs, None))
            elif ours != theirs:
                return False
    return True


def _behind_references(schema: Node) -> Node:
    while wire_keywords(schema) == {"$ref"}:
        schema = schema.target()
    return schema


def _contents(schema: Node, only: str | None) -> dict[NodePath, object]:
    """A schema's subschemas and its other values, by their paths within it."""
    wanted = wire_keywords(schema) if only is None else wire_keywords(schema) & {only}
    found: dict[NodePath, object] = {(): schema.value is False}
    for _, child in structure.children("schema", schema):
        path = child.path[len(schema.path) :]
        if path[0] in wanted:
            found[path] = child
    for keyword in wanted - {path[0] for path in found if path}:
        value = schema.get(keyword)
        if keyword == "$ref":
            found[(keyword,)] = schema.target()
        elif keyword in keywords.UNORDERED_LISTS and isinstance(value, list):
            found[(keyword,)] = sorted(map(canonical_json, value))
        else:
            found[(keyword,)] = canonical_json(value)
    return found


class Pairing(NamedTuple, Generic[T]):
    """Old and new items that stand for each other, and those that have no partner."""

    pairs: list[tuple[T, T]]
    removed: list[T]
    added: list[T]


def pair_up(
    old: list[T], new: list[T], tests: Sequence[Callable[[T, T], bool]]
) -> Pairing[T]:
    """Pair items that have no names, by each test of likeness in turn.

    If equally many are then left on both sides, they are paired in order.
    """
    pairs = []
    removed, added = list(old), list(new)
    has_choice = len(old) + len(new) > 2
    for is_alike in tests if has_choice else ():
        for item in list(removed):
            partner = next((each for each in added if is_alike(item, each)), None)
            if partner is not None:
                pairs.append((item, partner))
                removed.remove(item)
                added.remove(partner)
    if len(removed) == len(added):
        return Pairing([*pairs, *zip(removed, added, strict=True)], [], [])
    return Pairing(pairs, removed, added)
