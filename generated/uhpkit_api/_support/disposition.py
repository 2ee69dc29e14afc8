# uhpkit generated this disposition.py. Do not edit it.
"""Writes and reads the file name in a Content-Disposition header (RFC 6266)."""

import re
import unicodedata
from email.message import Message
from email.utils import collapse_rfc2231_value
from urllib.parse import quote

# Beside what is not ASCII, what some clients take for an escape or a folder.
_NOT_PLAIN = re.compile(r'[^ -~]|["%/\\]')


def attachment(filename: str) -> str:
    """The header for a download, with an ASCII name for clients that need one."""
    escaped = quote(filename, safe="", errors="replace")
    if escaped == filename:
        return f'attachment; filename="{filename}"'
    decomposed = unicodedata.normalize("NFKD", filename)
    unaccented = "".join(c for c in decomposed if not unicodedata.combining(c))
    fallback = _NOT_PLAIN.sub("_", unaccented)
    return f"attachment; filename=\"{fallback}\"; filename*=UTF-8''{escaped}"


def filename_in(header: str) -> str | None:
    """The name that a header gives. `filename*` wins, wherever it stands."""
    plain = [each for each in _filenames(header) if isinstance(each, str)]
    fallback = collapse_rfc2231_value(plain[0]).strip() if plain else None
    return extended_filename_in(header) or fallback


def extended_filename_in(header: str) -> str | None:
    """The value of `filename*`, if there is one that can be decoded (RFC 8187)."""
    for value in _filenames(header):
        if isinstance(value, tuple):
            charset, _, octets = value
            if (charset or "").lower() in ("utf-8", "iso-8859-1"):
                try:
                    return octets.encode("latin-1").decode(str(charset))
                except UnicodeError:
                    return None
    return None


def _filenames(header: str) -> list[str | tuple[str | None, str | None, str]]:
    """Each name given: text, or else a charset, a language and octets."""
    message = Message()
    message["content-disposition"] = header
    try:
        parameters = message.get_params([], "content-disposition")
    except (TypeError, ValueError):  # The parser fails on ill-numbered continuations.
        return []
    return [value for name, value in parameters if name.lower() == "filename"]
