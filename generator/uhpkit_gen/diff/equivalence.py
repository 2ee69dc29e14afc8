"""Decides whether two schemas, or two values, are the same but for how they are written."""

import json
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

from uhpkit_gen.openapi import analysis, keywords, structure
from uhpkit_gen.openapi.documents import Document, Node, NodePath

T = TypeVar("T")

_CACHE_SIZE = 2**16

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
    return (
        schema.value.keys() & WIRE_KEYWORDS if isinstance(schema.value, dict) else set()
    )


def identity(schemas: Sequence[Node]) -> tuple[NodePath, ...]:
    """A key that is equal for every reference to one schema, and empty if it allows all."""
    return tuple(
        part.path
        for part in analysis.all_of(*schemas)
        if part.value is False or wire_keywords(part) - {"$ref"}
    )


def are_alike(old: Node, new: Node, keyword: str | None = None) -> bool:
    """Whether two schemas, or one keyword of each, are written alike but for prose."""
    return _are_alike(_Place.of(old), _Place.of(new), keyword)


class _Place(NamedTuple):
    """Where a schema is, which unlike its node can be the key of a cache."""

    document: Document
    path: NodePath

    @classmethod
    def of(cls, schema: Node) -> "_Place":
        return cls(schema.document, schema.path)


# Pairing the members of unions asks about the same schemas again and again.
@lru_cache(maxsize=_CACHE_SIZE)
def _are_alike(old: _Place, new: _Place, keyword: str | None) -> bool:
    pending = [(_contents(old, keyword), _contents(new, keyword))]
    seen = set()
    for left, right in pending:
        if left.keys() != right.keys():
            return False
        for path, ours in left.items():
            theirs = right[path]
            if not (isinstance(ours, _Place) and isinstance(theirs, _Place)):
                if ours != theirs:
                    return False
            elif (ours, theirs) not in seen:
                seen.add((ours, theirs))
                pending.append((_contents(ours, None), _contents(theirs, None)))
    return True


@lru_cache(maxsize=_CACHE_SIZE)
def _contents(place: _Place, only: str | None) -> dict[NodePath, object]:
    """A schema's subschemas and its other values, by their paths within it."""
    schema = place.document.at(place.path)
    while only is None and wire_keywords(schema) == {"$ref"}:
        schema = schema.target()
    wanted = wire_keywords(schema) if only is None else wire_keywords(schema) & {only}
    found: dict[NodePath, object] = {(): schema.value is False}
    for _, child in structure.children("schema", schema):
        path = child.path[len(schema.path) :]
        if path[0] in wanted:
            found[path] = _Place.of(child)
    for keyword in wanted - {path[0] for path in found if path}:
        value = schema.get(keyword)
        if keyword == "$ref":
            found[(keyword,)] = _Place.of(schema.target())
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
