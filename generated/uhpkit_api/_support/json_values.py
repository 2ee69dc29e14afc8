# uhpkit generated this json_values.py. Do not edit it.
"""Counts the values in a JSON text without parsing it, in constant memory."""

_SLICE_BYTES = 128 * 1024
_WHITESPACE = b" \t\r\n"
_DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
# A number's cost grows faster than its length, so a long one counts once for each digit.
_LONG_NUMBER = b"0" * 32


def count(text: bytes, most: int) -> int:
    """How many values a text has, or any number above `most`. Keys do not count."""
    values, is_in_string = 1, False
    escape = last = b""  # What one slice leaves to the next.
    for start in range(0, len(text), _SLICE_BYTES):
        part = escape + text[start : start + _SLICE_BYTES]
        if b"\\" in part:
            part = part.replace(b"\\\\", b"").replace(b'\\"', b"")
        escape = b"\\" if part.endswith(b"\\") else b""
        pieces = part.split(b'"')
        outside = pieces[is_in_string::2]
        is_in_string ^= len(pieces) % 2 == 0
        # Each string becomes one letter, so that a list of it does not look empty.
        syntax = b"s".join(outside) + (b"s" if is_in_string else b"")
        syntax = syntax.translate(_DIGITS_AS_ZEROS, _WHITESPACE)

        # Each value but the first follows a comma, or the bracket that opens its parent.
        values += syntax.count(b",") + syntax.count(b"[") + syntax.count(b"{")
        joined = last + syntax
        values -= joined.count(b"[]") + joined.count(b"{}")
        values += syntax.count(_LONG_NUMBER) * len(_LONG_NUMBER)
        last = joined[-1:]
        if values > most + 1:  # The last bracket may yet prove empty.
            break
    return values
