"""Describes replies that are streams: server-sent events, and sequences of JSON values.

The `itemSchema` of an event stream describes a whole event, whose `data` is a string that
may hold JSON. Its model has that JSON parsed, so it is made from a rewritten schema.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from uhpkit_gen import ir
from uhpkit_gen.ir import content
from uhpkit_gen.ir.identifiers import pascal_case
from uhpkit_gen.ir.lowering import TypeLowering
from uhpkit_gen.openapi import analysis, keywords, structure
from uhpkit_gen.openapi.documents import Node

EVENT_STREAM = "text/event-stream"

_SEQUENCE_ENDINGS = ("jsonl", "ndjson", "jsonlines", "json-seq")
_EVENT_FIELDS = {"event", "data", "id", "retry", "comment"}
_PLAIN_EVENT = {
    "description": "A server-sent event.",
    "type": "object",
    "properties": {
        "event": {"type": "string"},
        "data": {"type": "string", "default": ""},
        "id": {"type": "string"},
        "retry": {"type": "integer", "minimum": 0},
    },
}
_COMBINING = {"$ref", "allOf", *keywords.UNIONS}
_MAX_KINDS = 1000


def is_stream(media_type: str) -> bool:
    """Whether a media type is one of a stream that we can split into items."""
    name = media_type.partition(";")[0]
    return name == EVENT_STREAM or name.endswith(_SEQUENCE_ENDINGS)


def is_typed(media_type: str, media: Node) -> bool:
    """Whether a reply is a stream whose items the document describes."""
    return is_stream(media_type) and (
        "itemSchema" in media or not content.is_raw(media / "schema")
    )


def describe(
    status: int | str, media_type: str, media: Node, stem: str, lowering: TypeLowering
) -> ir.ReplyDef:
    """Describe a typed stream. The names of its inline schemas start with `stem`."""
    schema = media / "schema"
    item = media / "itemSchema"
    if "itemSchema" not in media and "items" in schema.resolved():
        item = schema.resolved() / "items"  # The whole stream, seen as an array.
    if not media_type.startswith(EVENT_STREAM):
        name = lowering.declare_type(
            schema if item.value is None else item, f"{stem}Item"
        )
        return ir.ReplyDef(status, "json_lines", media_type, name)
    if item.value is not None:
        kinds = _event_kinds(item)
        if kinds and all(kind.fields <= _EVENT_FIELDS for kind in kinds):
            if any(kind.fields for kind in kinds):
                return _describe_events(status, item, kinds, stem, lowering)
            if "itemSchema" in media:
                return describe_untyped(status, media_type, media, lowering)
    if "itemSchema" in media:
        if content.is_raw(item):
            item.warn("this describes no server-sent event, so it is left out")
            return describe_untyped(status, media_type, media, lowering)
        item.warn("this describes no server-sent event, so it is read as its data")
        schema = item
    name = lowering.declare_type(schema, f"{stem}Event")
    return ir.ReplyDef(status, "json_events", EVENT_STREAM, name)


def describe_untyped(
    status: int | str, media_type: str, media: Node, lowering: TypeLowering
) -> ir.ReplyDef:
    """Describe a stream of which the document gives only the media type."""
    root = media.document.root
    if not media_type.startswith(EVENT_STREAM):
        name = lowering.declare_type(_add_schema(root, "x-any-item", {}), "JsonLine")
        return ir.ReplyDef(status, "json_lines", media_type, name)
    schema = _add_schema(root, "x-server-sent-event", _PLAIN_EVENT)
    name = lowering.declare_type(schema, "ServerSentEvent")
    return ir.ReplyDef(status, "whole_events", EVENT_STREAM, text_type=name)


def find_stream_flag(
    operation: structure.OperationNode, replies: Sequence[ir.ReplyDef]
) -> str | None:
    """The key of a body by which a caller asks for a stream, as in OpenAI's API."""
    has_choice = any(r.is_stream for r in replies) and any(r.is_value for r in replies)
    if not has_choice or any(key.name == "stream" for key in operation.parameters()):
        return None
    if any(each.form == "bytes" for each in replies):
        return None  # Only the caller knows whether a download is to be a stream.
    media = content.media_types((operation.node / "requestBody").resolved())
    if not media or media.keys() - {"application/json", "multipart/form-data"}:
        return None
    has_flag = all(_has_stream_key(each / "schema") for each in media.values())
    return "stream" if has_flag else None


def _has_stream_key(body: Node) -> bool:
    flags = _properties(analysis.all_of(body), "stream")
    types = [analysis.possible_types(each) - {"null"} for each in flags]
    return {"boolean"} in types and analysis.is_object(body)


@dataclass(frozen=True)
class _EventKind:
    """One of the kinds of event that an `itemSchema` allows."""

    parts: Sequence[Node]
    """The schemas that apply to the event, apart from how they are combined."""
    data: Sequence[Node]
    """Likewise for its data."""

    @property
    def fields(self) -> set[str]:
        return {key for part in self.parts for key in part.get("properties", ())}

    @property
    def has_json(self) -> bool:
        """Whether the data is JSON. A schema that allows no string is that of the JSON."""
        if "string" not in analysis.declared_types(*self.data):
            return True
        if any("contentEncoding" in each for each in self.data):
            return False
        labels = [str(each.get("contentMediaType", "")) for each in self.data]
        if any(labels):
            return any(each.partition(";")[0].endswith("json") for each in labels)
        return any("contentSchema" in e or "properties" in e for e in self.data)

    @property
    def name(self) -> str:
        """The event's name, if it has just one."""
        schemas = analysis.all_of(*_properties(self.parts, "event"))
        values = analysis.closed_values(schemas) or ()
        return str(values[0]) if len(values) == 1 else ""

    def schema(self) -> dict[str, Any]:
        """A schema of the event, in which data that is JSON has been parsed."""
        members = []
        for part in self.parts:
            own = _own_keywords(part)
            if "data" in own.get("properties", ()):
                own["properties"] = own["properties"] | {"data": True}
            members.append(own)
        if self.data:
            members.append({"properties": {"data": {"allOf": self._data_schemas()}}})
        return {"type": "object", "allOf": members}

    def _data_schemas(self) -> list[Any]:
        if not self.has_json:
            return [_own_keywords(each) for each in self.data]
        holders = [each for each in self.data if "contentSchema" in each]
        if not holders and not any("contentMediaType" in each for each in self.data):
            return [each.value for each in _properties(self.parts, "data")]
        for each in self.data:
            if _own_keywords(each).keys() - {"type"}:
                each.warn("the data is parsed, so the limits on its text are left out")
        return [each.get("contentSchema") for each in holders] or [True]


def _describe_events(
    status: int | str,
    item: Node,
    kinds: Sequence[_EventKind],
    stem: str,
    lowering: TypeLowering,
) -> ir.ReplyDef:
    """Declare a type for the events with JSON data, and one for those with text."""
    with_json = [kind for kind in kinds if kind.has_json]
    with_text = [kind for kind in kinds if not kind.has_json]
    if len(kinds) == 1 and with_text:
        name = lowering.declare_type(item, f"{stem}Event")
        return ir.ReplyDef(status, "whole_events", EVENT_STREAM, text_type=name)

    def declare(group: Sequence[_EventKind], label: str) -> str | None:
        if not group:
            return None
        schemas = [kind.schema() for kind in group]
        for kind, schema in zip(group, schemas, strict=True):
            if kind.name and len(kinds) > 1:
                schema["x-uhp-name"] = f"{stem}{pascal_case(kind.name)}Event"
        value = schemas[0] if len(schemas) == 1 else {"anyOf": schemas}
        node = _add_schema(item, f"x-{label.lower()}-events", value)
        infix = label if with_json and with_text else ""
        return lowering.declare_type(node, f"{stem}{infix}Event")

    json_type, text_type = declare(with_json, "Json"), declare(with_text, "Text")
    return ir.ReplyDef(status, "whole_events", EVENT_STREAM, json_type, text_type)


def _add_schema(owner: Node, key: str, schema: dict[str, Any]) -> Node:
    """Put a schema of ours in the document, as later stages find schemas by their places."""
    owner.value[key] = schema
    return owner / key


def _event_kinds(item: Node) -> list[_EventKind]:
    """The kinds of event in an `itemSchema`, or none if its items cannot be objects."""
    if "object" not in analysis.possible_types(item):
        return []
    kinds = []
    for parts in _alternatives([item]):
        data = _properties(parts, "data")
        choices = [_EventKind(parts, each) for each in _alternatives(data)]
        # A union of JSON values is one kind of data. A union of strings may be several.
        is_json_union = all(
            "string" not in analysis.declared_types(*each.data) for each in choices
        )
        kinds += choices[:1] if is_json_union else _without_null(choices)
    return kinds


def _without_null(choices: Sequence[_EventKind]) -> list[_EventKind]:
    """Drop the choice of null, which pydantic writes for data that may be absent."""
    return [c for c in choices if analysis.declared_types(*c.data) != {"null"}]


def _alternatives(schemas: Sequence[Node]) -> list[list[Node]]:
    """Multiply out the unions in some schemas, into lists of schemas that apply together."""
    parts = analysis.all_of(*schemas)
    found = [parts]
    for part in parts:
        for keyword in keywords.UNIONS:
            if keyword in part:
                branches = (part / keyword).elements()
                choices = [each for b in branches for each in _alternatives([b])]
                if len(found) * len(choices) > _MAX_KINDS:
                    raise part.unsupported(
                        f"a stream of over {_MAX_KINDS} kinds of event"
                    )
                found = [each + choice for each in found for choice in choices]
    return found


def _properties(parts: Sequence[Node], key: str) -> list[Node]:
    return [part / "properties" / key for part in parts if key in part / "properties"]


def _own_keywords(schema: Node) -> dict[str, Any]:
    if schema.value is False:
        return {"not": True}
    wanted = keywords.ASSERTIONS - _COMBINING
    return {key: node.value for key, node in schema.members() if key in wanted}
