"""Describes the parameters of an operation, and the parts of a multipart body."""

import re
from dataclasses import replace
from typing import Literal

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
    required = node.get("required", False)
    parameter = _describe_value(name, location, node / "schema", required)
    if parameter.many and not (location == "query" and node.get("explode", True)):
        parameter = replace(parameter, many="comma")
    return replace(parameter, slashes=bool(node.get("x-uhp-slashes")))


def _describe_part(name: str, schema: Node, required: bool) -> ir.ParameterDef:
    items = _items_of(schema)
    if not content.is_file(items or schema):
        return _describe_value(name, "form", schema, required)
    content.check_unconstrained(schema, allowed="items")
    content.check_unconstrained(items or schema)
    return ir.ParameterDef(
        name,
        "file",
        schema,
        items or schema,
        required,
        many="repeated" if items else None,
    )


def _describe_value(
    name: str,
    location: Literal["path", "query", "header", "form"],
    schema: Node,
    required: bool,
) -> ir.ParameterDef:
    """Describe a scalar, or a list of them that is sent by repeating its name."""
    items = _items_of(schema)
    _check_scalar(items or schema)
    default = fields.default_of(schema)
    many: Literal["repeated"] | None = "repeated" if items else None
    return ir.ParameterDef(
        name, location, schema, items or schema, required, default, many
    )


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
    is_untyped = types == analysis.ANY_TYPE - {"null"} and not analysis.is_object(
        schema
    )
    if not is_untyped and (not types or types & {"array", "object"}):
        raise schema.unsupported("a parameter that is not a scalar or a list of them")
