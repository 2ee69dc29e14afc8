"""The rules of OpenAPI itself, apart from its schemas."""

from collections.abc import Iterator
from typing import Any

from openapi_spec_validator import OpenAPIV31SpecValidator
from openapi_spec_validator.validation.keywords import KeywordValidator

from uhpkit_gen import structure
from uhpkit_gen.documents import Document, Node
from uhpkit_gen.problems import SpecError, brief


class _Skip(KeywordValidator):
    def __call__(self, *arguments: Any, **options: Any) -> Iterator[Any]:
        return iter(())


class _Validator(OpenAPIV31SpecValidator):
    # We check these ourselves: the library's findings there have no position, and it
    # reads patterns as Python's.
    keyword_validators = {  # noqa: RUF012
        **OpenAPIV31SpecValidator.keyword_validators,
        **dict.fromkeys(("schemas", "schema", "paths"), _Skip),
    }
    resolver_handlers = {}  # noqa: RUF012  # Nothing is ever fetched.


def shape_errors(document: Document) -> Iterator[SpecError]:
    if document.is_openapi:
        for fault in _Validator.schema_validator.iter_errors(document.data):
            message = brief(fault.message.splitlines()[0])
            yield document.error(tuple(fault.path), f"{message}; correct it")


def meaning_errors(document: Document) -> Iterator[SpecError]:
    if not document.is_openapi:
        return
    for fault in _Validator(document.data).iter_errors():
        yield document.error(tuple(fault.path), f"{brief(fault.message)}; correct it")
    ids: dict[str, str] = {}
    routes: dict[str, str] = {}
    for method, path, item, operation in structure.operations(document):
        if (name := operation.get("operationId")) in ids:
            yield (operation / "operationId").error(
                f"operationId {name!r} is also that of {ids[name]}; rename one"
            )
        elif name:
            ids[name] = f"{method} {path}"
        route = structure.PLACEHOLDER.sub("{}", path)
        if routes.setdefault(route, path) != path:
            yield item.error(
                f"this is the same route as {routes[route]}; merge the two"
            )
        yield from _parameter_errors(path, item, operation)


def _parameter_errors(path: str, item: Node, operation: Node) -> Iterator[SpecError]:
    for owner in (item, operation):
        keys = [structure.parameter_key(p) for p in (owner / "parameters").elements()]
        if len(set(keys)) < len(keys):
            yield (owner / "parameters").error(
                "a parameter is listed twice; remove one"
            )
    declared = [
        name for where, name in structure.parameters(item, operation) if where == "path"
    ]
    written = structure.PLACEHOLDER.findall(path)
    if sorted(declared) != sorted(written):
        yield operation.error(
            f"the path has the placeholders {written} but the path parameters are "
            f"{declared}; make them agree"
        )
