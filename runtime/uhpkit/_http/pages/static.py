"""Replies that do not change while the server runs, such as the console's files."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response

# A browser runs a module only under the right type, and a machine's tables may be wrong.
_MEDIA_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}


@dataclass(frozen=True)
class Asset:
    """Some bytes, which a browser may keep as long as it asks whether they have changed."""

    content: bytes
    media_type: str

    @cached_property
    def _etag(self) -> str:
        return f'"{hashlib.sha256(self.content).hexdigest()[:32]}"'

    def reply(self, request: Request, headers: dict[str, str]) -> Response:
        """Return the content, or 304 if the request says that its sender has it."""
        headers = headers | {"etag": self._etag, "cache-control": "no-cache"}
        # A proxy that compresses a reply marks its tag as weak.
        known = request.headers.get("if-none-match", "").split(",")
        if {each.strip().removeprefix("W/") for each in known} & {self._etag, "*"}:
            return Response(status_code=304, headers=headers)
        return Response(self.content, 200, headers | {"content-type": self.media_type})


def read_folder(folder: Path) -> dict[str, Asset]:
    """Return a folder's web files by relative path, so that no request names a file on disk."""
    return {
        file.relative_to(folder).as_posix(): Asset(file.read_bytes(), media_type)
        for file in folder.rglob("*")
        if (media_type := _MEDIA_TYPES.get(file.suffix)) and file.is_file()
    }
