# uhpkit generated this decoding.py. Do not edit it.
"""Turns an HTTP request into the validated arguments of an operation."""

from collections.abc import AsyncGenerator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import Any, BinaryIO, cast
from urllib.parse import unquote, unquote_plus

from starlette.requests import ClientDisconnect, Request

from . import json_body, offloading, styles
from .api import (
    OCTET_STREAM,
    URLENCODED,
    Operation,
    RequestBody,
    RequestParameter,
    Upload,
)
from .failures import APIError, InvalidRequestError, invalid_request
from .parsing import Sent
from .rules import Rule, check
from .validating import FieldValidator, check_size

_MEBIBYTE = 1024 * 1024
_MAX_FORM_FIELDS = 10_000
# A body within both of these is read in a few milliseconds, so it needs no thread.
_SMALL_BYTES = 64 * 1024
_SMALL_VALUES = 500
MULTIPART = "multipart/form-data"


@dataclass(frozen=True, kw_only=True)
class RequestLimits:
    """Bounds that are enforced while a request is being read."""

    body_bytes: int = 32 * _MEBIBYTE
    upload_bytes: int = 256 * _MEBIBYTE
    raw_body_bytes: int | None = None
    """For a body that is neither JSON nor a form. Unset, it is `upload_bytes`."""
    json_depth: int = 64
    json_values: int = 100_000
    """How many objects, lists and scalars a JSON body may hold, in all."""
    form_parts: int | None = None
    """For a multipart body. Unset, it may have 1,000 files and 1,000 other parts."""


def first_header(request: Request, name: bytes, default: str = "") -> str:
    """Return a request's header, several times faster than `request.headers.get` does."""
    for key, value in request.scope["headers"]:
        if key == name:
            return str(value, "latin-1")
    return default


def _header_values(request: Request, name: str) -> list[str]:
    wanted, headers = name.lower().encode(), request.scope["headers"]
    return [str(value, "latin-1") for key, value in headers if key == wanted]


def _escaped_fields(pairs: list[str]) -> Mapping[str, Sent]:
    """The values of `name=value` pairs by name. A list is split before it is unescaped."""
    fields: dict[str, list[str]] = {}
    for pair in filter(None, pairs):
        name, _, text = pair.partition("=")
        fields.setdefault(unquote_plus(name), []).append(text)
    return fields


def _cookie_fields(request: Request) -> Mapping[str, Sent]:
    fields: dict[str, list[str]] = {}
    for pair in ";".join(_header_values(request, "cookie")).split(";"):
        name, equals, text = pair.strip().partition("=")
        if equals:
            value = styles.unquote_cookie(text)
            fields.setdefault(unquote(name), []).append(value)
    return fields


class RequestReader:
    """Reads one request's arguments. The files that it opens are closed by `cleanup`."""

    invalid_body: type[APIError] | None = None
    """The operation's own error for JSON that breaks its schema."""

    def __init__(
        self,
        request: Request,
        operation: Operation[Any],
        version: str,
        principal: str,
        limits: RequestLimits,
        cleanup: ExitStack,
    ) -> None:
        self._request = request
        self._operation = operation
        self._version = version
        self._principal = principal
        self._limits = limits
        self._cleanup = cleanup
        self._validator = FieldValidator(version, limits.json_depth, limits.json_values)

    async def read_parameters(self) -> dict[str, Any]:
        """The values in the path, query, headers and cookies, by Python name."""
        request = self._request
        query = None
        arguments: dict[str, Any] = {}
        for parameter in self._operation.parameters:
            fields: Mapping[str, Sent]
            match parameter.location:
                case "path":
                    fields = {parameter.name: [self._path_text(parameter)]}
                case "query":
                    if query is None:
                        text = request.scope["query_string"].decode(errors="replace")
                        query = _escaped_fields(text.split("&"))
                    fields = query
                case "header":
                    fields = {parameter.name: _header_values(request, parameter.name)}
                case "cookie":
                    fields = _cookie_fields(request)
                case _:
                    continue
            arguments[parameter.argument] = self._validator.argument(parameter, fields)
        return arguments

    async def read_body(self, body: RequestBody) -> Any:
        """The body as a validated value or an `Upload`, or None if it was left out."""
        is_required = body.required
        multipart = self._operation.multipart
        if multipart:
            if self._media_type() == MULTIPART:
                return None
            is_required = multipart.required
        is_form = body.form is not None and self._media_type() == URLENCODED
        is_raw = body.binary and not is_form and self._media_type() != body.media_type
        if is_raw or not body.codec:
            return await self._read_raw_body(body, is_required)
        chunks = await self._whole_body(self._limits.body_bytes)
        if not (chunks or is_required or is_form):
            return None
        if is_small(chunks):
            return self._decode(body, chunks, is_form)
        return await offloading.compute_in_turn(
            self._principal, self._decode, body, chunks, is_form
        )

    def _decode(self, body: RequestBody, chunks: list[bytes], is_form: bool) -> Any:
        """Turn the bytes of a JSON body or a form into its type."""
        assert body.codec
        limits = self._limits
        text = b"".join(chunks)
        chunks.clear()
        if body.form and is_form:
            if text.count(b"&") >= _MAX_FORM_FIELDS:
                raise invalid_request(f"has more than {_MAX_FORM_FIELDS} fields")
            fields = _escaped_fields(text.decode(errors="replace").split("&"))
            return self._validator.form_body(body.codec, body.form, fields)
        if body.media_type == URLENCODED:
            raise invalid_request(f"must be {URLENCODED}")
        data = json_body.parse(text, limits.json_depth, limits.json_values)
        null_is_absent = self._operation.null_is_absent
        try:
            return json_body.validate(body.codec, data, self._version, null_is_absent)
        except InvalidRequestError as error:
            if not self.invalid_body:
                raise
            raise self.invalid_body(error.message, param=error.param) from None

    def _path_text(self, parameter: RequestParameter) -> str:
        """A path parameter's text, with the escapes that tell data from delimiters."""
        scope = self._request.scope
        text: str = scope["path_params"][parameter.name]
        raw: bytes = scope.get("raw_path") or b""
        if b"%" in raw:
            template = self._operation.route.split("/")
            segments = raw.decode("latin-1").split("/")
            # From the end, since the app may be mounted below a prefix.
            for pattern, segment in zip(template[::-1], segments[::-1], strict=False):
                if pattern == f"{{{parameter.name}}}" and unquote(segment) == text:
                    return segment
        return text.replace("%", "%25")

    async def _read_raw_body(
        self, body: RequestBody, is_required: bool
    ) -> Upload | None:
        spool = SpooledTemporaryFile(offloading.SPOOL_BYTES)  # noqa: SIM115
        file = cast(BinaryIO, spool)
        size = 0
        self._cleanup.callback(lambda: offloading.close(file, size))
        limits = self._limits
        max_bytes = limits.raw_body_bytes or limits.upload_bytes
        if body.text:  # It is checked in memory.
            max_bytes = min(max_bytes, limits.body_bytes)
        async for chunk in self._chunks(max_bytes):
            size += len(chunk)
            await offloading.write(file, chunk)
        if not (size or is_required):
            return None
        file.seek(0)
        if body.text and size <= _SMALL_BYTES:
            _check_text(body.text, file)
        elif body.text:
            await offloading.compute_in_turn(
                self._principal, _check_text, body.text, file
            )
        upload = Upload(file, media_type=self._media_type() or OCTET_STREAM)
        check_size(body.size, upload)
        return upload

    async def _whole_body(self, max_bytes: int) -> list[bytes]:
        """All that `_chunks` would yield, without the cost of two generators."""
        self._check_declared_size(max_bytes)
        chunks, size = [], 0
        while True:
            message = await self._request.receive()
            if message["type"] == "http.disconnect":
                raise ClientDisconnect
            if chunk := message.get("body"):
                size += len(chunk)
                if size > max_bytes:
                    raise too_large(max_bytes)
                chunks.append(chunk)
            if not message.get("more_body"):
                return chunks

    def _check_declared_size(self, max_bytes: int, overhead: int = 0) -> None:
        declared = first_header(self._request, b"content-length")
        if declared.isdecimal() and int(declared) > max_bytes + overhead:
            raise too_large(max_bytes)

    async def _chunks(
        self, max_bytes: int, overhead: int = 0
    ) -> AsyncGenerator[bytes, None]:
        self._check_declared_size(max_bytes, overhead)
        size = 0
        async for chunk in self._request.stream():
            size += len(chunk)
            if size > max_bytes + overhead:
                raise too_large(max_bytes)
            yield chunk

    def _media_type(self) -> str:
        header = first_header(self._request, b"content-type")
        return header.partition(";")[0].strip().lower()


def is_small(chunks: list[bytes]) -> bool:
    """Whether some text costs too little to read for a thread to be worth it."""
    size = sum(map(len, chunks))
    if size <= 2 * _SMALL_VALUES or size > _SMALL_BYTES:
        return size <= _SMALL_BYTES
    marks = (b",", b"[", b"{", b"&")
    return sum(each.count(mark) for each in chunks for mark in marks) <= _SMALL_VALUES


def too_large(max_bytes: int) -> InvalidRequestError:
    return InvalidRequestError(
        f"The request is larger than the limit of {max_bytes} bytes.",
        code="file_too_large",
        status=413,
        detail={"max_bytes": max_bytes},
    )


def _check_text(rule: Rule, file: BinaryIO) -> None:
    try:
        faults = check(rule, file.read().decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise invalid_request("must be UTF-8 text") from None
    if faults:
        raise invalid_request(faults[0].message)
    file.seek(0)
