"""Gives an API its Python classes: one for each group of operations and each error code."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from uhpkit_gen import ir
from uhpkit_gen.ir.identifiers import NameScope, class_name, snake_case
from uhpkit_gen.python.constraints import RuleCompiler
from uhpkit_gen.python.operations import OperationBuilder, PythonOperation

_ERROR_BASES = {
    "invalid_request_error": "InvalidRequestError",
    "authentication_error": "AuthenticationError",
    "permission_error": "PermissionDeniedError",
    "rate_limit_error": "RateLimitError",
    "server_error": "ServerError",
}
SUPPORT_ERRORS = [
    "APIError",
    "ArgumentError",
    "ProtocolError",
    "TransportError",
    "UHPError",
]
SUPPORT_ERRORS += _ERROR_BASES.values()


@dataclass(frozen=True)
class ErrorClass:
    """The exception for one error code."""

    definition: ir.ErrorDef
    name: str
    base: str


@dataclass(frozen=True)
class ServiceClass:
    """The interface for the operations that share a tag."""

    name: str
    attribute: str
    doc: str
    operations: Sequence[PythonOperation]


@dataclass(frozen=True)
class PythonApi:
    """An API, with all that the templates print for it."""

    definition: ir.ApiDef
    operations: Sequence[PythonOperation]
    services: Sequence[ServiceClass]
    errors: Sequence[ErrorClass]
    one_way_rules: Mapping[str, str]
    """For each type with `readOnly` or `writeOnly` keys, the name of its whole rule."""

    @property
    def has_redirects(self) -> bool:
        """Whether the client and the server need to export `Redirect`."""
        operations = self.definition.operations
        return any(r.form == "redirect" for each in operations for r in each.replies)

    @property
    def has_multipart(self) -> bool:
        """Whether the server needs to read multipart bodies."""
        return any(each.multipart for each in self.definition.operations)

    def codec(self, type_name: str, direction: Literal["request", "reply"]) -> str:
        """The source of the codec for a type's values in requests, or in replies."""
        rule = self.one_way_rules.get(type_name)
        one_way = f", OneWay({direction!r}, _checks.{rule})" if rule else ""
        return f"JsonCodec(models.{type_name}{one_way})"


def build_api(api: ir.ApiDef, rules: RuleCompiler) -> PythonApi:
    """Name an API's classes and methods, and add its parameters' rules to `rules`."""
    errors = list(_error_classes(api))
    error_classes = {each.definition.code: each.name for each in errors}
    names = [each.name for each in api.operations]
    builder = OperationBuilder(rules, error_classes, names)
    operations = [builder.build(each) for each in api.operations]
    services = list(_service_classes(api, operations))
    one_way_rules = {
        name: rules.define_value(name, schema)
        for name, schema in api.one_way_types.items()
    }
    return PythonApi(api, operations, services, errors, one_way_rules)


def _error_classes(api: ir.ApiDef) -> Iterator[ErrorClass]:
    scope = NameScope(SUPPORT_ERRORS, suffix="Code")
    for error in api.errors:
        name = scope.claim(f"{class_name(error.code)}Error")
        yield ErrorClass(error, name, _ERROR_BASES[error.type])


def _service_classes(
    api: ir.ApiDef, operations: Sequence[PythonOperation]
) -> Iterator[ServiceClass]:
    by_tag: dict[str, list[PythonOperation]] = {}
    for operation in operations:
        by_tag.setdefault(operation.definition.tag, []).append(operation)
    # UnimplementedApi could be the interface of one tag and the base of another.
    classes = NameScope(["Unimplemented"], suffix="Group")
    attributes = NameScope(["l", "self", "field"])
    for tag, members in by_tag.items():
        yield ServiceClass(
            name=classes.claim(class_name(tag)),
            attribute=attributes.claim(snake_case(tag, "tag")),
            doc=api.tag_docs.get(tag, ""),
            operations=members,
        )
