"""Describes the fields of multipart and URL-encoded bodies, each with its encoding."""

from collections.abc import Sequence
from dataclasses import replace

from uhpkit_gen import ir
from uhpkit_gen.ir import content, defaults, parameters, values
from uhpkit_gen.ir.identifiers import pascal_case
from uhpkit_gen.ir.lowering import TypeLowering
from uhpkit_gen.openapi import analysis, keywords
from uhpkit_gen.openapi.documents import Node

_JSON = "application/json"
# What the arguments of a multipart body state, with no check of the body as a whole.
_PLAIN_KEYWORDS = {"type", "properties", "required", "additionalProperties"}
_PLAIN_KEYWORDS |= {"$ref", "allOf"}
_AROUND_FILES = {"items", *keywords.UNIONS, *keywords.LENGTH_LIMITS}
_AROUND_FILES |= set(keywords.ITEM_LIMITS)


def has_files(media: Node) -> bool:
    """Whether a multipart body has a part that may be a file."""
    return any(
        values.describe_value(schemas, levels=0, files=True).has_files
        for schemas in field_schemas(media).values()
        if not all(map(_is_read_only, schemas))
    )


def describe_urlencoded(media: Node) -> ir.UrlEncodedDef:
    """Describe how each property of a body's type is written in a URL-encoded form."""
    described = [
        describe_field(name, "urlencoded", schemas, media / "encoding" / name)
        for name, schemas in field_schemas(media).items()
    ]
    others = values.other_schemas(values.all_parts([media / "schema"]))
    return ir.UrlEncodedDef(
        fields=tuple(parameters.with_taken_names(described)),
        others=values.describe_value(others, levels=0) if others else values.UNTYPED,
    )


def describe_multipart(
    media: Node,
    type_prefix: str,
    lowering: TypeLowering,
    *,
    is_required: bool,
    is_only_kind: bool,
) -> tuple[ir.MultipartDef, list[ir.ParameterDef]]:
    """Describe a multipart body, and each of its parts as a parameter."""
    schema = media / "schema"
    by_name = field_schemas(media)
    if not by_name:
        raise media.unsupported("a multipart body with no properties")
    parts = analysis.all_of(schema)
    for other in values.other_schemas(parts):
        if other.value not in (True, {}):
            other.warn("parts that `properties` does not name are left out")
    certain = values.property_schemas(parts)
    needs = [
        name
        for name, schemas in by_name.items()
        if any(name in part.get("required", ()) for part in parts)
        and not any(map(_is_read_only, schemas))
    ]
    is_always_sent = is_required and is_only_kind
    stated = {keyword for part in parts for keyword in content.assertions_of(part)}
    is_checked_whole = bool(stated - _PLAIN_KEYWORDS - {"patternProperties"})
    described = []
    for name, schemas in by_name.items():
        encoding = media / "encoding" / name
        type_name = type_prefix + pascal_case(name)
        # A check of the whole form expects the part's text, and not what that spells.
        holder = None if is_checked_whole else _json_holder(schemas, encoding)
        if holder:
            part = _json_part(name, holder, type_name, lowering)
        else:
            for each in filter(content.holds_json, _parts_with_items(schemas)):
                (each / "contentSchema").warn(
                    "this part is passed as text, and its contentSchema is not checked"
                )
            part = describe_field(name, "multipart", schemas, encoding)
            part = _validated(part, schemas, certain.get(name, []), type_name, lowering)
        described.append(replace(part, required=is_always_sent and name in needs))
    whole = None
    if is_checked_whole:
        whole = lowering.declare_type(schema, f"{type_prefix}Form")
    multipart = ir.MultipartDef(
        required=is_required,
        needs=() if is_always_sent else tuple(needs),
        closed=any(
            part.get("additionalProperties") is False
            and "patternProperties" not in part
            for part in parts
        ),
        type=whole,
    )
    return multipart, parameters.with_taken_names(described)


def field_schemas(media: Node) -> dict[str, list[Node]]:
    """The schemas of each field that a form can have, in any member of a union."""
    by_name = values.property_schemas(values.all_parts([media / "schema"]))
    return {
        name: schemas
        for name, schemas in by_name.items()
        if any(each.value is not False for each in schemas)
    }


def _is_read_only(schema: Node) -> bool:
    return any(part.get("readOnly") for part in analysis.all_of(schema))


def describe_field(
    name: str, location: ir.Location, schemas: Sequence[Node], encoding: Node
) -> ir.ParameterDef:
    """Describe a field by its style if its encoding has one, and else by its media type."""
    for header, node in (encoding / "headers").members():
        if header.lower() != "content-type":
            node.warn("the headers of a part are left out")
    value = values.describe_value(schemas, levels=0, files=location == "multipart")
    declared = encoding.get("contentType", "")
    if value.has_files:
        marked = {p.get("contentMediaType") for p in _parts_with_items(schemas)} - {
            None
        }
        declared = declared or ",".join(marked)
    elif any(key in encoding for key in ("style", "explode", "allowReserved")):
        return parameters.styled(name, location, schemas, encoding)
    media_types = [each.strip() for each in declared.split(",") if each.strip()]
    json_types = [each for each in media_types if content.is_json(each)]
    field = ir.ParameterDef(name, location, schemas[0], value, style="content")
    if not value.has_files:
        if json_types and (value.has_objects or json_types == media_types):
            field, media_types = replace(field, style="json"), json_types[:1]
        elif media_types and value.has_objects:
            raise (encoding / "contentType").unsupported(
                f"a structured {declared} part"
            )
    if location != "multipart":
        return field
    return replace(field, media_type=content.only_media_type(media_types))


def _json_holder(schemas: Sequence[Node], encoding: Node) -> Node | None:
    """The schema whose `contentSchema` says all there is to say of a part, if any."""
    if len(schemas) != 1 or encoding.get("contentType") not in (None, _JSON):
        return None
    schema = parameters.not_null(schemas[0].resolved())
    holders = list(filter(content.holds_json, analysis.all_of(schema)))
    is_plain = len(holders) == 1 and not content.constraints_of(schema)
    return holders[0] if is_plain else None


def _json_part(
    name: str, holder: Node, type_name: str, lowering: TypeLowering
) -> ir.ParameterDef:
    """Describe a part as the JSON value that its text holds."""
    schema = holder / "contentSchema"
    value = values.describe_value([schema], levels=0)
    part = ir.ParameterDef(name, "multipart", schema, value, style="json")
    media_type = content.only_media_type([holder.get("contentMediaType")])
    part = replace(part, media_type=media_type)
    return parameters.validated(part, schema, type_name, lowering)


def _parts_with_items(schemas: Sequence[Node]) -> list[Node]:
    parts = values.all_parts(schemas)
    return parts + values.all_parts(p / "items" for p in parts if "items" in p)


def _validated(
    part: ir.ParameterDef,
    schemas: Sequence[Node],
    certain: Sequence[Node],
    type_name: str,
    lowering: TypeLowering,
) -> ir.ParameterDef:
    """Give a part what checks it. `certain` has the schemas that are in no union."""
    if part.value.has_files:
        return _validated_beside_files(part, schemas, type_name, lowering)
    default = defaults.field_default(*certain) if certain else None
    part = replace(part, default=default)
    if all(each.value == schemas[0].value for each in schemas):
        return parameters.validated(part, schemas[0], type_name, lowering)
    return replace(part, schema={"allOf": [each.value for each in certain]})


def _validated_beside_files(
    part: ir.ParameterDef,
    schemas: Sequence[Node],
    type_name: str,
    lowering: TypeLowering,
) -> ir.ParameterDef:
    """Give a part that may be a file what checks its other forms, if it has any."""
    items = part.value.items
    has_list_of_files = bool(items and items.has_files)
    if items and has_list_of_files and {"array", "object"}.intersection(items.types):
        raise schemas[0].unsupported("a list that holds both files and structures")
    taken = {"file", "null", "array"} if has_list_of_files else {"file", "null"}
    found = [b for each in schemas for b in values.branches(each, files=True)]
    others = [each.node for each in found if not each.types <= taken]
    checked = {each.path for each in _parts_with_items(others)}
    for each in _parts_with_items(schemas):
        if each.path not in checked and analysis.possible_types(each) != {"null"}:
            content.check_unconstrained(each, allowed=_AROUND_FILES)
    if len(others) == 1:
        return parameters.validated(part, others[0], type_name, lowering)
    if others:
        return replace(part, schema={"anyOf": [each.value for each in others]})
    return part
