"""Describes the parameters of an operation."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from uhpkit_gen import ir
from uhpkit_gen.ir import content, defaults, values
from uhpkit_gen.ir.identifiers import pascal_case
from uhpkit_gen.ir.lowering import TypeLowering
from uhpkit_gen.openapi.documents import Node
from uhpkit_gen.openapi.structure import OperationNode, ParameterKey

# The first style of each location is its default.
STYLES = {
    "path": ("simple", "label", "matrix"),
    "header": ("simple",),
    "query": ("form", "spaceDelimited", "pipeDelimited", "deepObject"),
    "cookie": ("form", "cookie"),
}
# OpenAPI says to ignore these as parameters; the last is every request's own.
MANAGED_HEADERS = ("accept", "content-type", "authorization", "uhp-version")
_INSTEAD_OF_HEADER = {
    "accept": "list the media types in the `content` of the responses",
    "content-type": "list the media types in the `content` of the request body",
    "authorization": (
        "declare a security scheme, or give the client a bearer token as `api_key=`, "
        "or any other value with `http_client=httpx2.Client(headers=...)`"
    ),
}
_TOKEN = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")
_DEEP_OBJECT_LEVELS = 16


def describe_parameters(
    operation: OperationNode,
    type_prefix: str,
    lowering: TypeLowering,
    keys: Collection[ir.SecuritySchemeDef],
) -> list[ir.ParameterDef]:
    """Describe an operation's parameters, with the path's first and in its order.

    `keys` has the security schemes, whose API keys share the query and the cookies.
    """
    listed = operation.parameters()
    nodes = [listed.pop(ParameterKey("path", name)) for name in operation.placeholders]
    for key, node in listed.items():
        if not (key.location == "header" and key.name in MANAGED_HEADERS):
            nodes.append(node)
        elif key.name in _INSTEAD_OF_HEADER:
            (node / "name").warn(
                f"OpenAPI says to ignore a header parameter named {node.get('name')!r}, "
                f"so it is no argument; {_INSTEAD_OF_HEADER[key.name]}"
            )
    described = [_describe_parameter(node, type_prefix, lowering) for node in nodes]
    return with_taken_names(described, [(each.kind, each.name) for each in keys])


def check_token(name: Node, location: str) -> None:
    """Refuse the name of a header or a cookie if HTTP cannot carry it."""
    if location in ("header", "cookie") and not _TOKEN.fullmatch(name.value):
        raise name.error(f"this is not a valid {location} name; correct it")


def styled(
    name: str, location: ir.Location, schemas: Sequence[Node], options: Node
) -> ir.ParameterDef:
    """Describe a value by the `style` and `explode` of a parameter or an encoding."""
    known = STYLES.get(location, STYLES["query"])
    style = options.get("style", known[0])
    if style not in known:
        raise (options / "style").unsupported(f"the style {style!r} in a {location}")
    style = "form" if style == "cookie" else style
    is_deep = style == "deepObject"
    value = values.describe_value(schemas, levels=_DEEP_OBJECT_LEVELS if is_deep else 1)
    explode = is_deep or options.get("explode", style == "form")
    if not is_deep and _nests(value, lists_repeat=explode and style == "form"):
        schemas[0].warn(
            f"OpenAPI does not say how the style {style!r} writes a nested value, so it "
            "is sent as JSON; use `content` or deepObject to be exact"
        )
    return ir.ParameterDef(
        name=name,
        location=location,
        node=schemas[0],
        value=value,
        style=style,
        explode=explode,
        allow_reserved=(
            location in ("query", "urlencoded") and options.get("allowReserved", False)
        ),
    )


def validated(
    parameter: ir.ParameterDef, schema: Node, type_name: str, lowering: TypeLowering
) -> ir.ParameterDef:
    """Give a parameter what checks it: a named type if it holds objects, or a schema."""
    value = parameter.value
    if not set(value.types) - {"null"}:
        raise schema.unsupported("a parameter that can have no value")
    is_any_json = parameter.style == "json" and value.is_untyped
    if not (value.has_objects or is_any_json):
        return replace(parameter, schema=schema.value)
    return replace(parameter, type=lowering.declare_type(not_null(schema), type_name))


def with_taken_names(
    parameters: Sequence[ir.ParameterDef], others: Iterable[tuple[str, str]] = ()
) -> list[ir.ParameterDef]:
    """Tell each object that is spread over fields which names are not its own."""
    names: dict[str, set[str]] = {}
    for location, name in others:
        names.setdefault(location, set()).add(name)
    for each in parameters:
        names.setdefault(each.location, set()).update(_field_names(each))
    result = []
    for each in parameters:
        if each.is_spread and each.location != "path":
            own = _field_names(each)
            _check_apart(each, parameters)
            each = replace(each, taken=tuple(sorted(names[each.location] - own)))
        result.append(each)
    return result


def _field_names(parameter: ir.ParameterDef) -> set[str]:
    return set(parameter.value.properties) if parameter.is_spread else {parameter.name}


def _check_apart(
    spread: ir.ParameterDef, parameters: Sequence[ir.ParameterDef]
) -> None:
    for other in parameters:
        if other is spread or other.location != spread.location:
            continue
        are_maps = other.is_spread and other.value.others and spread.value.others
        if are_maps or _field_names(other) & _field_names(spread):
            spread.node.warn(
                f"the keys of {spread.name!r} are sent as fields of their own, and a "
                f"server cannot tell them all from {other.name!r}"
            )


def _describe_parameter(
    node: Node, type_prefix: str, lowering: TypeLowering
) -> ir.ParameterDef:
    name = node.get("name")
    location = node.get("in")
    if location not in STYLES:
        raise node.unsupported(f"a {location} parameter")
    check_token(node / "name", location)
    media_type, media = next(iter(content.media_types(node).items()), ("", node))
    schema = content.schema_of(media)
    if content.is_json(media_type):
        value = values.describe_value([schema], levels=0)
        parameter = ir.ParameterDef(name, location, schema, value, style="json")
    else:
        parameter = styled(name, location, [schema], node)
        if media_type and {"array", "object"}.intersection(parameter.value.types):
            raise media.unsupported(f"a structured {media_type} parameter")
    return replace(
        validated(parameter, schema, type_prefix + pascal_case(name), lowering),
        required=node.get("required", False),
        default=defaults.field_default(schema),
        slashes=bool(node.get("x-uhp-slashes")),
    )


def _nests(value: ir.ValueDef, *, lists_repeat: bool) -> bool:
    """Whether a value has a list or an object where only scalars have a spelling."""
    members = [*value.properties.values(), *filter(None, [value.others])]
    inner = [value.items] if value.items else []
    for member in members:
        if lists_repeat and member.items and "object" not in member.types:
            member = member.items
        inner.append(member)
    return any({"array", "object"}.intersection(each.types) for each in inner)


def not_null(schema: Node) -> Node:
    """The other member of a union of one schema and null, or else the schema itself."""
    if content.assertions_of(schema) in ({"anyOf"}, {"oneOf"}):
        found = values.branches(schema, files=False)
        members = [each.node for each in found if each.types != {"null"}]
        if len(members) == 1 and members[0].path[:-2] == schema.path:
            return members[0]
    return schema
