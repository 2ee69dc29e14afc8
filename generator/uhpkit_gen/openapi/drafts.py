"""Reads a schema by the rules of its draft, and restates it in JSON Schema 2020-12."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from uhpkit_gen.openapi import keywords, structure
from uhpkit_gen.openapi.documents import Node, NodePath

DRAFT_7 = "http://json-schema.org/draft-07/schema"
DRAFT_2019_09 = "https://json-schema.org/draft/2019-09/schema"
DRAFT_2020_12 = "https://json-schema.org/draft/2020-12/schema"

_NAMES = {DRAFT_7: "draft 7", DRAFT_2019_09: "draft 2019-09", DRAFT_2020_12: "2020-12"}
_OPENAPI_DIALECT = re.compile(r"https://spec\.openapis\.org/oas/3\.[12]/dialect/.+")
# The keywords of other drafts, which mean nothing in this one.
_LACKING = {
    DRAFT_7: frozenset(keywords.UNEVALUATED).union(
        ("prefixItems", "minContains", "maxContains", "$recursiveRef", "$dynamicRef"),
        ("dependentRequired", "dependentSchemas"),
    ),
    DRAFT_2019_09: frozenset(("prefixItems", "dependencies", "$dynamicRef")),
}
_IGNORED_BESIDE_REFERENCE = keywords.ASSERTIONS.union(
    ("dependencies", "additionalItems", "discriminator"),
    (
        "format",
        "default",
        "readOnly",
        "writeOnly",
        "contentEncoding",
        "contentMediaType",
    ),
) - {"$ref"}


class Member(NamedTuple):
    """A value in a schema, where 2020-12 has it within that schema, and what it holds."""

    path: NodePath
    node: Node
    slot: structure.Slot | None


def identify(uri: object) -> str:
    """The draft that a `$schema` names. The name of any other dialect stays as it is."""
    text = str(uri).rstrip("#")
    if _OPENAPI_DIALECT.fullmatch(text):
        return DRAFT_2020_12
    address = text.partition("://")[2]
    return next((each for each in _NAMES if each.endswith(f"://{address}")), text)


def is_read(dialect: str) -> bool:
    """Whether we know the rules of a dialect that `identify` gave."""
    return dialect in _NAMES


def is_older(dialect: str) -> bool:
    """Whether schemas in a dialect need to be restated."""
    return dialect in _LACKING


def restate(schema: Node, draft: str, *, has_unevaluated: bool) -> Iterator[Member]:
    """The members of a schema in an older draft, with a warning for each that it ignores.

    `has_unevaluated` says whether `unevaluatedItems` may apply along with the schema.
    """
    ignores_siblings = draft == DRAFT_7 and "$ref" in schema
    is_tuple = isinstance(schema.get("items"), list)
    hides_contains = draft == DRAFT_2019_09 and has_unevaluated
    last = []
    for key, node in schema.members():
        if ignores_siblings and key in _IGNORED_BESIDE_REFERENCE:
            node.warn(f"draft 7 ignores {key!r} beside $ref; put the $ref in an allOf")
        elif key in _LACKING[draft]:
            node.warn(f"{key!r} is no keyword in {_NAMES[draft]}, and is ignored")
        elif key == "items" and is_tuple:
            yield _member(node, "prefixItems")
        elif key == "additionalItems":
            if is_tuple:  # Beside any other `items`, it has no effect.
                yield _member(node, "items")
        elif key == "dependencies" and isinstance(node.value, dict):
            yield from _dependencies(node)
        elif hides_contains and key in ("contains", "minContains", "maxContains"):
            # Only since 2020-12 do its matches count as evaluated. `not` forgets them.
            index = len((schema / "allOf").elements())
            last.append(_member(node, key, within=("allOf", index, "not", "not")))
        else:
            yield _member(node, key)
    yield from last


def _member(node: Node, keyword: str, within: NodePath = ()) -> Member:
    return Member((*within, keyword), node, structure.slot("schema", keyword))


def _dependencies(dependencies: Node) -> Iterator[Member]:
    for key, node in dependencies.members():
        if isinstance(node.value, list):
            yield Member(("dependentRequired", key), node, None)
        else:
            yield Member(("dependentSchemas", key), node, ("one", "schema"))
