# uhpkit generated this form_parser.py. Do not edit it.
"""Adapts Starlette's multipart parser to our limits, threads and file names."""

from collections.abc import AsyncGenerator
from functools import partial

from starlette.datastructures import Headers, UploadFile
from starlette.formparsers import MultiPartParser

from . import disposition, offloading
from .api import OCTET_STREAM, Upload
from .failures import InvalidRequestError
from .threads import run_on_thread


class _FilePart(UploadFile):
    """A part that keeps off Starlette's threads, which other code can fill."""

    async def write(self, data: bytes) -> None:
        self.size = (self.size or 0) + len(data)
        await offloading.write(self.file, data)

    async def read(self, size: int = -1) -> bytes:
        return await run_on_thread(partial(self.file.read, size))

    async def seek(self, offset: int) -> None:
        self.file.seek(offset)


class FormParser(MultiPartParser):
    """Reads a part that has only `filename*` as a file. Starlette would read text."""

    _name = b""
    _value = b""
    _parts = 0

    def __init__(
        self,
        headers: Headers,
        chunks: AsyncGenerator[bytes, None],
        max_parts: int | None,
    ) -> None:
        super().__init__(headers, chunks)
        self._max_parts = max_parts
        if max_parts:
            self.max_files = self.max_fields = max_parts

    def on_part_begin(self) -> None:
        self._parts += 1
        if self._max_parts and self._parts > self._max_parts:
            raise InvalidRequestError(
                f"The request has more parts than the limit of {self._max_parts}.",
                code="file_too_large",
                status=413,
                detail={"max_parts": self._max_parts},
            )
        super().on_part_begin()

    def on_header_field(self, data: bytes, start: int, end: int) -> None:
        self._name += data[start:end]
        super().on_header_field(data, start, end)

    def on_header_value(self, data: bytes, start: int, end: int) -> None:
        self._value += data[start:end]
        super().on_header_value(data, start, end)

    def on_header_end(self) -> None:
        is_disposition = self._name.lower() == b"content-disposition"
        value = self._value.decode("latin-1")
        if is_disposition and disposition.extended_filename_in(value):
            stand_in = b'; filename=""'
            super().on_header_value(stand_in, 0, len(stand_in))
        self._name = self._value = b""
        super().on_header_end()

    def on_headers_finished(self) -> None:
        super().on_headers_finished()
        if part := self._current_part.file:
            self._current_part.file = _FilePart(
                part.file, size=0, filename=part.filename, headers=part.headers
            )


def upload_of(part: UploadFile) -> Upload:
    """A part that is a file, as an operation gets it."""
    media_type = part.content_type or OCTET_STREAM
    extended = disposition.extended_filename_in(part.headers["content-disposition"])
    return Upload(part.file, extended or part.filename or "", media_type)
