"""Describes the body that an operation takes, in those of its media types that we write."""

from dataclasses import replace
from typing import NamedTuple

from uhpkit_gen import ir
from uhpkit_gen.ir import content, forms, values
from uhpkit_gen.ir.lowering import TypeLowering
from uhpkit_gen.openapi import analysis, keywords
from uhpkit_gen.openapi.documents import Node

_MULTIPART = "multipart/form-data"
_URLENCODED = "application/x-www-form-urlencoded"


class RequestBodyDefs(NamedTuple):
    """A body as one value, as the parts of a multipart form, or as either."""

    body: ir.BodyDef | None
    multipart: ir.MultipartDef | None
    parts: list[ir.ParameterDef]


def describe_body(
    operation: Node, type_prefix: str, lowering: TypeLowering
) -> RequestBodyDefs:
    """Describe a request's body, and warn of each media type that is left out."""
    request = (operation / "requestBody").resolved()
    is_required = request.get("required", False)
    by_type = content.media_types(request)
    sequences = {t: by_type.pop(t) for t in list(by_type) if _is_sequence(by_type[t])}
    multipart = by_type.pop(_MULTIPART, None)
    body = _describe_typed(by_type, f"{type_prefix}Request", lowering)
    body = _with_raw(body, by_type)
    if multipart and body and not _adds_to(body, multipart):
        by_type[_MULTIPART], multipart = multipart, None
    for media_type, media in (by_type | sequences).items():
        if not (body or multipart):
            raise media.unsupported(f"a structured {media_type} body")
        media.warn(f"the {media_type} body is left out, and another kind is sent")
    if not multipart:
        return RequestBodyDefs(body and replace(body, required=is_required), None, [])
    form, parts = forms.describe_multipart(
        multipart, type_prefix, lowering, is_required=is_required, is_only_kind=not body
    )
    return RequestBodyDefs(body, form, parts)


def _is_sequence(media: Node) -> bool:
    """Whether a body or a part of it is described item by item, as OpenAPI 3.2 allows."""
    parts = [part for _, part in (media / "encoding").members()]
    return any("encoding" in part for part in parts) or any(
        key in each for each in (media, *parts) for key in keywords.FOR_SEQUENCES
    )


def _adds_to(body: ir.BodyDef, multipart: Node) -> bool:
    """Whether parts can say what another kind of body cannot: beside a model, a file."""
    if body.type:
        return forms.has_files(multipart)
    return bool(forms.field_schemas(multipart))


def _describe_typed(
    by_type: dict[str, Node], type_name: str, lowering: TypeLowering
) -> ir.BodyDef | None:
    """Describe the JSON or the form, and remove the media types that this covers."""
    form = by_type.get(_URLENCODED)
    if form and analysis.possible_types(form / "schema") - {"null"} != {"object"}:
        form = form if analysis.is_object(form / "schema") else None
    json_types = [
        media_type
        for media_type, media in by_type.items()
        if content.is_json(media_type)
        or (
            media_type in ("*/*", "application/*")
            and not content.is_raw(media / "schema")
        )
    ]
    if not (json_types or form):
        return None
    chosen = json_types[0] if json_types else _URLENCODED
    schema = content.schema_of(by_type[chosen])
    for media_type in json_types:
        if content.schema_of(by_type[media_type]).value == schema.value:
            del by_type[media_type]
    name = lowering.declare_type(schema, type_name)
    sent_as = next((each for each in json_types[:1] if "*" not in each), None)
    body = ir.BodyDef(name, sent_as or ("application/json" if json_types else chosen))
    if not form or form.get("schema") != schema.value:
        return body
    del by_type[_URLENCODED]
    if json_types:
        form.warn(f"the {_URLENCODED} body is left out of the client, which sends JSON")
    return replace(body, form=forms.describe_urlencoded(form))


def _with_raw(body: ir.BodyDef | None, by_type: dict[str, Node]) -> ir.BodyDef | None:
    """Add the bodies that are passed on as bytes, and remove their media types."""
    schemas = {
        media_type: media / "schema"
        for media_type, media in by_type.items()
        if not content.is_json(media_type) and _is_raw(media / "schema")
    }
    if not schemas:
        return body
    for media_type in schemas:
        del by_type[media_type]
    body = replace(
        body or ir.BodyDef(),
        binary=True,
        binary_media_type=content.only_media_type(list(schemas)),
    )
    first, *others = schemas.values()
    if any(each.value != first.value for each in others):
        for schema in schemas.values():
            content.check_unconstrained(schema)
    elif content.is_file(first):
        content.check_unconstrained(first, allowed=keywords.LENGTH_LIMITS)
        return replace(body, size=values.bounds([first], keywords.LENGTH_LIMITS))
    elif content.constraints_of(first):
        return replace(body, text=first)
    return body


def _is_raw(schema: Node) -> bool:
    is_text = analysis.possible_types(schema) == {"string", "null"}
    return is_text or content.is_raw(schema)
