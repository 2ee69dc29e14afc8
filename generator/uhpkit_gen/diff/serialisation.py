"""Compares how parameters and the fields of forms are written, as the generator reads them.

Many keywords make a difference only to some types: `explode` makes none to a number.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from uhpkit_gen import ir
from uhpkit_gen.diff.changes import BREAKING, HARMLESS, Location, SpecChange
from uhpkit_gen.errors import SpecError
from uhpkit_gen.ir import content, forms, parameters, values
from uhpkit_gen.openapi.documents import Node

_DELIMITED = ("spaceDelimited", "pipeDelimited")
_USUAL_PART_TYPES = (None, "text/plain", "application/json", "application/octet-stream")


class _Spelling(NamedTuple):
    """How a value is written."""

    by_kind: Mapping[str, object]
    """Something that is equal for equal ways, for each of scalar, array and object."""
    keeps_reserved: bool = False


def compare_parameters(
    old: Node, new: Node, where: Location, what: str
) -> Iterator[SpecChange]:
    """Compare how a parameter or a header is written."""
    was, now = _parameter_spelling(old), _parameter_spelling(new)
    yield from _compare(was, now, where, f"the {what} is spelled another way")


def compare_fields(
    old: Node, new: Node, where: Location, location: ir.Location
) -> Iterator[SpecChange]:
    """Compare how the fields of two forms are written, given their media types."""
    before, after = forms.field_schemas(old), forms.field_schemas(new)
    for key in [key for key in after if key in before]:
        was = _field_spelling(key, location, before[key], old / "encoding" / key)
        now = _field_spelling(key, location, after[key], new / "encoding" / key)
        message = "the field is encoded another way"
        yield from _compare(was, now, where.child(key), message)


def schema_of(parameter: Node) -> Node:
    """A parameter's schema, which may be under its one media type."""
    return next(iter(content.media_types(parameter).values()), parameter) / "schema"


def is_json(parameter: Node) -> bool:
    """Whether a parameter is sent as one JSON text."""
    return any(map(content.is_json, content.media_types(parameter)))


def _compare(
    old: _Spelling, new: _Spelling, where: Location, message: str
) -> Iterator[SpecChange]:
    # A kind that only one of them has is a change of type, and is reported as that.
    shared = old.by_kind.keys() & new.by_kind.keys()
    if any(old.by_kind[kind] != new.by_kind[kind] for kind in shared):
        yield where.change(BREAKING, message)
    elif old.keeps_reserved != new.keeps_reserved:
        # A server reads a character the same, whether or not it is escaped.
        yield where.change(HARMLESS, "'allowReserved' changes")


def _parameter_spelling(node: Node) -> _Spelling:
    schema = schema_of(node)
    name, location = node.get("name", ""), node.get("in", "header")
    try:
        if is_json(node):
            value = values.describe_value([schema], levels=0)
            return _spelling(
                ir.ParameterDef(name, location, schema, value, style="json")
            )
        return _spelling(parameters.styled(name, location, [schema], node))
    except SpecError:
        return _as_written(node)


def _field_spelling(
    name: str, location: ir.Location, schemas: list[Node], encoding: Node
) -> _Spelling:
    try:
        return _spelling(forms.describe_field(name, location, schemas, encoding))
    except SpecError:
        return _as_written(encoding)


def _as_written(options: Node) -> _Spelling:
    """The spelling of what cannot be generated, which equals only its like."""
    written = [options.get(key) for key in ("style", "explode", "contentType")]
    return _Spelling(dict.fromkeys(("scalar", "array", "object"), written))


def _spelling(parameter: ir.ParameterDef) -> _Spelling:
    value = parameter.value
    types = set(value.types) - {"null"}
    kinds = {each if each in ("array", "object") else "scalar" for each in types}
    media_type = parameter.media_type
    if media_type in _USUAL_PART_TYPES:
        media_type = None
    by_kind = {k: (_style(parameter, k), value.has_files, media_type) for k in kinds}
    has_text = bool(types - {"integer", "number", "boolean"})
    return _Spelling(by_kind, keeps_reserved=parameter.allow_reserved and has_text)


def _style(parameter: ir.ParameterDef, kind: str) -> tuple[str, bool]:
    """The style and `explode` for one kind of value, the same for all that write it alike."""
    style: str = parameter.style
    explode = parameter.explode
    if (
        style == "content"
    ):  # A form's default: a field for each item, and objects as JSON.
        style, explode = "json" if kind == "object" else "form", True
    is_plain = kind == "scalar" and style in (*_DELIMITED, "deepObject")
    if is_plain or (style in _DELIMITED and explode):
        style = "form"
    is_idle = (
        kind == "scalar" or style == "json" or (style, kind) == ("simple", "array")
    )
    return style, explode and not is_idle
