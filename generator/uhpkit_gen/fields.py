"""Turns the properties of an object's parts into the fields of a model."""

from collections.abc import Callable, Sequence
from collections.abc import Set as AbstractSet
from itertools import pairwise
from typing import Any

from pydantic import BaseModel

from uhpkit_gen import analysis, ir, names, payloads
from uhpkit_gen.documents import Document, Node
from uhpkit_gen.parts import Part, Site, having

_RESERVED = names.HINT_NAMES.union(dir(BaseModel), ["l", "self", "mro", "register"])


def doc(sites: Sequence[Site]) -> str:
    texts = (site.node.get("description") for site in sites)
    return next((text for text in texts if text), "")


def default_of(*schemas: Node) -> object:
    """The most specific default, if it is valid and safe to share between instances."""
    stated = [part for part in analysis.conjuncts(*schemas[::-1]) if "default" in part]
    value = stated[0].get("default") if stated else None
    if not isinstance(value, str | int | float):
        return None
    if not all(payloads.is_valid(schema, value) for schema in schemas):
        (stated[0] / "default").warn("this default breaks its schema, and is not used")
        return None
    return int(value) if isinstance(value, float) and value.is_integer() else value


def take(
    parts: list[Part], lower: Callable[[Sequence[Site]], tuple[ir.Shape, Any]]
) -> tuple[tuple[ir.Field, ...], bool]:
    """The fields, and whether they are all that the object may have."""
    sites: dict[str, list[Site]] = {}
    owners: dict[str, Part] = {}
    for part in having("properties", parts):
        for key in part.left["properties"]:
            site = part.site("properties", key, suffix=names.pascal(key))
            sites.setdefault(key, []).append(site)
            owners.setdefault(key, part)
        part.left["properties"] = dict.fromkeys(part.left["properties"], True)
    required = {key for part in parts for key in part.left.get("required", ())}
    attributes = names.Scope(_RESERVED).claim_all({k: names.snake(k) for k in sites})

    found = []
    for key, attribute in attributes.items():
        shape, owners[key].left["properties"][key] = lower(sites[key])
        default = default_of(*(site.node for site in sites[key]))
        found.append(
            ir.Field(attribute, key, shape, key in required, default, doc(sites[key]))
        )
    closed = [_spend(part.left, sites.keys()) for part in parts]
    return tuple(found), any(closed)


def joined_texts(schema: Node, found: Sequence[ir.Field]) -> dict[str, tuple[str, ...]]:
    """One whose name a real field has taken gives way to it."""
    taken = {each.attribute for each in found}
    scope = names.Scope(_RESERVED | taken)
    return {
        scope.claim(names.snake(name)): tuple(steps)
        for name, steps in schema.get("x-uhp-joined-text", {}).items()
        if names.snake(name) not in taken
    }


def arrivals(schema: Node, older: Sequence[Document]) -> dict[str, str]:
    """The version that brought each optional property that the schema once lacked.

    One that an overlay added is not the protocol's, and holds under every version.
    """
    optional = [
        key
        for key, each in (schema / "properties").members()
        if key not in schema.get("required", ())
        and each.path not in schema.document.origins
    ]
    since: dict[str, str] = {}
    for document, following in pairwise([*older, schema.document]):
        earlier = document.at(schema.path)
        if "properties" in earlier:
            lacking = [key for key in optional if key not in earlier / "properties"]
            since |= dict.fromkeys(lacking, following.data["info"]["version"])
    return since


def _spend(left: dict[str, Any], keys: AbstractSet[str]) -> bool:
    """Drop what fields state from one part, and say whether it closes the model."""
    named = left.pop("properties", {})
    closes = (
        left.get("additionalProperties") is False
        and "patternProperties" not in left
        and named.keys() == keys
    )
    if closes or left.get("additionalProperties") in (True, {}):
        del left["additionalProperties"]
    if "additionalProperties" not in left:
        named = {key: rest for key, rest in named.items() if rest is not True}
    if named:
        left["properties"] = named
    if missing := [key for key in left.pop("required", ()) if key not in keys]:
        left["required"] = missing
    return closes
