"""Folders in their wire form: a list of paths with text or base64 content."""

import base64
from collections.abc import Iterable, Mapping
from typing import Any

from uhpkit_api.errors import UHPError

_MAX_PATH_BYTES = 1024
_MAX_NAME_BYTES = 255


class BundleError(UHPError):
    def __init__(self, path: str, reason: str) -> None:
        super().__init__(f"{path!r} {reason}")
        self.path = path
        self.reason = reason


def escapes(path: str) -> bool:
    segments = path.removeprefix("./").split("/")
    return path.startswith("/") or ".." in segments or segments[0][1:] == ":"


def looks_runnable(content: bytes) -> bool:
    """For files that arrive with no mode."""
    return content.startswith((b"#!", b"\x7fELF"))


def check_path(path: str) -> str:
    """The path without a leading `./`, if it can only name a file inside the folder."""
    plain = path.removeprefix("./")
    segments = plain.split("/")
    if escapes(path):
        raise BundleError(path, "leads out of its folder")
    if "\\" in path or "\0" in path or {"", "."}.intersection(segments):
        raise BundleError(path, "is not a plain relative path with forward slashes")
    sizes = [len(each.encode(errors="replace")) for each in segments]
    if max(sizes) > _MAX_NAME_BYTES or sum(sizes) + len(sizes) > _MAX_PATH_BYTES:
        raise BundleError(path[:100], "is too long")
    return plain


def decode(entries: Iterable[Mapping[str, Any]]) -> dict[str, bytes]:
    contents: dict[str, bytes] = {}
    for entry in entries:
        path = check_path(entry["path"])
        text, encoded = entry.get("content"), entry.get("content_b64")
        if path in contents:
            raise BundleError(path, "is listed twice")
        if text and encoded:
            raise BundleError(path, "has both content and content_b64")
        try:
            contents[path] = (
                base64.b64decode("".join(encoded.split()), validate=True)
                if encoded
                else (text or "").encode()
            )
        except ValueError:
            raise BundleError(path, "has content that cannot be decoded") from None
    for path in contents:
        while path := path.rpartition("/")[0]:
            if path in contents:
                raise BundleError(path, "is both a file and a folder")
    return contents


def encode(contents: Mapping[str, bytes]) -> list[dict[str, str]]:
    entries = []
    for path, content in contents.items():
        try:
            entries.append({"path": path, "content": content.decode()})
        except UnicodeDecodeError:
            entries.append(
                {"path": path, "content_b64": base64.b64encode(content).decode()}
            )
    return entries
