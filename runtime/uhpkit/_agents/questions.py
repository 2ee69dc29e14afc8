"""Reads a question that a program or a model wrote as JSON, or left in a file."""

import json
import os
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from uhpkit._harness_api.updates import Ask
from uhpkit_api.errors import ArgumentError

_FIELDS = ("prompt", "kind", "options", "expires_in")
_MAX_FILE_BYTES = 256 * 1024


def from_json(fields: Mapping[str, Any]) -> Ask:
    """Return the question that a JSON object describes, or raise `ArgumentError`."""
    if fields.keys() - _FIELDS:
        raise ArgumentError(f"a question has only the fields {', '.join(_FIELDS)}")
    expires_in = fields.get("expires_in")
    if expires_in is not None and type(expires_in) not in (int, float):
        raise ArgumentError("a question expires in a positive number of seconds")
    options = _options(fields.get("options"))
    kind: Any = fields.get("kind") or ("choice" if options else "free_text")
    prompt = fields.get("prompt", "")
    return Ask(prompt, kind=kind, options=options, expires_in=expires_in)


def _options(given: Any) -> Any:
    """Turn a list of options into labels by id. `Ask` checks whatever else is given."""
    if not isinstance(given, list):
        return given
    labels = {}
    for option in given:
        key = option.get("id") if isinstance(option, dict) else option
        if not isinstance(key, str) or key in labels:
            raise ArgumentError(
                "a question needs a different id for each option, as text"
            )
        labels[key] = option.get("label", key) if isinstance(option, dict) else key
    return labels or None


def from_file(file: Path) -> Ask | None:
    """Return the question in a file, as JSON or as plain text, if any. It blocks."""
    content = _read(file)
    try:
        # This also knows UTF-16 and byte order marks, which some shells write.
        text = content.decode(json.detect_encoding(content))
    except UnicodeError:
        raise ArgumentError("it is not UTF-8 text") from None
    if "\0" in text:
        raise ArgumentError("it is not UTF-8 text")
    text = text.replace("\r\n", "\n").strip()
    if not text.startswith("{"):
        return Ask(text) if text else None
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ArgumentError(f"it begins with {{ but is not JSON ({error})") from None
    return from_json(fields)


def _read(file: Path) -> bytes:
    """Read a file where a program may have put a link or a pipe, or replaced the folder."""
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    try:
        folder = os.open(file.parent, flags | os.O_DIRECTORY)
        try:
            descriptor = os.open(file.name, flags, dir_fd=folder)
        finally:
            os.close(folder)
    except FileNotFoundError:
        return b""
    except OSError:
        raise ArgumentError("it is not an ordinary, readable file") from None
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise ArgumentError("it is not an ordinary, readable file")
    with open(descriptor, "rb") as stream:
        content = stream.read(_MAX_FILE_BYTES + 1)
    if len(content) > _MAX_FILE_BYTES:
        raise ArgumentError(f"it has more than {_MAX_FILE_BYTES} bytes")
    return content
