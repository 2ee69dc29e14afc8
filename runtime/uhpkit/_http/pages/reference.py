"""`/docs`: an OpenAPI document as one page to read."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

from markupsafe import Markup

from uhpkit._http.pages import rendering
from uhpkit_api._support.openapi_served import component_of, operations, resolve

Json: TypeAlias = dict[str, Any]

_FACTS = {
    "default": "default",
    "format": "format",
    "minimum": "at least",
    "maximum": "at most",
    "minLength": "min. length",
    "maxLength": "max. length",
    "minItems": "min. items",
    "maxItems": "max. items",
    "pattern": "matches",
}
_LISTS = {"enum": "one of", "examples": "such as"}
_COMBINERS = {"oneOf": " or ", "anyOf": " or ", "allOf": " and "}
_SHARED_HEADER = "UHP-Version"  # Every operation takes it, so the introduction has it.


class Field(NamedTuple):
    """A row of a table: a parameter, or a property of an object."""

    name: str
    type: Markup
    is_required: bool
    description: str
    facts: list[tuple[str, list[str]]]
    """What limits its values: a label, and the values that go with that."""
    place: str = ""


class Shape(NamedTuple):
    """A schema, as its type and the rows of its properties."""

    type: Markup
    description: str
    facts: list[tuple[str, list[str]]]
    fields: list[Field]


class Message(NamedTuple):
    """A request's body or a reply, with its shape in each media type."""

    status: str
    description: str
    shapes: dict[str, Shape]


class Operation(NamedTuple):
    """One method on one path."""

    id: str
    method: str
    path: str
    summary: str
    parameters: list[Field]
    body: Message | None
    replies: list[Message]
    refusals: list[str]
    """The statuses of its errors, which all have the same body."""


def page(document: Json) -> bytes:
    """Return the page of a document in which each operation has an id and one tag."""
    chapters: dict[str, list[Operation]] = {tag["name"]: [] for tag in document["tags"]}
    for path, method, operation in operations(document):
        shown = _operation(document, path, method, operation)
        chapters[operation["tags"][0]].append(shown)
    schemas = document["components"]["schemas"]
    refused = document["components"]["responses"]["Refused"]["content"]
    examples = refused["application/json"]["examples"].values()
    return rendering.render(
        "reference.html",
        info=document["info"],
        tags=document["tags"],
        chapters=chapters,
        schemas={name: _shape(schemas[name]) for name in sorted(schemas)},
        errors=sorted(
            (each["summary"].split(), each["value"]["error"]["message"])
            for each in examples
        ),
    )


def _operation(document: Json, path: str, method: str, operation: Json) -> Operation:
    body = resolve(document, operation.get("requestBody"))
    replies = sorted(operation["responses"].items())
    return Operation(
        id=operation["operationId"],
        method=method.upper(),
        path=path,
        summary=operation.get("summary", ""),
        parameters=[
            _parameter(each)
            for each in operation["parameters"]
            if each["name"] != _SHARED_HEADER
        ],
        body=_message("", body) if body else None,
        replies=[
            _message(status, resolve(document, reply))
            for status, reply in replies
            if status < "4"
        ],
        refusals=[status for status, _ in replies if status >= "4"],
    )


def _parameter(parameter: Json) -> Field:
    schema = parameter.get("schema", {})
    return Field(
        parameter["name"],
        _type(schema),
        parameter.get("required", False),
        parameter.get("description") or schema.get("description", ""),
        _facts(schema),
        parameter["in"],
    )


def _message(status: str, message: Json) -> Message:
    content = message.get("content", {})
    shapes = {
        media_type: _shape(each.get("schema", {"format": "binary"}))
        for media_type, each in content.items()
    }
    return Message(status, message.get("description", ""), shapes)


def _shape(schema: Json) -> Shape:
    description = schema.get("description", "")
    return Shape(_type(schema), description, _facts(schema), list(_fields(schema)))


def _fields(schema: Json | bool, prefix: str = "") -> Iterator[Field]:
    """Yield an object's properties, each followed by those of any unnamed object in it."""
    if isinstance(schema, bool):
        return
    for name, member in schema.get("properties", {}).items():
        details = member if isinstance(member, dict) else {}
        yield Field(
            prefix + name,
            _type(member),
            name in schema.get("required", ()),
            details.get("description", ""),
            _facts(details),
        )
        yield from _fields(member, f"{prefix}{name}.")
    yield from _fields(schema.get("items", True), f"{prefix.removesuffix('.')}[].")
    yield from _fields(schema.get("additionalProperties", True), f"{prefix}*.")
    for keyword in _COMBINERS:
        for alternative in schema.get(keyword, ()):
            yield from _fields(alternative, prefix)


def _type(schema: Json | bool) -> Markup:
    """Return a schema's type in words, with a link for each schema that it names."""
    if isinstance(schema, bool):
        return Markup("any" if schema else "not allowed")
    if "$ref" in schema:
        _, name = component_of(schema["$ref"])
        return Markup('<a href="#schema-{0}">{0}</a>').format(name)
    if "const" in schema:
        return Markup("<code>{}</code>").format(json.dumps(schema["const"]))
    if schema.get("format") == "binary":
        return Markup("bytes")
    for keyword, word in _COMBINERS.items():
        members = dict.fromkeys(map(_type, schema.get(keyword, ())))
        if members.keys() - {"any"}:
            return Markup(word).join(each for each in members if each != "any")
    names = schema.get("type", "object" if "properties" in schema else "any")
    names = [names] if isinstance(names, str) else names
    return Markup(" or ").join(_plain_type(name, schema) for name in names)


def _plain_type(name: str, schema: Json) -> str:
    if name == "array" and "items" in schema:
        label, inner = "list", _type(schema["items"])
    elif name == "object" and isinstance(schema.get("additionalProperties"), dict):
        label, inner = "map", _type(schema["additionalProperties"])
    else:
        return name
    return Markup("{} of ({})" if " or " in inner else "{} of {}").format(label, inner)


def _facts(schema: Json) -> list[tuple[str, list[str]]]:
    facts = [(label, schema[key]) for key, label in _LISTS.items() if key in schema]
    facts += [
        (label, [schema[key]])
        for key, label in _FACTS.items()
        if schema.get(key, "binary") != "binary"
    ]
    if schema.get("deprecated"):
        facts.append(("deprecated", []))
    shown = [(label, list(map(_value, values))) for label, values in facts]
    items = schema.get("items")
    if isinstance(items, dict):
        shown += [(f"each {label}", values) for label, values in _facts(items)]
    return shown


def _value(value: object) -> str:
    return value if value and isinstance(value, str) else json.dumps(value)
