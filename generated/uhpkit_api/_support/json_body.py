# uhpkit generated this json_body.py. Do not edit it.
"""Parses and validates a request's JSON body, and words the refusal of a bad one."""

import codecs
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from pydantic import ValidationError
from pydantic_core import ErrorDetails, from_json

from . import fail_fast, json_values, long_strings
from .api import JsonCodec
from .failures import InvalidRequestError, invalid_request

_MAX_ERRORS_COMPARED = 100
_MAX_KEY_LENGTH = 256  # In a refusal.
# A null tag hides the faults of its object, and a rule reports one fault at a time.
_MAX_ROUNDS = 32


class _ErrorLocation(NamedTuple):
    """The deepest part of the data that a validation error leads to."""

    path: list[str]
    parent: object
    value: object


def parse(text: bytes, max_depth: int, max_values: int) -> Any:
    """The value of a JSON text that is within the limits on its depth and its values."""
    if len(text) > max_values and json_values.count(text, max_values) > max_values:
        if _starts_too_deep(text):
            raise invalid_request(f"nests deeper than {max_depth} levels")
        raise InvalidRequestError(
            f"The request has more JSON values than the limit of {max_values}.",
            code="file_too_large",
            status=413,
            detail={"max_values": max_values},
        )
    try:
        # RFC 8259 lets a parser ignore a byte order mark, and Windows tools send one.
        data = long_strings.parse(text.removeprefix(codecs.BOM_UTF8))
    except ValueError as error:
        raise invalid_request(f"is not valid UTF-8 JSON: {error}") from None
    # Counting brackets spares most bodies the walk, which costs 25 times as much.
    may_be_deep = text.count(b"{") + text.count(b"[") > max_depth
    if may_be_deep and _nests_deeper(data, max_depth):
        raise invalid_request(f"nests deeper than {max_depth} levels")
    return data


def _starts_too_deep(text: bytes) -> bool:
    """Whether a text's first lines already nest deeper than the parser can follow."""
    try:
        from_json(text[:4096], allow_partial=True)
    except ValueError as error:
        return "recursion limit" in str(error)
    return False


def _nests_deeper(value: object, max_depth: int) -> bool:
    level = [value]
    for _ in range(max_depth):
        level = [
            child
            for node in level
            if isinstance(node, dict | list)
            for child in (node.values() if isinstance(node, dict) else node)
        ]
    return any(isinstance(node, dict | list) for node in level)


def validate(codec: JsonCodec, data: Any, version: str, null_is_absent: bool) -> Any:
    """Turn parsed JSON into the body's type, or refuse it by its most specific fault."""
    try:
        return codec.load_with(fail_fast.validator_for, data, version)
    except ValidationError as error:
        if not (null_is_absent and _drop_refused_nulls(error, data)):
            raise refusal(_details(error), data) from None
    # Each member of a list is now mended by itself, or every null would cost a whole round.
    mending = partial(fail_fast.validator_for, retry=_without_refused_nulls)
    try:
        return _without_refused_nulls(
            data, lambda whole: codec.load_with(mending, whole, version)
        )
    except ValidationError as error:
        raise refusal(_details(error), data) from None


def _details(error: ValidationError) -> list[ErrorDetails]:
    return error.errors(include_url=False, include_input=False)


def _without_refused_nulls(data: Any, load: Callable[[Any], Any]) -> Any:
    """Validate data, and take each null that is refused for an absent key."""
    for _ in range(_MAX_ROUNDS):
        try:
            return load(data)
        except ValidationError as error:
            if not _drop_refused_nulls(error, data):
                raise
    return load(data)


def _locate(detail: ErrorDetails, data: Any) -> _ErrorLocation:
    """Follow an error into the data, passing over the union branches pydantic names."""
    found = _ErrorLocation([], None, data)
    steps: list[Any] = [*detail["loc"], *detail.get("ctx", {}).get("path", ())]
    for step in steps:
        if isinstance(found.value, dict | list):
            with suppress(LookupError, TypeError):
                path = [*found.path, str(step)]
                found = _ErrorLocation(path, found.value, found.value[step])
    return found


def _drop_refused_nulls(error: ValidationError, data: Any) -> bool:
    """Remove from `data` each key whose null was refused, and say if there was one."""
    has_dropped = False
    for detail in _details(error):
        path, parent, value = _locate(detail, data)
        if detail["type"] == "tag" and isinstance(value, dict):
            parent, path = value, [detail["ctx"]["key"]]
        if isinstance(parent, dict) and parent.get(path[-1], ...) is None:
            del parent[path[-1]]
            has_dropped = True
    return has_dropped


def _path(detail: ErrorDetails, data: Any) -> list[str]:
    path = _locate(detail, data).path
    return [*path, str(detail["loc"][-1])] if detail["type"] == "missing" else path


def refusal(details: list[ErrorDetails], data: object) -> InvalidRequestError:
    """The 400 for the most specific of a body's faults."""
    detail = max(details[:_MAX_ERRORS_COMPARED], key=lambda e: len(_path(e, data)))
    param = ".".join(step[:_MAX_KEY_LENGTH] for step in _path(detail, data))
    return invalid_request(problem(detail), param)


def problem(detail: ErrorDetails) -> str:
    """What is wrong with a value, in words that follow its name."""
    match detail["type"]:
        case "missing":
            return "is required"
        case "schema":
            return str(detail["ctx"]["reason"])
        case "model_type" | "model_attributes_type" | "dict_type":
            return "should be an object"
    message = detail["msg"]
    start = message.find("should ")
    return message[start:] if start >= 0 else f"is not valid: {message}"
