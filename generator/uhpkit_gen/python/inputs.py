"""Writes the hints of what an operation takes, and its rows in the table of operations."""

from collections.abc import Iterator

from uhpkit_gen import ir

_HINTS = {
    "file": "Upload",
    "string": "str",
    "integer": "int",
    "number": "float",
    "boolean": "bool",
    "object": "Mapping[str, Any]",
}
_SCALARS = {"string", "integer", "number", "boolean", "null"}
_NO_BOUNDS = (0, None)


def parameter_hint(parameter: ir.ParameterDef) -> str:
    """The hint for a parameter's value."""
    value = parameter.value
    if not parameter.type:
        return _value_hint(value, is_json=parameter.style == "json")
    hints = ["Upload"] if "file" in value.types else []
    if value.items and value.items.has_files:
        hints.append(f"Sequence[{_value_hint(value.items, is_json=False)}]")
    return " | ".join([*hints, f"models.{parameter.type}"])


def _value_hint(value: ir.ValueDef, *, is_json: bool) -> str:
    """The hint for a value that is no model, without its None."""
    if value.is_untyped:
        return "Any" if is_json else "str"  # It gets the text as it was sent.
    if value.literals and _SCALARS.issuperset(value.types):
        hints = [f"Literal[{', '.join(map(repr, value.literals))}]"]
    else:
        hints = [_HINTS[each] for each in value.types if each in _HINTS]
    if value.items:
        item = _value_hint(value.items, is_json=is_json)
        # Only JSON can write a null inside a list.
        if is_json and "null" in value.items.types and item != "None":
            item += " | None"
        hints.append(f"Sequence[{item}]")
    return " | ".join(hints) or "None"


def body_hint(body: ir.BodyDef) -> str:
    """The hint for a request's body."""
    hints = [f"models.{body.type}"] if body.type else []
    return " | ".join([*hints, "Upload"] if body.binary else hints)


def parameter_options(parameter: ir.ParameterDef) -> dict[str, str]:
    """The source of each argument of a `RequestParameter` that is not its default."""
    options = {}
    shape = shape_source(parameter.value, is_json=parameter.style == "json")
    if shape != "Shape(('string',))":
        options["shape"] = shape
    is_scalar = _SCALARS.issuperset(parameter.value.types)
    style, explode = parameter.style, parameter.explode
    # These styles all write a scalar as its text.
    if is_scalar and style not in ("label", "matrix", "json"):
        is_form = parameter.location in ("multipart", "urlencoded")
        style, explode = "content" if is_form else "form", True
    settings = {
        "required": parameter.required and parameter.location != "path",
        "style": style != "form" and style,
        "allow_reserved": parameter.allow_reserved,
        "media_type": parameter.media_type,
        "taken": parameter.taken,
        "slashes": parameter.slashes,
    }
    options |= {key: repr(value) for key, value in settings.items() if value}
    if not explode:
        options["explode"] = "False"
    if parameter.default is not None:
        options["default"] = repr(parameter.default)
    return options


def shape_source(value: ir.ValueDef, *, is_json: bool = False) -> str:
    """The source of the `Shape` for a value."""
    if value.is_untyped and is_json:
        return f"Shape({(*value.types, 'array', 'object', 'null')!r})"
    return f"Shape({', '.join(_shape_arguments(value, is_json))})"


def _shape_arguments(value: ir.ValueDef, is_json: bool) -> Iterator[str]:
    yield repr(tuple(each for each in value.types if is_json or each != "null"))
    if value.items:
        yield f"items={shape_source(value.items, is_json=is_json)}"
    if value.properties:
        rows = (f"{k!r}: {shape_source(each)}" for k, each in value.properties.items())
        yield f"properties={{{', '.join(rows)}}}"
    if value.others:
        yield f"others={shape_source(value.others)}"
    if value.size != _NO_BOUNDS:
        yield f"size={value.size!r}"
    if value.count != _NO_BOUNDS:
        yield f"count={value.count!r}"
