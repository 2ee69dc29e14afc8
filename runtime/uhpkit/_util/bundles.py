"""Folders in their wire form: a list of paths with text or base64 content."""

import base64
from collections.abc import Iterable, Mapping
from typing import Any

from uhpkit_api.errors import UHPError

_MAX_PATH_BYTES = 1024
_MAX_NAME_BYTES = 255


class BundleError(UHPError):
    """A file of a bundle has a path or content that cannot be used."""

    def __init__(self, path: str, reason: str) -> None:
        super().__init__(f"{path!r} {reason}")
        self.path = path
        self.reason = reason


def escapes(path: str) -> bool:
    """Whether a path leads out of its folder: by its root, a drive letter or `..`."""
    segments = path.removeprefix("./").split("/")
    return path.startswith("/") or ".." in segments or segments[0][1:] == ":"


def looks_runnable(content: bytes) -> bool:
    """Whether a file starts as a script or a program does, for one that has no mode."""
    return content.startswith((b"#!", b"\x7fELF"))


def check_path(path: str) -> str:
    """Return the path without a leading `./`, if it can only name a file in the folder."""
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
    """Return a bundle's contents by path, if they can be written as a folder."""
    contents: dict[str, bytes] = {}
    for entry in entries:
        path = check_path(entry["path"])
        text = entry.get("content")
        encoded = entry.get("content_b64")
        if path in contents:
            raise BundleError(path, "is listed twice")
        if text and encoded:
            raise BundleError(path, "has both content and content_b64")
        try:
            if encoded:
                unwrapped = "".join(encoded.split())
                contents[path] = base64.b64decode(unwrapped, validate=True)
            else:
                contents[path] = (text or "").encode()
        except ValueError:
            raise BundleError(path, "has content that cannot be decoded") from None
    for path in contents:
        folder = path
        while "/" in folder:
            folder = folder.rpartition("/")[0]
            if folder in contents:
                raise BundleError(folder, "is both a file and a folder")
    return contents


def encode(contents: Mapping[str, bytes]) -> list[dict[str, str]]:
    """Return files as a bundle, each as text if it is UTF-8, and otherwise as base64."""
    entries = []
    for path, content in contents.items():
        try:
            entries.append({"path": path, "content": content.decode()})
        except UnicodeDecodeError:
            encoded = base64.b64encode(content).decode()
            entries.append({"path": path, "content_b64": encoded})
    return entries
