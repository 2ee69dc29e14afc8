# uhpkit generated this long_strings.py. Do not edit it.
"""Parses JSON whose strings are megabytes long, in many short calls of the parser.

One call would hold the interpreter lock, and so the event loop, until it was done.
"""

import uuid
from collections.abc import Iterator
from typing import Any

from pydantic_core import from_json

_SLICE_BYTES = 512 * 1024
_LONGEST_ESCAPE = len(r"\ud83d\ude00")


def parse(text: bytes) -> Any:
    """The value of a JSON text. Raises ValueError if it is not valid."""
    strings: dict[str, str] = {}
    rest, position = [], 0
    for start, end in _long_strings(text):
        stand_in = uuid.uuid4().hex  # No caller can guess it.
        strings[stand_in] = "".join(_decoded(text, start, end))
        rest += [text[position:start], stand_in.encode()]
        position = end
    if not strings:
        return from_json(text, allow_inf_nan=False)
    outline = from_json(b"".join([*rest, text[position:]]), allow_inf_nan=False)
    return _filled(outline, strings)


def _long_strings(text: bytes) -> Iterator[tuple[int, int]]:
    """Where the content of each string that is longer than a slice starts and ends."""
    opened = None
    position = 0
    while len(text) > _SLICE_BYTES and position < len(text):
        part = text[position : position + _SLICE_BYTES]
        part = part.replace(b"\\\\", b"__").replace(b'\\"', b"__")
        if quotes := part.count(b'"'):
            first = position + part.index(b'"')
            if opened is not None and first - opened > _SLICE_BYTES:
                yield opened, first
            is_open = (quotes + (opened is not None)) % 2
            opened = position + part.rindex(b'"') + 1 if is_open else None
        # A last backslash escapes the first byte of what follows.
        position += len(part) + part.endswith(b"\\")


def _decoded(text: bytes, start: int, end: int) -> Iterator[str]:
    """The pieces of a string's value."""
    while start < end:
        stop = min(start + _SLICE_BYTES, end)
        # A slice that ends within an escape or a character does not parse.
        for cut in range(stop, max(stop - _LONGEST_ESCAPE, start), -1):
            try:
                yield from_json(b'"' + text[start:cut] + b'"')
            except ValueError:
                continue
            start = cut
            break
        else:
            raise ValueError(f"invalid string after byte {start}")


def _filled(value: Any, strings: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {strings.get(k, k): _filled(v, strings) for k, v in value.items()}
    if isinstance(value, list):
        return [_filled(each, strings) for each in value]
    return strings.get(value, value) if isinstance(value, str) else value
