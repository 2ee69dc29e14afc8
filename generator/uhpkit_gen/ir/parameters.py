"""Describes the parameters of an operation, and the parts of a multipart body."""

import re

from uhpkit_gen import ir
from uhpkit_gen.ir import content, fields
from uhpkit_gen.openapi import analysis, keywords
from uhpkit_gen.openapi.documents import Node
from uhpkit_gen.openapi.structure import OperationNode, ParameterKey

_SUPPORTED_STYLES = {"path": "simple", "header": "simple", "query": "form"}
# OpenAPI says to ignore these as parameters; the last is every request's own.
_MANAGED_HEADERS = ("accept", "content-type", "authorization", "uhp-version")
_HEADER_NAME = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")


def describe_parameters(operation: OperationNode) -> list[ir.ParameterDef]:
    """Describe an operation's parameters, with the path's first and in its order."""
    listed = operation.parameters()
    nodes = [listed.pop(ParameterKey("path", name)) for name in operation.placeholders]
    for key, node in listed.items():
        if not (key.location == "header" and key.name in _MANAGED_HEADERS):
            nodes.append(node)
    return [_describe_parameter(node) for node in nodes]


def describe_form(media: Node, body_required: bool) -> list[ir.ParameterDef]:
    """Describe each part of a multipart body as a parameter."""
    schema = (media / "schema").resolved()
    for keyword, node in schema.members():
        is_open = keyword == "additionalProperties" and node.value is True
        is_plain = is_open or keyword in ("type", "properties", "required")
        if keyword in keywords.ASSERTIONS and not is_plain:
            raise node.unsupported(f"{keyword!r} on a multipart body")
    if not schema.get("properties"):
        raise media.unsupported("a multipart body with no properties")
    required = schema.get("required", ()) if body_required else ()
    return [
        _describe_part(name, part, name in required)
        for name, part in (schema / "properties").members()
    ]


def _describe_parameter(node: Node) -> ir.ParameterDef:
    name = node.get("name")
    location = node.get("in")
    if location not in _SUPPORTED_STYLES:
        raise node.unsupported(f"a {location} parameter")
    if "content" in node:
        raise node.unsupported("a parameter with 'content' and no 'schema'")
    if node.get("style") not in (None, _SUPPORTED_STYLES[location]):
        raise (node / "style").unsupported(f"the style {node.get('style')!r}")
    if location == "header" and not _HEADER_NAME.fullmatch(name):
        raise (node / "name").error("this is not a valid header name; correct it")
    schema = node / "schema"
    items = _items_of(schema)
    _check_scalar(items or schema)
    return ir.ParameterDef(
        name=name,
        location=location,
        schema=schema,
        items=items,
        required=node.get("required", False),
        default=fields.default_of(schema),
        explode=location == "query" and node.get("explode", True),
        slashes=bool(node.get("x-uhp-slashes")),
    )


def _describe_part(name: str, schema: Node, required: bool) -> ir.ParameterDef:
    items = _items_of(schema)
    if content.is_file(items or schema):
        content.check_unconstrained(schema, allowed="items")
        content.check_unconstrained(items or schema)
        return ir.ParameterDef(name, "file", schema, items, required)
    _check_scalar(items or schema)
    default = fields.default_of(schema)
    return ir.ParameterDef(name, "form", schema, items, required, default)


def _items_of(schema: Node) -> Node | None:
    """The schema of an array's items, if this is the schema of an array."""
    if analysis.possible_types(schema) - {"null"} != {"array"}:
        return None
    for part in analysis.all_of(schema):
        if "items" in part:
            return part / "items"
    raise schema.unsupported("an array parameter with no 'items'")


def _check_scalar(schema: Node) -> None:
    types = analysis.possible_types(schema) - {"null"}
    if types == analysis.ANY_TYPE - {"null"} and not analysis.is_object(schema):
        return  # With no type, it is read as text.
    if not types or types & {"array", "object"}:
        raise schema.unsupported("a parameter that is not a scalar or a list of them")
