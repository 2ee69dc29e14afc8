"""Shows long uploads and downloads as a bar on standard error."""

import itertools
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack

import click
import httpx2

from uhpkit_cli import terminal

# A transfer gets a bar once it is known to be this large, or has lasted this long.
_LARGE_BYTES = 4 * 1024 * 1024
_SLOW_SECONDS = 0.5
_STEP_BYTES = 256 * 1024


def http_client() -> httpx2.Client:
    """An HTTP client that shows its long transfers, and is otherwise as `Client`'s own."""
    return httpx2.Client(
        timeout=60, event_hooks={"request": [_on_request], "response": [_on_response]}
    )


def _on_request(request: httpx2.Request) -> None:
    if request.method in ("POST", "PUT"):
        assert isinstance(request.stream, httpx2.SyncByteStream)
        request.stream = _ShownStream(request.stream, "Uploading", request.headers)


def _on_response(response: httpx2.Response) -> None:
    if response.is_success and response.request.url.path.endswith("/content"):
        assert isinstance(response.stream, httpx2.SyncByteStream)
        response.stream = _ShownStream(response.stream, "Downloading", response.headers)


class _ShownStream(httpx2.SyncByteStream):
    """A body that moves a bar as it is read."""

    def __init__(
        self, body: httpx2.SyncByteStream, label: str, headers: httpx2.Headers
    ) -> None:
        self._body = body
        self._label = label
        length = headers.get("content-length", "")
        self._total = int(length) if length.isdecimal() else None

    def __iter__(self) -> Iterator[bytes]:
        slow_at = time.monotonic() + _SLOW_SECONDS
        done = 0
        bar = None
        with ExitStack() as cleanup:
            for piece in self._pieces():
                yield piece
                done += len(piece)
                is_large = max(done, self._total or 0) >= _LARGE_BYTES
                is_slow = time.monotonic() > slow_at and done != self._total
                if bar is None and (is_large or is_slow):
                    bar = cleanup.enter_context(
                        click.progressbar(
                            itertools.repeat(
                                ""
                            ),  # It needs this if there is no length.
                            length=self._total,
                            label=self._label,
                            item_show_func=lambda size: size,
                            width=24,
                            file=sys.stderr,
                        )
                    )
                if bar is not None:
                    bar.update(done - bar.pos, terminal.size(done))

    def _pieces(self) -> Iterator[bytes]:
        """The body in small pieces, as JSON comes in one however large it is."""
        for chunk in self._body:
            for start in range(0, len(chunk), _STEP_BYTES):
                yield chunk[start : start + _STEP_BYTES]

    def close(self) -> None:
        self._body.close()
