"""Completes the unions that overlays add, so that a new member needs only to be listed.

UHP publishes `Event` as one object with nearly every field optional, and our overlays add
a union with a member for each type. `x-uhp-refines` on the union names the flat schema,
and `x-uhp-unknown` marks the tag of the member that stands for types not yet known.
"""

import copy

from uhpkit_gen.openapi import analysis, keywords, plain_schemas, structure
from uhpkit_gen.openapi.documents import Document, Node

_KEYWORD = "x-uhp-refines"


def complete_unions(document: Document) -> None:
    """Change a valid document, so that plain JSON Schema says what our extensions mean."""
    _inherit_required_fields(document)
    for schema in list(structure.schemas(document)):
        for keyword in keywords.UNIONS:
            if keyword in schema:
                _exclude_known_tags((schema / keyword).elements())


def _exclude_known_tags(members: list[Node]) -> None:
    """Keep a union's unknown member from matching the tags of the others."""
    for unknown in members:
        for key, tag in analysis.property_schemas(unknown):
            if not tag.get("x-uhp-unknown"):
                continue
            others = [each for each in members if each is not unknown]
            known = [v for m in others for v in analysis.property_values(m, key) or ()]
            _exclude(tag, known)


def _exclude(schema: Node, values: list[str]) -> None:
    forbidden = schema.get("not", {"enum": []})
    if not (isinstance(forbidden, dict) and forbidden.keys() == {"enum"}):
        raise (schema / "not").error("beside x-uhp-unknown, 'not' holds only an enum")
    added = [each for each in dict.fromkeys(values) if each not in forbidden["enum"]]
    if added:
        schema.value["not"] = {"enum": forbidden["enum"] + added}


def _inherit_required_fields(document: Document) -> None:
    """Make each member of a union require all that its flat schema does."""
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
    return plain_schemas.reference_to(schema)
