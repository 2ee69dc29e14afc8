"""Builds the request for a client method's arguments, without I/O."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any
from urllib.parse import quote

from pydantic_core import from_json, to_json

from .api import JsonCodec, Operation, RequestParameter, Upload
from .failures import ArgumentError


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
