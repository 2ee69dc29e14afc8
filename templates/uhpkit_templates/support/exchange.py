"""Builds requests and reads answers, without I/O, for both clients."""

import math
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from types import SimpleNamespace
from typing import Any, TypeVar, cast
from urllib.parse import quote

import httpx2
from pydantic import ValidationError
from pydantic_core import from_json, to_json

from .api import ApiDescription, JsonCodec, Operation, RequestParameter, Upload
from .failures import (
    BY_TYPE,
    APIError,
    ArgumentError,
    ProtocolError,
    TransportError,
    for_status,
)

T = TypeVar("T")

_ERROR_BYTES = 1024 * 1024


@dataclass
class OutgoingRequest:
    """A request, ready to be given to an HTTP client."""

    method: str
    path: str
    headers: dict[str, str] = field(default_factory=dict)
    query: list[tuple[str, Any]] = field(default_factory=list)
    parts: list[tuple[str, Any]] = field(default_factory=list)
    content: bytes | Upload | None = None

    def add_parameter(self, parameter: RequestParameter, value: Any) -> None:
        """Put a parameter's value where it belongs."""
        name = parameter.name
        values = value if parameter.many else [value]
        if parameter.location == "file":
            self.parts += [(name, _file_part(each)) for each in values]
            return
        texts = [_text(each) for each in values]
        match parameter.location:
            case "path":
                escaped = ",".join(_escape_in_path(parameter, each) for each in texts)
                self.path = self.path.replace(f"{{{name}}}", escaped)
            case "header":
                self.headers[name] = ",".join(texts)
            case "query" if texts and parameter.many == "comma":
                self.query.append((name, ",".join(texts)))
            case "query":
                self.query += [(name, text) for text in texts]
            case "form":
                self.parts += [(name, (None, text)) for text in texts]


def encode(
    operation: Operation[Any], arguments: Mapping[str, Any], *, stream: bool
) -> OutgoingRequest:
    """Build the request for a client method's arguments. `stream` asks for events."""
    request = OutgoingRequest(operation.method, operation.path)
    for parameter in operation.parameters:
        if parameter.name == operation.stream_flag:
            value = True if stream else None
        else:
            value = arguments[parameter.argument]
        if value is not None:
            request.add_parameter(parameter, value)
        elif parameter.required or parameter.location == "path":
            raise ArgumentError(f"{parameter.argument} is required")
    if stream:
        request.headers["Accept"] = "text/event-stream"
    body = arguments.get("body")
    if isinstance(body, Upload):
        request.content = body
        request.headers["Content-Type"] = body.media_type
    elif operation.body and operation.body.json:
        if body is not None or operation.body.required:
            flag = operation.stream_flag
            request.content = _json_body(operation.body.json, body, flag, stream)
            request.headers["Content-Type"] = operation.body.json_media_type
    elif body is not None:
        raise ArgumentError("body must be an Upload")
    return request


def _file_part(upload: Upload) -> tuple[str, object, str]:
    # The library would declare a pipe's size, which is zero. With none, it sends chunks.
    file = upload.file
    source = file if file.seekable() else SimpleNamespace(read=file.read)
    return upload.filename, source, upload.media_type


def _json_body(codec: JsonCodec, body: object, flag: str | None, stream: bool) -> bytes:
    """The JSON text of a body, in which the key `flag` agrees with `stream`."""
    try:
        content = codec.dump(body)
    except ValueError as error:
        raise ArgumentError(f"body is not valid: {error}") from error
    if flag:
        data = from_json(content)
        if data.get(flag, False) != stream:
            return to_json({**data, flag: stream})
    return content


def _text(value: object) -> str:
    return value if isinstance(value, str) else to_json(value).decode()


def _escape_in_path(parameter: RequestParameter, text: str) -> str:
    if not text:
        raise ArgumentError(f"{parameter.argument} must not be empty")
    segments = text.split("/") if parameter.slashes else [text]
    # URL libraries resolve "." and "..", which would reach another resource.
    return "/".join(
        "%2E" * len(segment) if segment in (".", "..") else quote(segment, safe="")
        for segment in segments
    )


def check_headers(headers: Mapping[str, str]) -> None:
    """Refuse a header value that HTTP cannot carry as it is."""
    for name, value in headers.items():
        if not (value.isascii() and value.isprintable() and value == value.strip()):
            raise ArgumentError(
                f"the {name} header must be printable ASCII with no outer spaces"
            )


def decode_result(operation: Operation[T], response: httpx2.Response) -> T:
    """The typed result in a successful answer that has been read."""
    replies = [r for r in operation.replies if r.status == response.status_code]
    codec = (replies or operation.replies)[0].json
    version = response.headers.get("uhp-version")
    try:
        result = _decode(operation, codec, response.content, version) if codec else None
    except ProtocolError as error:
        # Where closing the connection ends a body, only its JSON can show a cut.
        is_framed = {"content-length", "transfer-encoding"} & response.headers.keys()
        if not is_framed and str(error.__cause__).startswith("EOF while parsing"):
            raise TransportError(f"The answer to {operation.id} broke off") from error
        raise
    return cast(T, result)


def decode_event(
    operation: Operation[Any], data: str, version: str | None
) -> Iterator[Any]:
    """Yield the typed event in the data of a server-sent event, if it holds one."""
    # Servers that imitate OpenAI end with a marker that is no event.
    if operation.events and data not in ("", "[DONE]"):
        yield _decode(operation, operation.events, data, version)


def _decode(
    operation: Operation[Any], codec: JsonCodec, text: str | bytes, version: str | None
) -> Any:
    try:
        return codec.load(from_json(text, allow_inf_nan=False), version)
    except ValidationError as error:
        detail = error.errors()[0]
        problem = f"{'.'.join(map(str, detail['loc']))!r}: {detail['msg']}"
        message = f"The answer to {operation.id} breaks its schema at {problem}"
        raise ProtocolError(message) from error
    except ValueError as error:
        raise ProtocolError(f"The answer to {operation.id} is not JSON") from error


def decode_error(api: ApiDescription, response: httpx2.Response) -> APIError:
    """The typed error for an answer: by its code, else its type, else its status."""
    fields: dict[str, Any] = {}
    with suppress(ValueError, TypeError, LookupError):
        fields = {**from_json(response.content[:_ERROR_BYTES])["error"]}
    texts = {key: value for key, value in fields.items() if isinstance(value, str)}
    error_class = (
        api.errors.get(texts.get("code", ""))
        or BY_TYPE.get(texts.get("type", ""))
        or for_status(response.status_code)
    )
    error = error_class(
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
    """Raise the HTTP library's errors as this package's own."""
    try:
        yield
    except httpx2.SSEError as error:
        raise ProtocolError(str(error)) from error
    except httpx2.RequestError as error:
        raise TransportError(f"{type(error).__name__}: {error}") from error
