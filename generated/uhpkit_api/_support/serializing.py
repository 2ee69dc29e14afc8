# uhpkit generated this serializing.py. Do not edit it.
"""Writes a parameter's value in its style, as OpenAPI's table of styles shows it."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import quote

from . import styles
from .api import RequestParameter
from .failures import ArgumentError


class Field(NamedTuple):
    """A name in a query, a form or a cookie, and its text, which is already escaped."""

    name: str
    text: str

    def __str__(self) -> str:
        return f"{quote(self.name, safe='')}={self.text}"


def as_fields(parameter: RequestParameter, value: Any) -> list[Field]:
    """Write a value where there are names. An empty list or object is not sent."""
    name = parameter.name
    if parameter.style == "json":
        return [Field(name, _escaped_json(parameter, value))]
    if parameter.style == "deepObject":
        return list(_nested_fields(parameter, name, value))
    if isinstance(value, dict) and styles.is_spread(parameter):
        return list(_spread_fields(parameter, value))
    if parameter.explode or not isinstance(value, list | dict):
        return [Field(name, _escaped(parameter, each)) for each in items_of(value)]
    return [Field(name, _joined(parameter, value))] if value else []


def as_text(parameter: RequestParameter, value: Any) -> str:
    """Write a value for a path or a header."""
    if parameter.style == "json":
        return _escaped_json(parameter, value)
    if parameter.style == "matrix":
        fields = as_fields(parameter, value)
        return "".join(f";{each}".removesuffix("=") for each in fields)
    prefix = "." if parameter.style == "label" else ""
    if isinstance(value, list | dict):
        return prefix + _joined(parameter, value)
    return prefix + _escaped(parameter, value)


def items_of(value: Any) -> list[Any]:
    """The items of a list, or else the value alone."""
    return value if isinstance(value, list) else [value]


def text_of(value: object) -> str:
    """A string as it is, and any other value as JSON."""
    if isinstance(value, str):
        return value
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def _escaped(parameter: RequestParameter, value: object) -> str:
    if value is None:
        raise ArgumentError(f"{parameter.argument} cannot be sent with None in a list")
    return styles.escape(parameter, text_of(value))


def _escaped_json(parameter: RequestParameter, value: object) -> str:
    is_header = parameter.location in ("header", "cookie")
    text = json.dumps(value, separators=(",", ":"), ensure_ascii=is_header)
    return styles.escape(parameter, text)


def _members(value: dict[str, Any]) -> list[tuple[str, Any]]:
    # No style has a null. RFC 6570 leaves such a member out.
    return [(key, member) for key, member in value.items() if member is not None]


def _spread_fields(
    parameter: RequestParameter, value: dict[str, Any]
) -> Iterator[Field]:
    for key, member in _members(value):
        if key in parameter.taken and key not in parameter.shape.properties:
            raise ArgumentError(
                f"{parameter.argument} has the key {key!r}, which names another parameter"
            )
        for item in items_of(member):
            yield Field(key, _escaped(parameter, item))


def _nested_fields(
    parameter: RequestParameter, name: str, value: Any
) -> Iterator[Field]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            fields = list(_nested_fields(parameter, f"{name}[{index}]", item))
            if not fields:  # It would leave a gap in the indexes.
                raise ArgumentError(f"{parameter.argument} has an empty item in a list")
            yield from fields
    elif isinstance(value, dict):
        for key, member in _members(value):
            if not key or "[" in key or "]" in key:
                problem = "has a key that is empty or holds a bracket"
                raise ArgumentError(f"{parameter.argument} {problem}")
            yield from _nested_fields(parameter, f"{name}[{key}]", member)
    else:
        yield Field(name, _escaped(parameter, value))


def _joined(parameter: RequestParameter, value: list[Any] | dict[str, Any]) -> str:
    """Write a list or an object as one text, if that can be split again."""
    if isinstance(value, list):
        items = [_escaped(parameter, each) for each in value]
    else:
        pairs = [[_escaped(parameter, each) for each in p] for p in _members(value)]
        if not parameter.explode:
            items = [each for pair in pairs for each in pair]
        elif any("=" in key for key in value):
            raise ArgumentError(f"{parameter.argument} has a key that holds '='")
        else:
            items = ["=".join(pair) for pair in pairs]
    between = styles.delimiter(parameter)
    written = between if between == "," else styles.escape(parameter, between)
    text = written.join(items)
    if styles.split(parameter, text) != [styles.unescape(parameter, i) for i in items]:
        raise ArgumentError(
            f"{parameter.argument} is sent with {between!r} between its items, "
            "and these items could not be told apart"
        )
    return text
