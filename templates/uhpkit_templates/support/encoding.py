"""Builds the request for a client method's arguments, without I/O."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

from pydantic_core import from_json, to_json

from . import serializing, styles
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
from .arguments import check_upload, json_text, plain_value
from .failures import ArgumentError
from .serializing import Field


@dataclass
class OutgoingRequest:
    """A request, ready to be given to an HTTP client."""

    method: str
    path: str
    headers: dict[str, str] = field(default_factory=dict)
    query: list[Field] = field(default_factory=list)
    cookies: list[Field] = field(default_factory=list)
    parts: list[tuple[str, Any]] = field(default_factory=list)
    content: bytes | Upload | None = None

    def add_parameter(self, parameter: RequestParameter, value: Any) -> None:
        """Put a parameter's plain value where it belongs."""
        match parameter.location:
            case "path":
                text = _path_text(parameter, value)
                self.path = self.path.replace(f"{{{parameter.name}}}", text)
            case "header":
                self.headers[parameter.name] = serializing.as_text(parameter, value)
            case "query":
                self.query += _fields(parameter, value)
            case "cookie":
                self.cookies += [
                    Field(name, styles.quote_cookie(parameter, text))
                    for name, text in _fields(parameter, value)
                ]
            case "multipart":
                self.parts += _parts(parameter, value)

    def set_content(self, content: bytes | Upload, media_type: str) -> None:
        """Give the request a body that is not built from parts."""
        self.content = content
        self.headers["Content-Type"] = media_type


def encode(
    operation: Operation[Any], arguments: Mapping[str, Any], *, stream: bool
) -> OutgoingRequest:
    """Build the request for a client method's arguments. `stream` asks for events."""
    request = OutgoingRequest(operation.method, operation.path)
    body = arguments.get("body")
    form: dict[str, Any] = {}
    try:
        for parameter in operation.parameters:
            is_part = parameter.location == "multipart"
            if parameter.name == operation.stream_flag:
                is_sent = stream or parameter.required
                value = (
                    stream if is_sent and not (is_part and body is not None) else None
                )
            else:
                value = arguments[parameter.argument]
            if value is not None:
                value = plain_value(parameter, value)
                request.add_parameter(parameter, value)
                if is_part:
                    form[parameter.name] = value
            elif parameter.required or parameter.location == "path":
                raise ArgumentError(f"{parameter.argument} is required")
        if operation.multipart and body is None:
            _finish_form(request, operation, operation.multipart, form)
        elif form:
            raise ArgumentError("give either body or the fields of the form, not both")
        elif operation.body and (body is not None or operation.body.required):
            _add_body(request, operation.body, body, operation.stream_flag, stream)
    except UnicodeEncodeError:
        raise ArgumentError("an argument has text that is not valid Unicode") from None
    return request


def check_headers(headers: Mapping[str, str]) -> None:
    """Refuse a header value that HTTP cannot carry as it is."""
    for name, value in headers.items():
        if not (value.isascii() and value.isprintable() and value == value.strip()):
            raise ArgumentError(
                f"the {name} header must be printable ASCII with no outer spaces"
            )


def _path_text(parameter: RequestParameter, value: object) -> str:
    text = serializing.as_text(parameter, value)
    if not text:
        raise ArgumentError(f"{parameter.argument} must not be empty")
    # URL libraries resolve "." and "..", which would reach another resource.
    return "/".join(
        "%2E" * len(segment) if segment in (".", "..") else segment
        for segment in text.split("/")
    )


def _fields(parameter: RequestParameter, value: object) -> list[Field]:
    fields = serializing.as_fields(parameter, value)
    if parameter.required and not fields and not isinstance(value, dict):
        raise ArgumentError(f"{parameter.argument} must not be empty")
    return fields


def _parts(parameter: RequestParameter, value: object) -> list[tuple[str, Any]]:
    """The parts of a multipart body for one value, each as the HTTP library takes it."""
    if parameter.style != "content":
        fields = _fields(parameter, value)
        return [(f.name, (None, f.text.encode(), parameter.media_type)) for f in fields]
    items = serializing.items_of(value)
    if parameter.required and not items:
        raise ArgumentError(f"{parameter.argument} must not be empty")
    return [(parameter.name, _part(parameter, each)) for each in items]


def _part(parameter: RequestParameter, item: object) -> tuple[object, ...]:
    if isinstance(item, Upload):
        return _file_part(parameter, item)
    (written,) = serializing.as_fields(parameter, [item])
    if isinstance(item, dict | list):
        return None, written.text.encode(), "application/json"
    media_type = None if parameter.shape.has_files else parameter.media_type
    return None, written.text.encode(), media_type


def _file_part(parameter: RequestParameter, upload: Upload) -> tuple[object, ...]:
    if not upload.filename:  # Servers would read the part as text.
        raise ArgumentError(f"{parameter.argument} needs a filename")
    media_type = _media_type_of(upload, parameter.media_type)
    if not media_type.isprintable():
        raise ArgumentError(f"{parameter.argument} needs a printable media type")
    # The library would declare a pipe's size, which is zero. With none, it sends chunks.
    file = upload.file
    source = file if file.seekable() else SimpleNamespace(read=file.read)
    return upload.filename, source, media_type


def _media_type_of(upload: Upload, declared: str | None) -> str:
    """An upload's own media type if it was given one, and else the document's."""
    is_default = upload.media_type == OCTET_STREAM
    return declared if declared and is_default else upload.media_type


def _finish_form(
    request: OutgoingRequest,
    operation: Operation[Any],
    multipart: Multipart,
    form: Mapping[str, Any],
) -> None:
    """Check what a multipart body needs of its fields together."""
    if not (form or multipart.required):
        return
    if operation.body and not form:
        raise ArgumentError("give either body or the fields of the form")
    for each in operation.parameters:
        is_needed = each.location == "multipart" and each.name in multipart.needs
        if is_needed and each.name not in form:
            raise ArgumentError(f"{each.argument} is required in the form")
    if multipart.codec:
        json_text("the form", multipart.codec, without_files(form))
    if not request.parts:  # The library would send no form at all.
        boundary = secrets.token_hex(16)
        media_type = f"multipart/form-data; boundary={boundary}"
        request.set_content(f"--{boundary}--\r\n".encode(), media_type)


def _add_body(
    request: OutgoingRequest,
    declared: RequestBody,
    body: object,
    flag: str | None,
    stream: bool,
) -> None:
    if isinstance(body, Upload):
        if not declared.binary:
            raise ArgumentError("body must be a model, not an Upload")
        check_upload("body", body)
        request.set_content(body, _media_type_of(body, declared.binary_media_type))
        return
    if not declared.codec:
        raise ArgumentError("body must be an Upload")
    content = json_text("body", declared.codec, body)
    if flag:
        data = from_json(content)
        if data.get(flag, False) != stream:
            content = to_json({**data, flag: stream})
    if declared.form and declared.media_type == URLENCODED:
        fields = [
            each
            for key, value in from_json(content).items()
            if value is not None
            for each in serializing.as_fields(declared.form.field(key), value)
        ]
        content = "&".join(map(str, fields)).encode()
    request.set_content(content, declared.media_type)
