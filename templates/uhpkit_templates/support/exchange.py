"""Builds requests and reads answers, without I/O, for both clients."""

import math
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from types import SimpleNamespace
from typing import Any
from urllib.parse import quote

import httpx2
from pydantic import ValidationError
from pydantic_core import from_json, to_json

from .api import PLACEHOLDER, Api, Json, Operation, Parameter, Upload
from .failures import (
    BY_TYPE,
    APIError,
    ArgumentError,
    ProtocolError,
    TransportError,
    for_status,
)

_ERROR_BYTES = 1024 * 1024


@dataclass
class Outgoing:
    """A request, ready to be given to an HTTP client."""

    method: str
    path: str
    headers: dict[str, str] = field(default_factory=dict)
    query: list[tuple[str, Any]] = field(default_factory=list)
    parts: list[tuple[str, Any]] = field(default_factory=list)
    content: bytes | Upload | None = None


def encode(
    operation: Operation[Any], arguments: Mapping[str, Any], *, stream: bool
) -> Outgoing:
    outgoing = Outgoing(operation.method, operation.path)
    in_path: dict[str, str] = {}
    for parameter in operation.parameters:
        is_flag = parameter.name == operation.stream_flag
        value: Any = (stream or None) if is_flag else arguments[parameter.argument]
        if value is None:
            if parameter.required or parameter.location == "path":
                raise ArgumentError(f"{parameter.argument} is required")
            continue
        values = value if parameter.many else [value]
        match parameter.location:
            case "path":
                in_path[parameter.name] = ",".join(
                    _segments(parameter, _text(each)) for each in values
                )
            case "header":
                outgoing.headers[parameter.name] = ",".join(map(_text, values))
            case "query":
                texts = [_text(each) for each in values]
                if texts and parameter.many == "comma":
                    texts = [",".join(texts)]
                outgoing.query += [(parameter.name, text) for text in texts]
            case "form":
                outgoing.parts += [(parameter.name, (None, _text(v))) for v in values]
            case "file":
                outgoing.parts += [(parameter.name, _part(each)) for each in values]
    outgoing.path = PLACEHOLDER.sub(lambda found: in_path[found[1]], operation.path)
    if stream:
        outgoing.headers["Accept"] = "text/event-stream"
    body = arguments.get("body")
    if isinstance(body, Upload):
        outgoing.content = body
        outgoing.headers["Content-Type"] = body.media_type
    elif operation.body and operation.body.json:
        if body is not None or operation.body.required:
            flag = operation.stream_flag
            outgoing.content = _json_body(operation.body.json, body, flag, stream)
            outgoing.headers["Content-Type"] = operation.body.json_media_type
    elif body is not None:
        raise ArgumentError("body must be an Upload")
    return outgoing


def _part(upload: Upload) -> tuple[str, object, str]:
    # The library would declare a pipe's size, which is zero. With none, it sends chunks.
    file = upload.file
    source = file if file.seekable() else SimpleNamespace(read=file.read)
    return upload.filename, source, upload.media_type


def _json_body(json: Json, body: object, flag: str | None, stream: bool) -> bytes:
    try:
        content = json.dump(body)
    except ValueError as error:
        raise ArgumentError(f"body is not valid: {error}") from error
    if flag and (data := from_json(content)).get(flag, False) != stream:
        return to_json({**data, flag: stream})
    return content


def _text(value: object) -> str:
    return value if isinstance(value, str) else to_json(value).decode()


def _segments(parameter: Parameter, text: str) -> str:
    if not text:
        raise ArgumentError(f"{parameter.argument} must not be empty")
    segments = text.split("/") if parameter.slashes else [text]
    # URL libraries resolve "." and "..", which would reach another resource.
    return "/".join(
        "%2E" * len(segment) if segment in (".", "..") else quote(segment, safe="")
        for segment in segments
    )


def check_headers(headers: Mapping[str, str]) -> None:
    for name, value in headers.items():
        if not (value.isascii() and value.isprintable() and value == value.strip()):
            raise ArgumentError(
                f"the {name} header must be printable ASCII with no outer spaces"
            )


def decode_result(operation: Operation[Any], response: httpx2.Response) -> Any:
    replies = [r for r in operation.replies if r.status == response.status_code]
    json = (replies or operation.replies)[0].json
    version = response.headers.get("uhp-version")
    return decode_json(operation, json, response.content, version) if json else None


def decode_json(
    operation: Operation[Any], json: Json, text: str | bytes, version: str | None
) -> Any:
    try:
        return json.load(from_json(text, allow_inf_nan=False), version)
    except ValidationError as error:
        detail = error.errors()[0]
        problem = f"{'.'.join(map(str, detail['loc']))!r}: {detail['msg']}"
        message = f"The answer to {operation.id} breaks its schema at {problem}"
        raise ProtocolError(message) from error
    except ValueError as error:
        raise ProtocolError(f"The answer to {operation.id} is not JSON") from error


def decode_error(api: Api, response: httpx2.Response) -> APIError:
    """The typed error for an answer: by its code, else its type, else its status."""
    fields: dict[str, Any] = {}
    with suppress(ValueError, TypeError, LookupError):
        fields = {**from_json(response.content[:_ERROR_BYTES])["error"]}
    texts = {key: value for key, value in fields.items() if isinstance(value, str)}
    kind = (
        api.errors.get(texts.get("code", ""))
        or BY_TYPE.get(texts.get("type", ""))
        or for_status(response.status_code)
    )
    error = kind(
        texts.get("message") or f"The server answered {response.reason_phrase!r}.",
        code=texts.get("code") or f"http_{response.status_code}",
        status=response.status_code,
        param=texts.get("param"),
        detail=fields["detail"] if isinstance(fields.get("detail"), dict) else None,
    )
    error.type = texts.get("type", error.type)
    with suppress(KeyError, ValueError, OverflowError):
        seconds = _seconds_until(response.headers["retry-after"])
        error.retry_after = max(seconds, 0) if math.isfinite(seconds) else None
    return error


def _seconds_until(moment: str) -> float:
    date = parsedate_tz(moment)
    return mktime_tz(date) - time.time() if date else float(moment)


@contextmanager
def translated_errors() -> Iterator[None]:
    try:
        yield
    except httpx2.SSEError as error:
        raise ProtocolError(str(error)) from error
    except httpx2.RequestError as error:
        raise TransportError(f"{type(error).__name__}: {error}") from error
