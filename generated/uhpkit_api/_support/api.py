# uhpkit generated this api.py. Do not edit it.
"""Frozen descriptions of an API, which its client and its server both follow."""

import io
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, BinaryIO, Generic, Literal, Protocol, TypeVar, get_args

from pydantic import TypeAdapter
from pydantic_core import SchemaValidator, from_json, to_json

from .failures import APIError
from .reply_forms import JsonReply, RedirectReply, Reply, ResultKind
from .rules import Rule, anything
from .wire import Sending, WireValue, check_classes, whole_number_as_int

Result_co = TypeVar("Result_co", covariant=True)

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
OCTET_STREAM = "application/octet-stream"
URLENCODED = "application/x-www-form-urlencoded"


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


class MessageCheck(Protocol):
    """What `OneWay` does. Only a package that has such keys holds that class's module."""

    def send(self, data: object) -> None: ...

    def receive(self, data: object) -> None: ...


@dataclass(frozen=True)
class JsonCodec:
    """Reads and writes the JSON of one type."""

    hint: Any
    one_way: MessageCheck | None = None
    """Only for a type with `readOnly` or `writeOnly` keys, so that no other pays for them."""

    @cached_property
    def _model(self) -> Any:
        wrapper: Any = WireValue
        return self.hint if self._is_model else wrapper[self.hint]

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self._model)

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

    def load_with(
        self,
        validator_for: Callable[[Any], SchemaValidator],
        data: object,
        version: str,
    ) -> Any:
        """Do as `load` does, with another validator for each model than its own."""
        if self.one_way:
            self.one_way.receive(data)
        context = {"version": version, "validator_for": validator_for}
        value = validator_for(self._model).validate_python(data, context=context)
        return value if self._is_model else value.root

    def parse(self, text: str | bytes, version: str | None = None) -> Any:
        """Parse and validate JSON text, and return it as this type."""
        return self.load(from_json(text, allow_inf_nan=False), version)

    def dump(self, value: object, *, is_reply: bool = True) -> bytes:
        """Validate a model or plain data, and return its JSON text."""
        # Models pass through validation untouched; plain data is checked by it.
        checked = self._adapter.validator.validate_python(value)
        serializer = self._adapter.serializer
        sending = Sending(is_reply)
        if self.one_way is None:
            text = serializer.to_json(checked, context=sending)
        else:
            data = serializer.to_python(checked, mode="json", context=sending)
            self.one_way.send(data)
            text = to_json(data)
        if sending.has_doubtful_tag:
            # A tag matters only where a discriminator reads it, so read as a receiver.
            read = self._adapter.validator.validate_python(from_json(text))
            check_classes(checked, read)
        return text


@dataclass(frozen=True)
class Shape:
    """The types that a value may have, which its text on the wire does not show."""

    types: tuple[str, ...]
    """JSON Schema's names for them, and `file`."""
    items: "Shape | None" = None
    properties: Mapping[str, "Shape"] = field(default_factory=dict)
    others: "Shape | None" = None
    """For the keys of a map, or of an object that declares additional properties."""
    size: tuple[int, int | None] = (0, None)
    """The least and the most bytes in a file."""
    count: tuple[int, int | None] = (0, None)
    """The least and the most files in a list."""

    @property
    def has_files(self) -> bool:
        """Whether the value, or an item of it, may be a file."""
        return "file" in self.types or bool(self.items and self.items.has_files)

    def member(self, key: str) -> "Shape":
        """The shape of an object's value under a key."""
        return self.properties.get(key) or self.others or UNTYPED

    def admits(self, scalar: object) -> bool:
        """Whether a string, a number or a boolean is of one of the types."""
        if isinstance(scalar, str | bool):
            return ("string" if isinstance(scalar, str) else "boolean") in self.types
        is_whole = isinstance(whole_number_as_int(scalar), int)
        return "number" in self.types or (is_whole and "integer" in self.types)


TEXT = Shape(("string",))
UNTYPED = Shape(("string", "number", "boolean"))
ANY_JSON = Shape((*UNTYPED.types, "array", "object", "null"))


@dataclass(frozen=True)
class RequestParameter:
    """A value sent in the path, the query, a header, a cookie or a form."""

    name: str
    location: Literal["path", "query", "header", "cookie", "multipart", "urlencoded"]
    argument: str
    """Its name in Python."""
    rule: Rule = anything
    codec: JsonCodec | None = None
    """Its type, if it holds models."""
    shape: Shape = TEXT
    required: bool = False
    default: object = None
    style: str = "form"
    """One of OpenAPI's styles, or `json` for a JSON text, or `content` for a form's usual
    way: each item of a list by itself, and an object as JSON."""
    explode: bool = True
    allow_reserved: bool = False
    media_type: str | None = None
    """The media type of its parts, if the document names only one."""
    taken: tuple[str, ...] = ()
    """For an object that is spread over fields, the names that are not its keys."""
    slashes: bool = False
    """Whether a value in the path may span several segments."""

    @cached_property
    def is_text(self) -> bool:
        """Whether it is a string that is sent as it is, as most parameters are."""
        return self.shape == TEXT and self.style == "form" and not self.codec


@dataclass(frozen=True)
class UrlEncodedForm:
    """How the properties of a body are written as the fields of a form."""

    fields: tuple[RequestParameter, ...]
    others: Shape = UNTYPED

    def field(self, name: str) -> RequestParameter:
        """The field for a property, which the schema need not name."""
        named = next((each for each in self.fields if each.name == name), None)
        return named or RequestParameter(
            name, "urlencoded", name, shape=self.others, style="content"
        )


@dataclass(frozen=True)
class RequestBody:
    """The forms that a request body may take, apart from multipart."""

    codec: JsonCodec | None = None
    media_type: str = "application/json"
    """The media type in which a client sends a model."""
    form: UrlEncodedForm | None = None
    binary: bool = False
    binary_media_type: str | None = None
    """The media type of an upload, if the document names only one."""
    size: tuple[int, int | None] = (0, None)
    """The least and the most bytes in an upload."""
    text: Rule | None = None
    """The rule for an upload that must be text."""
    required: bool = True


@dataclass(frozen=True)
class Multipart:
    """What holds for a multipart body as a whole. Its parts are parameters."""

    required: bool = True
    needs: tuple[str, ...] = ()
    """The parts that it must have, if it is sent at all."""
    closed: bool = False
    """Whether parts of other names are refused."""
    codec: JsonCodec | None = None
    """Its type, if its parts depend on each other. A file counts there as a string."""


def without_files(value: Any) -> Any:
    """The values of a multipart body as JSON data, with a string for each file."""
    if isinstance(value, dict):
        return {key: without_files(each) for key, each in value.items()}
    if isinstance(value, list):
        return [without_files(each) for each in value]
    return "-" if isinstance(value, Upload) else value


@dataclass(frozen=True)
class SecurityScheme:
    """Where a credential is sent."""

    kind: Literal["bearer", "basic", "header", "query", "cookie"]
    name: str = ""
    """The name of the header, query parameter or cookie that holds an API key."""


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
    multipart: Multipart | None = field(default=None, repr=False)
    public: bool = False
    """Whether it can be called with no credential."""
    security: tuple[Mapping[str, tuple[str, ...]], ...] | None = None
    """Its alternatives, each with scopes by scheme. None stands for a bearer token."""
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
    invalid_body: str | None = None
    """The error code for JSON that breaks the body's schema, in place of a plain 400."""

    def exists_in(self, version: str) -> bool:
        """Whether a version of the protocol has this operation."""
        return self.since is None or self.since <= version

    @cached_property
    def route(self) -> str:
        """Its path, without a query or a fragment that the document has written there."""
        return re.split("[?#]", self.path)[0]

    @cached_property
    def fixed_query(self) -> frozenset[bytes]:
        """The fields of a path such as `/a?beta=true`, which tell it from that of `/a`."""
        query = self.path.partition("#")[0].partition("?")[2]
        return frozenset(filter(None, query.encode().split(b"&")))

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
        values = [each.status for each in self.replies if isinstance(each, JsonReply)]
        return len(set(values)) < len(values) or len(self.replies_for["stream"]) > 1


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
    security_schemes: Mapping[str, SecurityScheme] = field(default_factory=dict)
    negotiates_version: bool = True
    """Whether a request chooses its version with the `UHP-Version` header."""
