"""Decodes the files that a request holds inline.

The work is done in slices. All at once it would hold the interpreter lock, and a text
of nothing but escapes or spaces would take thirty times its size.
"""

import base64
import re
from collections.abc import Iterator
from urllib.parse import unquote_to_bytes

_HEADER = re.compile(r"data:([^,]{0,256}),", re.IGNORECASE)
_SLICE_LENGTH = 128 * 1024
_WHITESPACE = b" \t\n\r\v\f"


def decode(text: str) -> tuple[str, bytes]:
    """Return the media type and content of a data URL or of bare base64.

    Raise ValueError if its base64 is not valid.
    """
    header = _HEADER.match(text)
    media_type, *options = (header[1].lower() if header else ";base64").split(";")
    pieces = _unescaped(text, header.end() if header else 0)
    if "base64" in options:
        pieces = _from_base64(pieces)
    return media_type, b"".join(pieces)


def _unescaped(text: str, start: int) -> Iterator[bytes]:
    while start < len(text):
        end = start + _SLICE_LENGTH
        cut_escape = text.rfind("%", end - 2, end)
        end = end if cut_escape < 0 else cut_escape
        yield unquote_to_bytes(text[start:end])
        start = end


def _from_base64(pieces: Iterator[bytes]) -> Iterator[bytes]:
    rest = b""
    for piece in pieces:
        text = rest + piece.translate(None, _WHITESPACE)
        # The last whole group waits for the end, as only there may it have padding.
        length = max(len(text) // 4 - 1, 0) * 4
        groups, rest = text[:length], text[length:]
        if groups.endswith(b"="):
            raise ValueError("padding before the end")
        yield base64.b64decode(groups, validate=True)
    yield base64.b64decode(rest, validate=True)
