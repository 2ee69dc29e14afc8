"""Checks that no schema is composed of itself, or of too long a chain of others."""

from collections.abc import Iterable, Iterator

from uhpkit_gen.errors import NodePath, SpecError
from uhpkit_gen.openapi import keywords
from uhpkit_gen.openapi.documents import Node

MAX_COMPOSITION_DEPTH = 32

_IN_PLACE = frozenset(
    ("$ref", "allOf", *keywords.UNIONS, "not", "if", "then", "else", "dependentSchemas")
)


def find_errors(schemas: Iterable[Node]) -> list[SpecError]:
    """Find each loop and each long chain, once."""
    heights: dict[NodePath, int] = {}

    def height(schema: Node, above: tuple[NodePath, ...]) -> int:
        if schema.path in above:
            raise schema.error(
                "this schema is defined by itself; refer to it only from properties or items"
            )
        if schema.path not in heights and len(above) <= MAX_COMPOSITION_DEPTH:
            chain = (*above, schema.path)
            heights[schema.path] = 0  # If it fails, those that use it need not.
            below = (height(each, chain) for each in _applied_in_place(schema))
            heights[schema.path] = max(below, default=-1) + 1
        if len(above) + heights.get(schema.path, 0) > MAX_COMPOSITION_DEPTH:
            raise schema.error(
                "$ref, allOf and unions chain past the limit of "
                f"{MAX_COMPOSITION_DEPTH}; shorten the chain"
            )
        return heights[schema.path]

    errors = {}
    for schema in schemas:
        try:
            height(schema, ())
        except SpecError as error:
            errors[error.path] = error
    return list(errors.values())


def _applied_in_place(schema: Node) -> Iterator[Node]:
    """The subschemas that apply to the same value as the schema does."""
    if not isinstance(schema.value, dict) or _IN_PLACE.isdisjoint(schema.value):
        return
    if "$ref" in schema:
        yield schema.target()
    for keyword in ("allOf", *keywords.UNIONS):
        yield from (schema / keyword).elements()
    yield from (schema / key for key in ("not", "if", "then", "else") if key in schema)
    yield from (child for _, child in (schema / "dependentSchemas").members())
