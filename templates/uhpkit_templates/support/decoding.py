"""Turns an HTTP request into the validated arguments of an operation."""

import codecs
from collections.abc import AsyncGenerator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import Any, BinaryIO, cast

from pydantic import ValidationError
from pydantic_core import ErrorDetails, from_json
from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request
from starlette.types import Receive, Scope

from . import disposition
from .api import Json, Operation, Parameter, Upload
from .failures import InvalidRequestError
from .rules import check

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


class Incoming(Request):
    """A request whose headers are indexed once, as most are asked for and absent."""

    def __init__(self, scope: Scope, receive: Receive) -> None:
        super().__init__(scope, receive)
        self._fields: dict[bytes, list[bytes]] = {}
        for name, value in scope["headers"]:
            self._fields.setdefault(name, []).append(value)

    def every(self, header: str) -> list[str]:
        values = self._fields.get(header.lower().encode())
        return [each.decode("latin-1") for each in values] if values else []

    def first(self, header: str, default: str = "") -> str:
        values = self._fields.get(header.encode())
        return values[0].decode("latin-1") if values else default


async def read_parameters(
    operation: Operation[Any],
    request: Incoming,
    path_values: Sequence[str],
    limits: RequestLimits,
    cleanup: ExitStack,
) -> dict[str, Any]:
    in_path = dict(zip(operation.placeholders, path_values, strict=True))
    form = None
    arguments: dict[str, Any] = {}
    for parameter in operation.parameters:
        sent: Sequence[str | UploadFile]
        match parameter.location:
            case "path":
                sent = [in_path[parameter.name]]
            case "query":
                sent = request.query_params.getlist(parameter.name)
            case "header":
                sent = request.every(parameter.name)
            case _:
                if form is None:
                    form = await _read_form(request, limits, cleanup)
                sent = form.getlist(parameter.name)
        arguments[parameter.argument] = _argument(parameter, sent)
    return arguments


def _invalid(param: str, problem: str) -> InvalidRequestError:
    subject = f"'{param}'" if param else "The request body"
    return InvalidRequestError(f"{subject} {problem}.", param=param or None)


def _argument(parameter: Parameter, sent: Sequence[str | UploadFile]) -> Any:
    if not sent:
        if parameter.required:
            raise _invalid(parameter.name, "is required")
        return parameter.default
    if len(sent) > 1 and not parameter.many:
        raise _invalid(parameter.name, "must be sent only once")
    texts = [each for each in sent if isinstance(each, str)]
    if parameter.location != "file":
        if len(texts) < len(sent):
            raise _invalid(parameter.name, "must not be a file")
        return _parse(parameter, texts)
    if texts:
        raise _invalid(parameter.name, "must be a file, sent with a filename")
    uploads = [_upload(each) for each in sent if isinstance(each, UploadFile)]
    return uploads if parameter.many else uploads[0]


def _upload(part: UploadFile) -> Upload:
    media_type = part.content_type or "application/octet-stream"
    extended = disposition.extended_filename_in(part.headers["content-disposition"])
    return Upload(part.file, extended or part.filename or "", media_type)


def _scalar(text: str) -> object:
    with suppress(ValueError):
        value = from_json(text, allow_inf_nan=False)
        if isinstance(value, float) and value.is_integer():
            return int(value)
        if isinstance(value, int | float):
            return value
    return text


def _parse(parameter: Parameter, texts: list[str]) -> object:
    """Text stays text where the schema allows it; otherwise it is read as JSON."""
    if parameter.many == "comma":
        texts = [item for text in texts for item in text.split(",")]
    for values in (texts, [_scalar(text) for text in texts]):
        value = values if parameter.many else values[0]
        if not (faults := check(parameter.rule, value)):
            return value
    raise _invalid(parameter.name, faults[0].message)


def _too_large(most: int) -> InvalidRequestError:
    return InvalidRequestError(
        f"The request is larger than the limit of {most} bytes.",
        code="file_too_large",
        status=413,
        detail={"max_bytes": most},
    )


async def _chunks(
    request: Incoming, most: int, slack: int = 0
) -> AsyncGenerator[bytes, None]:
    declared = request.first("content-length")
    if declared.isdecimal() and int(declared) > most + slack:
        raise _too_large(most)
    size = 0
    async for chunk in request.stream():
        size += len(chunk)
        if size > most + slack:
            raise _too_large(most)
        yield chunk


def _media_type(request: Incoming) -> str:
    return request.first("content-type").partition(";")[0].strip().lower()


class _FormParser(MultiPartParser):
    """Takes a part that has only `filename*` for a file, where its base sees text."""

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


async def _read_form(
    request: Incoming, limits: RequestLimits, cleanup: ExitStack
) -> FormData:
    if _media_type(request) != "multipart/form-data":
        raise _invalid("", "must be multipart/form-data")
    chunks = _chunks(request, limits.upload_bytes, _FORM_OVERHEAD)
    try:
        form = await _FormParser(request.headers, chunks).parse()
    except (MultiPartException, ValueError):
        raise _invalid("", "is not valid multipart/form-data") from None
    files = [part for _, part in form.multi_items() if isinstance(part, UploadFile)]
    for part in files:
        cleanup.callback(part.file.close)
    if sum(part.size or 0 for part in files) > limits.upload_bytes:
        raise _too_large(limits.upload_bytes)
    return form


async def read_body(
    operation: Operation[Any],
    version: str,
    request: Incoming,
    limits: RequestLimits,
    cleanup: ExitStack,
) -> Any:
    body = operation.body
    assert body is not None
    if body.json and not (body.binary and _media_type(request) != body.json_media_type):
        text = b"".join([chunk async for chunk in _chunks(request, limits.body_bytes)])
        if text or body.required:
            data = _parse_json(text, limits.json_depth)
            return _validated(body.json, data, version, operation.null_is_absent)
        return None
    spool = cleanup.enter_context(SpooledTemporaryFile(_MEBIBYTE))  # noqa: SIM115
    async for chunk in _chunks(request, limits.raw_body_bytes or limits.upload_bytes):
        spool.write(chunk)
    if not (spool.tell() or body.required):
        return None
    spool.seek(0)
    media_type = _media_type(request) or "application/octet-stream"
    return Upload(cast(BinaryIO, spool), media_type=media_type)


def _nests_deeper(value: object, most: int) -> bool:
    level = [value]
    for _ in range(most):
        level = [
            child
            for node in level
            if isinstance(node, dict | list)
            for child in (node.values() if isinstance(node, dict) else node)
        ]
    return any(isinstance(node, dict | list) for node in level)


def _parse_json(text: bytes, depth: int) -> Any:
    try:
        # RFC 8259 lets a parser ignore a byte order mark, and Windows tools send one.
        data = from_json(text.removeprefix(codecs.BOM_UTF8), allow_inf_nan=False)
    except ValueError as error:
        raise _invalid("", f"is not valid UTF-8 JSON: {error}") from None
    if text.count(b"{") + text.count(b"[") > depth and _nests_deeper(data, depth):
        raise _invalid("", f"nests deeper than {depth} levels")
    return data


def _validated(json: Json, data: Any, version: str, null_is_absent: bool) -> Any:
    try:
        return json.load(data, version)
    except ValidationError as error:
        if not (null_is_absent and _drop_refused_nulls(error, data)):
            raise _invalid(*explain(error, data)) from None
    # A null tag hides the faults of its object, so it can take a second round.
    return _validated(json, data, version, null_is_absent)


def _drop_refused_nulls(error: ValidationError, data: Any) -> bool:
    """Remove from `data` each key whose null was refused, and say if there was one."""
    has_dropped = False
    for detail in error.errors(include_url=False):
        owner, key, value = None, None, data
        for step in [*detail["loc"], *detail.get("ctx", {}).get("path", ())]:
            if isinstance(value, dict | list):
                with suppress(LookupError, TypeError):
                    owner, key, value = value, step, cast(Any, value)[step]
        if detail["type"] == "tag" and isinstance(value, dict):
            owner, key = value, detail["ctx"]["key"]
        if isinstance(owner, dict) and owner.get(key, ...) is None:
            del owner[key]
            has_dropped = True
    return has_dropped


def _path(detail: ErrorDetails, data: Any) -> list[str]:
    """Where an error is in the data, without the union branches pydantic names."""
    steps = [*detail["loc"], *detail.get("ctx", {}).get("path", ())]
    path = []
    for index, step in enumerate(steps, 1):
        if isinstance(data, dict | list):
            with suppress(LookupError, TypeError):
                data = cast(Any, data)[step]
                path.append(str(step))
                continue
        if detail["type"] == "missing" and index == len(steps):
            path.append(str(step))
    return path


def explain(error: ValidationError, data: object) -> tuple[str, str]:
    """The dotted path of the most specific fault, and what is wrong there."""
    details = error.errors(include_url=False, include_input=False)[:100]
    detail = max(details, key=lambda each: len(_path(each, data)))
    match detail["type"]:
        case "missing":
            problem = "is required"
        case "schema":
            problem = detail["ctx"]["reason"]
        case "model_type" | "dict_type":
            problem = "should be an object"
        case _:
            message = detail["msg"]
            start = message.find("should ")
            problem = message[start:] if start >= 0 else f"is not valid: {message}"
    return ".".join(_path(detail, data)), problem
