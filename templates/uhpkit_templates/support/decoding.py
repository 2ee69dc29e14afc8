"""Turns an HTTP request into the validated arguments of an operation."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import Any, BinaryIO, cast

from pydantic_core import from_json
from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from . import disposition, json_body
from .api import Operation, RequestBody, RequestParameter, Upload
from .failures import InvalidRequestError, invalid_request
from .rules import check
from .wire import whole_number_as_int

_MEBIBYTE = 1024 * 1024
_FORM_OVERHEAD = 64 * 1024


@dataclass(frozen=True, kw_only=True)
class RequestLimits:
    """Bounds that are enforced while a request is being read."""

    body_bytes: int = 32 * _MEBIBYTE
    upload_bytes: int = 256 * _MEBIBYTE
    raw_body_bytes: int | None = None
    """For a body that is neither JSON nor a form. Unset, it is `upload_bytes`."""
    json_depth: int = 64


def first_header(request: Request, name: bytes, default: str = "") -> str:
    """Return a request's header, several times faster than `request.headers.get` does."""
    for key, value in request.scope["headers"]:
        if key == name:
            return str(value, "latin-1")
    return default


def _header_values(request: Request, name: str) -> list[str]:
    wanted, headers = name.lower().encode(), request.scope["headers"]
    return [str(value, "latin-1") for key, value in headers if key == wanted]


class RequestReader:
    """Reads one request's arguments. The files that it opens are closed by `cleanup`."""

    def __init__(
        self,
        request: Request,
        operation: Operation[Any],
        limits: RequestLimits,
        cleanup: ExitStack,
    ) -> None:
        self._request = request
        self._operation = operation
        self._limits = limits
        self._cleanup = cleanup

    async def read_parameters(self) -> dict[str, Any]:
        """The values in the path, query, headers and form, by their Python names."""
        form = None
        arguments: dict[str, Any] = {}
        for parameter in self._operation.parameters:
            sent: Sequence[str | UploadFile]
            match parameter.location:
                case "path":
                    sent = [self._request.path_params[parameter.name]]
                case "query":
                    sent = self._request.query_params.getlist(parameter.name)
                case "header":
                    sent = _header_values(self._request, parameter.name)
                case _:
                    if form is None:
                        form = await self._read_form()
                    sent = form.getlist(parameter.name)
            arguments[parameter.argument] = _argument(parameter, sent)
        return arguments

    async def read_body(self, body: RequestBody, version: str) -> Any:
        """The body as a validated value or an `Upload`, or None if it was left out."""
        is_raw = body.binary and self._media_type() != body.json_media_type
        if is_raw or not body.json:
            return await self._read_raw_body(body.required)
        limits = self._limits
        text = b"".join([chunk async for chunk in self._chunks(limits.body_bytes)])
        if not (text or body.required):
            return None
        data = json_body.parse(text, limits.json_depth)
        null_is_absent = self._operation.null_is_absent
        return json_body.validate(body.json, data, version, null_is_absent)

    async def _read_raw_body(self, is_required: bool) -> Upload | None:
        file = cast(BinaryIO, SpooledTemporaryFile(_MEBIBYTE))  # noqa: SIM115
        self._cleanup.enter_context(file)
        max_bytes = self._limits.raw_body_bytes or self._limits.upload_bytes
        async for chunk in self._chunks(max_bytes):
            file.write(chunk)
        if not (file.tell() or is_required):
            return None
        file.seek(0)
        return Upload(file, media_type=self._media_type() or "application/octet-stream")

    async def _read_form(self) -> FormData:
        if self._media_type() != "multipart/form-data":
            raise invalid_request("must be multipart/form-data")
        max_bytes = self._limits.upload_bytes
        chunks = self._chunks(max_bytes, _FORM_OVERHEAD)
        try:
            form = await _FormParser(self._request.headers, chunks).parse()
        except (MultiPartException, ValueError):
            raise invalid_request("is not valid multipart/form-data") from None
        files = [part for _, part in form.multi_items() if isinstance(part, UploadFile)]
        for part in files:
            self._cleanup.callback(part.file.close)
        if sum(part.size or 0 for part in files) > max_bytes:
            raise _too_large(max_bytes)
        return form

    async def _chunks(
        self, max_bytes: int, overhead: int = 0
    ) -> AsyncGenerator[bytes, None]:
        declared = first_header(self._request, b"content-length")
        if declared.isdecimal() and int(declared) > max_bytes + overhead:
            raise _too_large(max_bytes)
        size = 0
        async for chunk in self._request.stream():
            size += len(chunk)
            if size > max_bytes + overhead:
                raise _too_large(max_bytes)
            yield chunk

    def _media_type(self) -> str:
        header = first_header(self._request, b"content-type")
        return header.partition(";")[0].strip().lower()


class _FormParser(MultiPartParser):
    """Reads a part that has only `filename*` as a file. Starlette would read text."""

    _name = b""
    _value = b""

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


def _too_large(max_bytes: int) -> InvalidRequestError:
    return InvalidRequestError(
        f"The request is larger than the limit of {max_bytes} bytes.",
        code="file_too_large",
        status=413,
        detail={"max_bytes": max_bytes},
    )


def _argument(parameter: RequestParameter, sent: Sequence[str | UploadFile]) -> Any:
    if not sent:
        if parameter.required:
            raise invalid_request("is required", parameter.name)
        return parameter.default
    if len(sent) > 1 and not parameter.many:
        raise invalid_request("must be sent only once", parameter.name)
    texts = [each for each in sent if isinstance(each, str)]
    if parameter.location != "file":
        if len(texts) < len(sent):
            raise invalid_request("must not be a file", parameter.name)
        return _parse_texts(parameter, texts)
    if texts:
        raise invalid_request("must be a file, sent with a filename", parameter.name)
    uploads = [_upload(each) for each in sent if isinstance(each, UploadFile)]
    return uploads if parameter.many else uploads[0]


def _upload(part: UploadFile) -> Upload:
    media_type = part.content_type or "application/octet-stream"
    extended = disposition.extended_filename_in(part.headers["content-disposition"])
    return Upload(part.file, extended or part.filename or "", media_type)


def _parse_texts(parameter: RequestParameter, texts: list[str]) -> object:
    """A parameter's value: its text if the schema allows that, or else that read as JSON."""
    if parameter.many == "comma":
        texts = [item for text in texts for item in text.split(",")]
    for values in (texts, [_parse_scalar(text) for text in texts]):
        value = values if parameter.many else values[0]
        faults = check(parameter.rule, value)
        if not faults:
            return value
    raise invalid_request(faults[0].message, parameter.name)


def _parse_scalar(text: str) -> object:
    """The number or boolean that a text spells, or else the text itself."""
    with suppress(ValueError):
        value = from_json(text, allow_inf_nan=False)
        if isinstance(value, bool | int | float):
            return whole_number_as_int(value)
    return text
