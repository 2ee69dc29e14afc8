"""Turns an HTTP request into the validated arguments of an operation."""

from collections.abc import AsyncGenerator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import Any, BinaryIO, cast
from urllib.parse import unquote, unquote_plus

from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException
from starlette.requests import Request

from . import json_body, styles
from .api import (
    OCTET_STREAM,
    URLENCODED,
    Multipart,
    Operation,
    RequestBody,
    RequestParameter,
    Upload,
    without_files,
)
from .failures import InvalidRequestError, invalid_request
from .form_parser import FormParser, upload_of
from .parsing import Sent
from .rules import Rule, check
from .validating import FieldValidator, check_size

_MEBIBYTE = 1024 * 1024
_FORM_OVERHEAD = 64 * 1024
_MAX_FORM_FIELDS = 10_000
_MULTIPART = "multipart/form-data"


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
            value = text.removeprefix('"').removesuffix('"')
            fields.setdefault(unquote(name), []).append(value)
    return fields


class RequestReader:
    """Reads one request's arguments. The files that it opens are closed by `cleanup`."""

    def __init__(
        self,
        request: Request,
        operation: Operation[Any],
        version: str,
        limits: RequestLimits,
        cleanup: ExitStack,
    ) -> None:
        self._request = request
        self._operation = operation
        self._version = version
        self._limits = limits
        self._cleanup = cleanup
        self._validator = FieldValidator(version, limits.json_depth)

    async def read_parameters(self) -> dict[str, Any]:
        """The values in the path, query, headers, cookies and parts, by Python name."""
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
        if self._operation.multipart:
            arguments |= await self._read_parts(self._operation.multipart)
        return arguments

    async def read_body(self, body: RequestBody) -> Any:
        """The body as a validated value or an `Upload`, or None if it was left out."""
        is_required = body.required
        multipart = self._operation.multipart
        if multipart:
            if self._media_type() == _MULTIPART:
                return None
            is_required = multipart.required
        is_form = body.form is not None and self._media_type() == URLENCODED
        is_raw = body.binary and not is_form and self._media_type() != body.media_type
        if is_raw or not body.codec:
            return await self._read_raw_body(body, is_required)
        limits = self._limits
        text = b"".join([chunk async for chunk in self._chunks(limits.body_bytes)])
        if not (text or is_required or is_form):
            return None
        if body.form and is_form:
            if text.count(b"&") >= _MAX_FORM_FIELDS:
                raise invalid_request(f"has more than {_MAX_FORM_FIELDS} fields")
            fields = _escaped_fields(text.decode(errors="replace").split("&"))
            return self._validator.form_body(body.codec, body.form, fields)
        if body.media_type == URLENCODED:
            raise invalid_request(f"must be {URLENCODED}")
        data = json_body.parse(text, limits.json_depth)
        null_is_absent = self._operation.null_is_absent
        return json_body.validate(body.codec, data, self._version, null_is_absent)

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
        file = cast(BinaryIO, SpooledTemporaryFile(_MEBIBYTE))  # noqa: SIM115
        self._cleanup.enter_context(file)
        limits = self._limits
        max_bytes = limits.raw_body_bytes or limits.upload_bytes
        if body.text:  # It is checked in memory.
            max_bytes = min(max_bytes, limits.body_bytes)
        async for chunk in self._chunks(max_bytes):
            file.write(chunk)
        if not (file.tell() or is_required):
            return None
        file.seek(0)
        if body.text:
            _check_text(body.text, file.read())
            file.seek(0)
        upload = Upload(file, media_type=self._media_type() or OCTET_STREAM)
        check_size(body.size, upload)
        return upload

    async def _read_parts(self, multipart: Multipart) -> dict[str, Any]:
        operation, validator = self._operation, self._validator
        parts = [each for each in operation.parameters if each.location == "multipart"]
        media_type = self._media_type()
        if media_type != _MULTIPART:
            if not operation.body and (multipart.required or media_type):
                raise invalid_request(f"must be {_MULTIPART}")
            return {each.argument: validator.default(each) for each in parts}
        fields = await self._part_fields(parts)
        for name in fields if multipart.closed else ():
            if not any(styles.owns(each, name) for each in parts):
                raise invalid_request("is not allowed", name)
        arguments, sent = {}, {}
        for each in parts:
            data, value = validator.read(each, fields)
            if data is not None:
                sent[each.name] = data
            elif each.name in multipart.needs:
                raise invalid_request("is required", each.name)
            arguments[each.argument] = (
                validator.default(each) if data is None else value
            )
        if multipart.codec:
            validator.model(multipart.codec, without_files(sent))
        return arguments

    async def _part_fields(self, parts: list[RequestParameter]) -> Mapping[str, Sent]:
        # A browser can give a part a media type only by sending it as a file.
        json_names = {each.name for each in parts if _is_json_only(each)}
        fields: dict[str, list[str | Upload]] = {}
        budget = self._limits.body_bytes
        for name, part in (await self._read_form()).multi_items():
            item = part if isinstance(part, str) else upload_of(part)
            if isinstance(part, UploadFile) and name in json_names:
                budget -= part.size or 0
                if budget < 0:
                    raise _too_large(self._limits.body_bytes)
                item = (await part.read()).decode(errors="replace")
            fields.setdefault(name, []).append(item)
        return fields

    async def _read_form(self) -> FormData:
        max_bytes = self._limits.upload_bytes
        chunks = self._chunks(max_bytes, _FORM_OVERHEAD)
        try:
            form = await FormParser(self._request.headers, chunks).parse()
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


def _too_large(max_bytes: int) -> InvalidRequestError:
    return InvalidRequestError(
        f"The request is larger than the limit of {max_bytes} bytes.",
        code="file_too_large",
        status=413,
        detail={"max_bytes": max_bytes},
    )


def _is_json_only(part: RequestParameter) -> bool:
    return (part.style == "json" or bool(part.codec)) and not part.shape.has_files


def _check_text(rule: Rule, content: bytes) -> None:
    try:
        faults = check(rule, content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise invalid_request("must be UTF-8 text") from None
    if faults:
        raise invalid_request(faults[0].message)
