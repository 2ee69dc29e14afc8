"""JSON that may be tens of megabytes long, for a thread to parse and to encode.

One call of a parser in C would keep the interpreter lock, and so the event loop, until it
was done. These functions give the same results in many short calls.
"""

import json
from collections.abc import Iterator
from json import decoder, scanner
from typing import Any

from pydantic import BaseModel

from uhpkit._util import json as whole

_PIECE = 1024 * 1024
_FIRST_WINDOW = 1024
_LONGEST_ESCAPE = len(r"\ud83d\ude00")


def dumps(value: object) -> bytes:
    """Return the JSON of a model, or of plain data that may hold models."""
    return b"".join(_pieces(value))


def _pieces(value: object) -> Iterator[bytes]:
    if isinstance(value, BaseModel):
        yield from _pieces(value.model_dump(mode="json"))
    elif isinstance(value, dict) and value:
        for index, (key, member) in enumerate(value.items()):
            yield (b"," if index else b"{") + whole.dumps(key) + b":"
            yield from _pieces(member)
        yield b"}"
    elif isinstance(value, list | tuple) and value:
        for index, item in enumerate(value):
            yield b"," if index else b"["
            yield from _pieces(item)
        yield b"]"
    elif isinstance(value, str) and len(value) > _PIECE:
        yield b'"'
        for start in range(0, len(value), _PIECE):
            yield whole.dumps(value[start : start + _PIECE])[1:-1]
        yield b'"'
    else:
        yield whole.dumps(value)


def loads(encoded: bytes) -> Any:
    """Return the value of JSON that the server wrote."""
    if len(encoded) <= _PIECE:
        return whole.loads(encoded)
    return _Decoder().decode(encoded.decode())


class _Decoder(json.JSONDecoder):
    """The standard library's parser in Python, with strings read a window at a time."""

    def __init__(self) -> None:
        super().__init__()
        self.parse_string = _scan_string
        self.scan_once = scanner.py_make_scanner(self)  # type: ignore[attr-defined]


def _scan_string(text: str, start: int, strict: bool) -> tuple[str, int]:
    """Return the string whose content begins at `start`, and the position after it."""
    parts, length = [], _FIRST_WINDOW
    while start < len(text):
        part, used, is_last = _scan_window(text[start : start + length])
        parts.append(part)
        start += used
        if is_last:
            return "".join(parts), start
        length = min(4 * length, _PIECE)
    raise ValueError("a JSON string does not end")


def _scan_window(window: str) -> tuple[str, int, bool]:
    """Return a window's text, how much of the window that took, and if its string ended."""
    # The window may end within an escape, or between the two halves of a surrogate pair.
    for length in range(len(window), max(len(window) - _LONGEST_ESCAPE, 0), -1):
        try:
            part, end = decoder.scanstring(window[:length] + '"', 0)  # type: ignore[attr-defined]
        except ValueError:
            continue
        if end <= length:
            return part, end, True
        if not "\ud800" <= part[-1:] <= "\udbff":
            return part, length, False
    raise ValueError("a JSON string is not valid")
