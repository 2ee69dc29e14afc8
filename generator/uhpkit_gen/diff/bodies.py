"""Compares the bodies of requests and replies, one media type at a time."""

from collections.abc import Iterator, Mapping

from uhpkit_gen import ir
from uhpkit_gen.diff import serialisation
from uhpkit_gen.diff.changes import BREAKING, HARMLESS, Location, Side, SpecChange
from uhpkit_gen.diff.schemas import SchemaComparer, Use
from uhpkit_gen.ir import content, replies, streams
from uhpkit_gen.openapi.documents import Node

_FORMS: Mapping[str, ir.Location] = {
    "multipart/form-data": "multipart",
    "application/x-www-form-urlencoded": "urlencoded",
}


def compare(
    old: Node, new: Node, where: Location, schemas: SchemaComparer
) -> Iterator[SpecChange]:
    """Compare the `content` of a request body or a response, and enqueue its schemas."""
    before, after = dict(replies.media_types(old)), dict(replies.media_types(new))
    # A client says which replies it accepts, but cannot choose what a webhook sends.
    is_imposed = where.is_reversed and where.side == Side.REPLY
    for name in before | after:
        if name not in after:
            yield where.change(BREAKING, f"the media type {name} is removed")
        elif name not in before:
            effect = BREAKING if is_imposed and before else HARMLESS
            yield where.change(effect, f"the media type {name} is added")
        else:
            yield from _compare_media(name, before[name], after[name], where, schemas)


def _compare_media(
    media_type: str, old: Node, new: Node, where: Location, schemas: SchemaComparer
) -> Iterator[SpecChange]:
    name = media_type.partition(";")[0]
    was, now, use = old / "schema", new / "schema", Use.JSON
    if name in _FORMS:
        use = Use.FORM
        yield from serialisation.compare_fields(old, new, where, _FORMS[name])
    elif streams.is_typed(name, old) or streams.is_typed(name, new):
        was, now = _item_schema(old), _item_schema(new)
        use = Use.EVENT if name == streams.EVENT_STREAM else Use.JSON
    elif not content.is_json(name) and content.is_raw(was) and content.is_raw(now):
        use = Use.TEXT
    schemas.enqueue([was], [now], where, use)


def _item_schema(media: Node) -> Node:
    """The schema of each item of a stream. `schema` may describe one item, or all."""
    if "itemSchema" in media:
        return media / "itemSchema"
    schema = media / "schema"
    return schema.resolved() / "items" if "items" in schema.resolved() else schema
