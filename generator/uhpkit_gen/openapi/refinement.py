"""Carries what a flat schema requires over to the members of the union that refines it.

UHP publishes `Event` as one object with nearly every field optional, and our overlays add
a union with a member for each type. `x-uhp-refines` on the union names the flat schema.
"""

import copy
from urllib.parse import quote

from uhpkit_gen.openapi import analysis, structure
from uhpkit_gen.openapi.documents import Document, Node, pointer

_KEYWORD = "x-uhp-refines"


def inherit_required_fields(document: Document) -> None:
    """Change a valid document, so that each member requires all that its flat schema does."""
    schemas = structure.named_schemas(document)
    for union in schemas.values():
        if _KEYWORD not in union:
            continue
        flat = schemas.get(str(union.get(_KEYWORD)))
        members = [each.resolved() for each in (union / "oneOf").elements()]
        if flat is None or not all(analysis.is_object(each) for each in members):
            raise (union / _KEYWORD).error(
                f"{_KEYWORD} names another schema, and belongs on a oneOf of objects"
            )
        for member in members:
            _inherit(member, analysis.all_of(flat))


def _inherit(member: Node, flat_parts: list[Node]) -> None:
    required = [key for part in flat_parts for key in part.get("required", ())]
    combined = member.get("required", []) + required
    member.value["required"] = list(dict.fromkeys(combined))
    properties = member.value.setdefault("properties", {})
    for part in flat_parts:
        for key, schema in (part / "properties").members():
            if key in required and key not in properties:
                properties[key] = _copy_or_reference(schema)


def _copy_or_reference(schema: Node) -> object:
    """A copy of a scalar's schema, or a reference where a copy would declare a class."""
    is_scalar = analysis.possible_types(schema).isdisjoint({"object", "array"})
    if is_scalar or "$ref" in schema:
        return copy.deepcopy(schema.value)
    return {"$ref": quote(pointer(schema.path), safe="#/$")}
