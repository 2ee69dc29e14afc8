# uhpkit generated this api.py. Do not edit it.
"""Frozen descriptions of an API, which its client and its server both follow."""

import io
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, BinaryIO, Generic, Literal, TypeVar, get_args

from pydantic import TypeAdapter
from pydantic_core import from_json, to_json

from .failures import APIError
from .one_way import OneWay
from .reply_forms import JsonReply, RedirectReply, Reply, ResultKind
from .rules import Rule, anything
from .wire import SENDING, WireValue

Result_co = TypeVar("Result_co", covariant=True)

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


class Upload:
    """A file in a request. The server closes it when the operation returns."""

    def __init__(
        self,
        content: bytes | BinaryIO,
        filename: str = "upload",
        media_type: str = "application/octet-stream",
    ) -> None:
        self.file = io.BytesIO(content) if isinstance(content, bytes) else content
        self.filename = filename
        self.media_type = media_type


@dataclass(frozen=True)
class JsonCodec:
    """Reads and writes the JSON of one type."""

    hint: Any
    one_way: OneWay | None = None
    """Only for a type with `readOnly` or `writeOnly` keys, so that no other pays for them."""

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        wrapper: Any = WireValue
        return TypeAdapter(self.hint if self._is_model else wrapper[self.hint])

    @cached_property
    def _is_model(self) -> bool:
        return hasattr(self.hint, "model_fields")

    def load(self, data: object, version: str | None = None) -> Any:
        """Validate parsed JSON, and return it as this type.

        A field that came after `version` is kept as an unknown one if its value does not fit.
        """
        if self.one_way:
            self.one_way.receive(data)
        context = {"version": version} if version else None
        value = self._adapter.validator.validate_python(data, context=context)
        return value if self._is_model else value.root

    def parse(self, text: str | bytes, version: str | None = None) -> Any:
        """Parse and validate JSON text, and return it as this type."""
        return self.load(from_json(text, allow_inf_nan=False), version)

    def dump(self, value: object) -> bytes:
        """Validate a model or plain data, and return its JSON text."""
        # Models pass through validation untouched; plain data is checked by it.
        checked = self._adapter.validator.validate_python(value)
        serializer = self._adapter.serializer
        if self.one_way is None:
            return serializer.to_json(checked, context=SENDING)
        data = serializer.to_python(checked, mode="json", context=SENDING)
        self.one_way.send(data)
        return to_json(data)


@dataclass(frozen=True)
class RequestParameter:
    """A value sent in the path, the query, a header or a multipart form."""

    name: str
    location: Literal["path", "query", "header", "form", "file"]
    argument: str
    """Its name in Python."""
    rule: Rule = anything
    required: bool = False
    default: object = None
    many: Literal["repeated", "comma"] | None = None
    """How a list is sent, if the value is one."""
    slashes: bool = False
    """Whether a value in the path may span several segments."""


@dataclass(frozen=True)
class RequestBody:
    """The forms that a request body may take."""

    json: JsonCodec | None = None
    json_media_type: str = "application/json"
    binary: bool = False
    required: bool = True


@dataclass(frozen=True, eq=False)
class Operation(Generic[Result_co]):
    """One method on one path."""

    id: str
    method: str
    path: str
    tag: str
    replies: tuple[Reply, ...] = field(repr=False)
    parameters: tuple[RequestParameter, ...] = field(default=(), repr=False)
    body: RequestBody | None = field(default=None, repr=False)
    errors: tuple[JsonReply, ...] = field(default=(), repr=False)
    """The bodies of its errors, where the document declares its own."""
    public: bool = False
    since: str | None = None
    """The version that introduced it, unless every version has it."""
    conformance_class: str | None = None
    capability: str | None = None
    optional: bool = False
    """Whether a server may have the capability and lack this operation."""
    stream_flag: str | None = None
    """The body key or parameter that asks for events."""
    event_id: str | None = None
    """The attribute of an event that is sent as its SSE id."""
    null_is_absent: bool = False
    """Whether a server reads null in the body as absent, where the schema has no null."""

    def exists_in(self, version: str) -> bool:
        """Whether a version of the protocol has this operation."""
        return self.since is None or self.since <= version

    @cached_property
    def placeholders(self) -> list[str]:
        """The names of the path's parameters, in order."""
        return PLACEHOLDER.findall(self.path)

    @cached_property
    def replies_for(self) -> Mapping[ResultKind, list[Reply]]:
        """The replies that each kind of a client's method gives to its caller."""
        return {
            kind: [each for each in self.replies if each.is_taken_by(kind)]
            for kind in get_args(ResultKind)
        }

    @cached_property
    def accept(self) -> Mapping[ResultKind, str]:
        """The `Accept` header that each kind of a client's method sends."""
        headers = {}
        for kind, replies in self.replies_for.items():
            media_types = dict.fromkeys(r.media_type for r in replies if r.media_type)
            headers[kind] = ", ".join(media_types) or "*/*"
        return headers

    @cached_property
    def returns_redirects(self) -> bool:
        """Whether a client returns a redirect, and does not raise it."""
        return any(isinstance(r, RedirectReply) for r in self.replies_for["call"])

    @cached_property
    def is_negotiated(self) -> bool:
        """Whether one result could be sent as several media types, for `Accept` to choose."""
        forms = {
            (r.status, r.is_taken_by("stream"), r.is_taken_by("download"))
            for r in self.replies
        }
        return len(forms) < len(self.replies)


@dataclass(frozen=True)
class ApiDescription:
    """An API's versions, capabilities, conformance classes and error codes."""

    versions: tuple[str, ...]
    default_version: str
    capabilities: Mapping[str, str]
    """The version that introduced each capability."""
    classes: Mapping[str, tuple[str, ...]]
    """The capabilities that each conformance class adds, lowest class first."""
    errors: Mapping[str, type[APIError]]
