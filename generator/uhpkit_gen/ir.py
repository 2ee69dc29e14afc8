"""What is to be generated. Every decision is made before a template sees this."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

Shape: TypeAlias = Mapping[str, Any]
"""A JSON Schema so plain that a type hint says all of it."""


@dataclass(frozen=True)
class Field:
    attribute: str
    key: str
    shape: Shape
    required: bool
    default: object
    doc: str


@dataclass(frozen=True)
class Model:
    name: str
    doc: str
    fields: tuple[Field, ...]
    closed: bool
    rule: str | None
    """The check for whatever the fields' shapes leave unsaid."""
    texts: Mapping[str, tuple[str, ...]]
    """Read-only attributes, each with the steps to the pieces of text that it joins."""
    since: Mapping[str, str]
    """By wire key, the version that brought each field that came after the model."""


@dataclass(frozen=True)
class Alias:
    name: str
    doc: str
    shape: Shape
    rule: str | None
    tag: str | None = None
    root: str | None = None
    """The name of the root model that stands for a named schema."""


@dataclass(frozen=True)
class Types:
    declarations: tuple[Model | Alias, ...]
    renamed: Mapping[str, str]
    """The public name of each class that an import of its module would hide."""


@dataclass(frozen=True)
class Parameter:
    name: str
    location: str
    argument: str
    hint: str
    rule: str | None
    required: bool
    default: object = None
    many: str | None = None
    slashes: bool = False


@dataclass(frozen=True)
class Body:
    json: str | None
    json_media_type: str
    binary: bool
    required: bool


@dataclass(frozen=True)
class Reply:
    status: int
    json: str | None = None
    events: str | None = None
    binary: str | None = None


@dataclass(frozen=True)
class Argument:
    name: str
    hint: str
    default: str | None
    positional: bool


@dataclass(frozen=True)
class ClientMethod:
    name: str
    kind: str
    """`call`, `stream` or `download`."""
    hint: str


@dataclass(frozen=True)
class Operation:
    id: str
    name: str
    constant: str
    method: str
    path: str
    tag: str
    doc: str
    parameters: tuple[Parameter, ...]
    body: Body | None
    replies: tuple[Reply, ...]
    traits: Mapping[str, object]
    """The fields of the generated operation that differ from their defaults."""
    server_arguments: tuple[Argument, ...]
    client_arguments: tuple[Argument, ...]
    result_hint: str
    server_hint: str
    client_methods: tuple[ClientMethod, ...]
    refusal: str | None
    """The error class to answer with while unimplemented, if not a plain 404."""
    is_discovery: bool


@dataclass(frozen=True)
class Service:
    name: str
    attribute: str
    doc: str
    operations: tuple[Operation, ...]


@dataclass(frozen=True)
class ErrorCode:
    code: str
    name: str
    base: str
    status: int
    retry: str
    doc: str


@dataclass(frozen=True)
class History:
    """The versions that one package serves, and when each part of it arrived."""

    versions: tuple[str, ...]
    operations: Mapping[tuple[str, str], str]
    capabilities: Mapping[str, str]


@dataclass(frozen=True)
class Api:
    history: History
    default_version: str
    classes: Mapping[str, tuple[str, ...]]
    operations: tuple[Operation, ...]
    services: tuple[Service, ...]
    errors: tuple[ErrorCode, ...]
