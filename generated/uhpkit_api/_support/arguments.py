# uhpkit generated this arguments.py. Do not edit it.
"""Checks that a client method's arguments have the shape that their parameters need.

Limits, patterns and lists of values are the server's to judge, except in a model.
"""

import io
import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date, time
from decimal import Decimal
from enum import Enum
from typing import Any
from uuid import UUID

from pydantic import BaseModel
from pydantic_core import from_json, to_json, to_jsonable_python

from .api import ANY_JSON, UNTYPED, JsonCodec, RequestParameter, Shape, Upload
from .failures import ArgumentError

_WORDING = {
    "string": "a str",
    "integer": "an int",
    "number": "a number",
    "boolean": "a bool",
    "array": "a list",
    "object": "a dict",
    "file": "an Upload",
}
_NOT_LISTS = (str, bytes, bytearray, memoryview, Mapping, BaseModel, io.IOBase)


def plain_value(parameter: RequestParameter, value: object) -> Any:
    """An argument as JSON data and uploads."""
    name, shape = parameter.argument, parameter.shape
    if isinstance(value, Iterable) and not isinstance(value, _NOT_LISTS):
        value = list(value)
    items = value if isinstance(value, list) else [value]
    if parameter.codec and not any(isinstance(each, Upload) for each in items):
        return from_json(json_text(name, parameter.codec, value))
    return _fit(name, shape, value)


def json_text(name: str, codec: JsonCodec, value: object) -> bytes:
    """The JSON of an argument that is a model, or the data for one."""
    try:
        return codec.dump(value, is_reply=False)
    except ValueError as error:
        raise ArgumentError(f"{name} is not valid: {error}") from error


def check_upload(name: str, upload: Upload) -> None:
    """Refuse an upload whose content cannot be read as bytes."""
    file: Any = upload.file
    if not hasattr(file, "read") or isinstance(file, io.TextIOBase):
        raise ArgumentError(f"{name} must hold bytes, or a file opened in binary mode")
    if getattr(file, "closed", False):
        raise ArgumentError(f"{name} holds a file that is closed")


def _fit(name: str, shape: Shape, value: object) -> Any:
    if shape == ANY_JSON:
        with suppress(ValueError):
            return to_jsonable_python(value)
    if isinstance(value, Upload) and "file" in shape.types:
        check_upload(name, value)
        return value
    if isinstance(value, list | tuple) and "array" in shape.types:
        items = shape.items or UNTYPED
        return [_fit(f"each item of {name}", items, each) for each in value]
    if isinstance(value, Mapping | BaseModel) and "object" in shape.types:
        with suppress(ValueError):
            return to_jsonable_python(value)
    if value is None and "null" in shape.types:
        return None
    for scalar in _spellings(value):
        if shape.admits(scalar):
            return scalar
    wanted = " or ".join(_WORDING[each] for each in shape.types if each != "null")
    raise ArgumentError(f"{name} must be {wanted}, not {type(value).__name__}")


def _spellings(value: object) -> list[object]:
    """The JSON scalars that are sent as the same text as a value, such as 5 and "5"."""
    if isinstance(value, Enum | UUID | Decimal | date | time):
        value = to_jsonable_python(value)
    if isinstance(value, bool):
        return [value]
    if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return [value, to_json(value).decode()]
    if not isinstance(value, str):
        return []
    with suppress(ValueError):
        parsed = from_json(value.encode(), allow_inf_nan=False)
        if isinstance(parsed, int | float) and to_json(parsed).decode() == value:
            return [value, parsed]
    return [value]
