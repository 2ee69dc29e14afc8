"""The second stage: describes what is to be generated, as an intermediate representation.

This module has the records. `lowering` builds those of the types, and `api` those of
the operations. Types get their names here, but no record holds Python source.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from uhpkit_gen.openapi.documents import Node

Shape: TypeAlias = Mapping[str, Any]
"""A JSON Schema so plain that a type hint says all of it."""

Location: TypeAlias = Literal[
    "path", "query", "header", "cookie", "multipart", "urlencoded"
]

Bounds: TypeAlias = tuple[int, int | None]
"""The least and the most of something."""

Residual: TypeAlias = dict[str, Any] | Literal[True]
"""A JSON Schema of what a shape leaves unsaid, or True if that is nothing."""

ReplyForm: TypeAlias = Literal[
    "empty", "json", "bytes", "redirect", "json_events", "whole_events", "json_lines"
]
"""What a reply holds. The last three are streams."""


@dataclass(frozen=True)
class FieldDef:
    """One property of an object."""

    key: str
    shape: Shape
    required: bool
    default: object
    doc: str


@dataclass(frozen=True)
class SubtypesDef:
    """The models that extend one, by the values of a key that choose them."""

    key: str
    by_tag: Mapping[str, str]


@dataclass(frozen=True)
class ModelDef:
    """A named object with fields."""

    name: str
    doc: str
    fields: tuple[FieldDef, ...]
    closed: bool
    """Whether keys other than the fields' are refused."""
    residual: Residual
    joined_texts: Mapping[str, list[str]]
    """Read-only attributes, each with the path to the pieces of text that it joins."""
    since: Mapping[str, str]
    """By key, the version that brought each field that came after the model."""
    parent: str | None
    """The model that it extends, if a discriminator may choose it in that one's place."""
    subtypes: SubtypesDef | None
    tags: Mapping[str, object]
    """By key, the value to send for each tag that the user does not give."""
    chosen_by: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By key, the tags that choose it in every union, where its fields allow others."""
    write_only: tuple[str, ...] = ()
    """The keys that no reply holds. A discriminator's tag is not among them."""


@dataclass(frozen=True)
class AliasDef:
    """A name for a type that is no object with fields, such as a list or a union."""

    name: str
    doc: str
    shape: Shape
    residual: Residual
    root_model: str | None = None
    """For a named schema, the name of the class that wraps a value of it."""


@dataclass(frozen=True)
class TypeDefs:
    """All the types of a document."""

    declarations: tuple[ModelDef | AliasDef, ...]
    renamed: Mapping[str, str]
    """For each type whose schema has a reserved name, that public name."""

    @property
    def models(self) -> list[ModelDef]:
        return [each for each in self.declarations if isinstance(each, ModelDef)]

    @property
    def aliases(self) -> list[AliasDef]:
        return [each for each in self.declarations if isinstance(each, AliasDef)]


@dataclass(frozen=True)
class ValueDef:
    """The forms that the value of a parameter, or a part of that value, may take."""

    types: tuple[str, ...]
    """JSON Schema's names for them, and `file`."""
    literals: tuple[str | int, ...] = ()
    is_untyped: bool = False
    items: "ValueDef | None" = None
    properties: Mapping[str, "ValueDef"] = field(default_factory=dict)
    others: "ValueDef | None" = None
    size: Bounds = (0, None)
    """The bytes in a file."""
    count: Bounds = (0, None)
    """The files in a list."""

    @property
    def has_files(self) -> bool:
        return "file" in self.types or bool(self.items and self.items.has_files)

    @property
    def has_objects(self) -> bool:
        return "object" in self.types or bool(self.items and self.items.has_objects)


@dataclass(frozen=True)
class ParameterDef:
    """A parameter of an operation, or one field of its form."""

    name: str
    location: Location
    node: Node
    """Its schema."""
    value: ValueDef
    style: str
    """One of OpenAPI's, `json` for a JSON text, or `content` for a form's usual way."""
    explode: bool = True
    allow_reserved: bool = False
    type: str | None = None
    """The name of the type that checks it, if it holds models."""
    schema: object = True
    """The JSON Schema that checks it otherwise. It says nothing of files."""
    required: bool = False
    default: object = None
    media_type: str | None = None
    taken: tuple[str, ...] = ()
    """If it is spread, the names beside it that are not its keys."""
    slashes: bool = False
    """Whether a path parameter may span several segments."""

    @property
    def is_spread(self) -> bool:
        """Whether an object is sent with a field for each key, and not under its name."""
        has_fields = self.style in ("form", "matrix", "spaceDelimited", "pipeDelimited")
        return has_fields and self.explode and "object" in self.value.types


@dataclass(frozen=True)
class UrlEncodedDef:
    """How the properties of a body are written as the fields of a form."""

    fields: tuple[ParameterDef, ...]
    others: ValueDef


@dataclass(frozen=True)
class MultipartDef:
    """What holds for a multipart body as a whole. Its parts are parameters."""

    required: bool
    needs: tuple[str, ...]
    """The parts that it must have if it is sent, where it need not be."""
    closed: bool
    type: str | None
    """The name of the type that checks it, if its parts depend on each other."""


@dataclass(frozen=True)
class SecuritySchemeDef:
    """Where a credential is sent."""

    kind: Literal["bearer", "basic", "header", "query", "cookie"]
    name: str = ""


@dataclass(frozen=True)
class BodyDef:
    """The body of a request, unless it is multipart."""

    type: str | None = None
    """The name of its type, if it may be JSON or a URL-encoded form."""
    media_type: str = "application/json"
    form: UrlEncodedDef | None = None
    binary: bool = False
    binary_media_type: str | None = None
    size: Bounds = (0, None)
    text: Node | None = None
    """The schema of a text with constraints."""
    required: bool = False


@dataclass(frozen=True)
class ReplyDef:
    """One form of an operation's reply: a status with one of its media types."""

    status: int | str
    """A code, a range such as `2XX`, or `default`."""
    form: ReplyForm
    media_type: str | None = None
    type: str | None = None
    """The name of the type of its JSON, or of its stream's items."""
    text_type: str | None = None
    """In a stream of whole events, the name of the type of those whose data is text."""
    is_result: bool = False
    """Whether a plain call returns these bytes or this redirect."""
    is_undeclared: bool = False
    """Whether these are bytes that may come in place of the declared JSON."""

    @property
    def is_value(self) -> bool:
        """Whether a plain call returns it."""
        return self.is_result or self.form in ("empty", "json")

    @property
    def is_stream(self) -> bool:
        return self.form in ("json_events", "whole_events", "json_lines")


@dataclass(frozen=True)
class OperationDef:
    """One method on one path."""

    node: Node
    id: str
    name: str
    """In snake case, and unlike that of any other operation."""
    method: str
    path: str
    tag: str
    doc: str
    parameters: tuple[ParameterDef, ...]
    body: BodyDef | None
    multipart: MultipartDef | None
    replies: tuple[ReplyDef, ...]
    errors: tuple[ReplyDef, ...]
    """The JSON bodies that its errors are declared to have."""
    traits: Mapping[str, object]
    """What else clients and servers must know of it, such as its capability."""
    refusal: str | None
    """The error code to answer with while it is unimplemented, if not a plain 404."""
    is_discovery: bool


@dataclass(frozen=True)
class ErrorDef:
    """An error code, as `x-uhp-errors` describes it."""

    code: str
    type: str
    status: int
    retry: str
    doc: str


@dataclass(frozen=True)
class VersionHistory:
    """The versions that one package serves, and the first to have each part of it."""

    versions: tuple[str, ...]
    operations: Mapping[tuple[str, str], str]
    """By method and path."""
    capabilities: Mapping[str, str]


@dataclass(frozen=True)
class ApiDef:
    """All that an OpenAPI document says apart from its types."""

    history: VersionHistory
    default_version: str
    negotiates_version: bool
    """Whether a request chooses its version with the `UHP-Version` header."""
    conformance_classes: Mapping[str, tuple[str, ...]]
    """The capabilities that each class adds."""
    operations: tuple[OperationDef, ...]
    tag_docs: Mapping[str, str]
    errors: tuple[ErrorDef, ...]
    security_schemes: Mapping[str, SecuritySchemeDef]
    one_way_types: Mapping[str, Node]
    """The schema of each of the operations' types that has `readOnly` or `writeOnly` keys."""
