"""Compares operations: their routes, security, parameters, bodies and replies."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Literal

from uhpkit_gen.diff.changes import BREAKING, HARMLESS, Location, Side, SpecChange
from uhpkit_gen.diff.equivalence import canonical_json
from uhpkit_gen.diff.generated_names import GeneratedNames
from uhpkit_gen.diff.schemas import SchemaComparer
from uhpkit_gen.errors import SpecError
from uhpkit_gen.openapi import keywords, structure
from uhpkit_gen.openapi.documents import Document, Node
from uhpkit_gen.openapi.structure import OperationNode


class OperationComparer:
    """Compares two documents' operations, and enqueues their schemas with `schemas`."""

    def __init__(self, names: GeneratedNames, schemas: SchemaComparer) -> None:
        self._names = names
        self._schemas = schemas

    def compare(self, old: Document, new: Document) -> Iterator[SpecChange]:
        """Report every change to the operations but those within their schemas."""
        before, after = _by_route(old), _by_route(new)
        for route, operation in (before | after).items():
            python = self._names.of_operation(operation)
            where = Location(operation.tag, str(operation), python=python)
            if route not in after:
                yield where.change(BREAKING, "the operation is removed")
            elif route not in before:
                yield where.change(HARMLESS, "the operation is added")
            else:
                self._schemas.locations[operation.node.path] = where
                yield from _compare_traits(before[route], operation, where)
                yield from self._compare_requests(before[route], operation, where)
                yield from self._compare_replies(before[route], operation, where)

    def _compare_requests(
        self, old: OperationNode, new: OperationNode, operation: Location
    ) -> Iterator[SpecChange]:
        before, after = _parameters(old), _parameters(new)
        for key, node in (before | after).items():
            name = node.get("name")
            where = operation.part(f"{node.get('in')} {name}", Side.REQUEST)
            where = where.with_python_name(self._names.of_parameter(new, name))
            was, now = before.get(key), after.get(key)
            yield from self._compare_part(was, now, where, "parameter")
        where = operation.part("body", Side.REQUEST)
        yield from self._compare_part(_body(old), _body(new), where, "body")

    def _compare_replies(
        self, old: OperationNode, new: OperationNode, operation: Location
    ) -> Iterator[SpecChange]:
        before, after = _replies(old), _replies(new)
        for status in before | after:
            where = operation.part(status, Side.REPLY)
            is_error = status[0] not in "123"
            if status not in before or status not in after:
                # A client must expect any error, but only the successes that it knows.
                effect = HARMLESS if is_error else BREAKING
                verb = "added" if status in after else "removed"
                yield where.change(effect, f"the answer is {verb}")
                continue
            was, now = before[status], after[status]
            self._schemas.locations.setdefault(now.path, where)
            if "$ref" in was and "$ref" in now and was.get("$ref") != now.get("$ref"):
                yield where.change(BREAKING, "'$ref' changes, with an unknown effect")
            yield from self._compare_headers(was, now, where)
            where = replace(where, tag="Errors") if is_error else where
            yield from self._compare_content(was, now, where)

    def _compare_headers(
        self, old: Node, new: Node, reply: Location
    ) -> Iterator[SpecChange]:
        before, after = _headers(old), _headers(new)
        for key, node in (before | after).items():
            where = reply.part(f"header {node.path[-1]}", Side.REPLY)
            was = before[key].resolved() if key in before else None
            now = after[key].resolved() if key in after else None
            yield from self._compare_part(was, now, where, "header")

    def _compare_part(
        self,
        old: Node | None,
        new: Node | None,
        where: Location,
        what: Literal["parameter", "header", "body"],
    ) -> Iterator[SpecChange]:
        if not new:
            if old:
                yield where.change(BREAKING, f"the {what} is removed")
            return
        required = new.get("required", False)
        if not old:
            yield where.addition(what, required=required)
            return
        self._schemas.locations.setdefault(new.path, where)
        if required != old.get("required", False):
            yield where.requirement_change(what, required=required)
        if _serialisation(old) != _serialisation(new):
            yield where.change(BREAKING, f"the {what} is spelled another way")
        self._schemas.enqueue([old / "schema"], [new / "schema"], where)
        yield from self._compare_content(old, new, where)

    def _compare_content(
        self, old: Node, new: Node, where: Location
    ) -> Iterator[SpecChange]:
        before = dict((old / "content").members())
        after = dict((new / "content").members())
        for media in before | after:
            if media not in after:
                yield where.change(BREAKING, f"the media type {media} is removed")
            elif media not in before:
                yield where.change(HARMLESS, f"the media type {media} is added")
            else:
                was, now = before[media], after[media]
                if was.get("encoding") != now.get("encoding"):
                    yield where.change(BREAKING, "its parts are encoded another way")
                self._schemas.enqueue([was / "schema"], [now / "schema"], where)


def _compare_traits(
    old: OperationNode, new: OperationNode, where: Location
) -> Iterator[SpecChange]:
    """Compare all of an operation but its request and its replies."""
    old_id = old.node.get("operationId")
    if old_id != new.node.get("operationId"):
        message = f"the operationId was {old_id!r}, so clients' methods are renamed"
        yield where.change(BREAKING, message)
    if old.path != new.path:
        yield where.editorial(f"the path was written {old.path}")
    before, after = _credentials(old), _credentials(new)
    if not all(any(needed <= held for needed in after) for held in before):
        yield where.change(BREAKING, "other or more credentials are needed")
    elif before != after:
        yield where.change(HARMLESS, "more credentials are accepted")
    for key in ("callbacks", "servers"):
        was, now = (
            (each.path_item.get(key), each.node.get(key)) for each in (old, new)
        )
        if was != now:
            yield where.change(BREAKING, f"{key!r} changes, with an unknown effect")


def _by_route(document: Document) -> dict[tuple[str, str], OperationNode]:
    return {(o.method, o.path_pattern): o for o in structure.operations(document)}


def _parameters(operation: OperationNode) -> dict[object, Node]:
    """The parameters by what identifies them on the wire: in a path, their position."""
    return {
        operation.placeholders.index(key.name) if key.location == "path" else key: node
        for key, node in operation.parameters().items()
    }


def _body(operation: OperationNode) -> Node | None:
    has_body = "requestBody" in operation.node
    return (operation.node / "requestBody").resolved() if has_body else None


def _replies(operation: OperationNode) -> dict[str, Node]:
    replies = dict(structure.entries(operation.node / "responses"))
    for status, node in replies.items():
        with suppress(SpecError):  # Official files refer to a response that they lack.
            replies[status] = node.resolved()
    return replies


def _headers(reply: Node) -> dict[str, Node]:
    return {name.lower(): node for name, node in (reply / "headers").members()}


def _credentials(operation: OperationNode) -> set[frozenset[str]]:
    """Each set of schemes and scopes that lets a caller in."""
    root = operation.node.document.root
    schemes = root / "components" / "securitySchemes"
    alternatives = operation.node.get("security", root.get("security")) or [{}]
    return {
        frozenset(
            canonical_json([_scheme_without_prose(schemes / name), scope])
            for name, scopes in alternative.items()
            for scope in ("", *scopes)
        )
        for alternative in alternatives
    }


def _scheme_without_prose(scheme: Node) -> dict[str, object]:
    ignored = keywords.PROSE | {"bearerFormat"}
    members = structure.entries(scheme.resolved())
    return {key: node.value for key, node in members if key not in ignored}


def _serialisation(parameter: Node) -> dict[str, object]:
    """How a parameter is written in a request, with OpenAPI's defaults filled in."""
    usual_style = "form" if parameter.get("in") in ("query", "cookie") else "simple"
    style = parameter.get("style", usual_style)
    return {
        "style": style,
        "explode": parameter.get("explode", style == "form"),
        "allowReserved": parameter.get("allowReserved", False),
        "allowEmptyValue": parameter.get("allowEmptyValue", False),
    }
