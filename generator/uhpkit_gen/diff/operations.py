"""Compares operations: their routes, security, parameters, bodies and replies."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Literal

from uhpkit_gen.diff import bodies, extensions, security, serialisation, servers
from uhpkit_gen.diff.changes import BREAKING, HARMLESS, Location, Side, SpecChange
from uhpkit_gen.diff.generated_names import GeneratedNames
from uhpkit_gen.diff.schemas import SchemaComparer, Use
from uhpkit_gen.errors import SpecError
from uhpkit_gen.ir.operation_names import usual_name
from uhpkit_gen.ir.parameters import MANAGED_HEADERS
from uhpkit_gen.openapi import structure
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
            was, now = before.get(route), after.get(route)
            yield from self._compare_operation(was, now, where, "operation")
            if was and now:
                yield from _compare_routes(was, now, where)
                yield from self._compare_callbacks(was, now, where)
        before, after = _webhooks(old), _webhooks(new)
        for key, webhook in (before | after).items():
            where = Location("Webhooks", f"webhook {webhook}", is_reversed=True)
            was, now = before.get(key), after.get(key)
            yield from self._compare_operation(was, now, where, "webhook")

    def _compare_callbacks(
        self, old: OperationNode, new: OperationNode, operation: Location
    ) -> Iterator[SpecChange]:
        before, after = _callbacks(old), _callbacks(new)
        for key in before | after:
            where = replace(operation.within(f"callback {key}"), is_reversed=True)
            was, now = before.get(key), after.get(key)
            yield from self._compare_operation(was, now, where, "callback")

    def _compare_operation(
        self,
        old: OperationNode | None,
        new: OperationNode | None,
        where: Location,
        what: Literal["operation", "webhook", "callback"],
    ) -> Iterator[SpecChange]:
        if new is None:
            yield where.change(BREAKING, f"the {what} is removed")
        elif old is None:
            yield where.change(HARMLESS, f"the {what} is added")
        else:
            self._schemas.locations[new.node.path] = where
            yield from security.compare(old, new, where)
            yield from self._compare_requests(old, new, where)
            yield from self._compare_replies(old, new, where)

    def _compare_requests(
        self, old: OperationNode, new: OperationNode, operation: Location
    ) -> Iterator[SpecChange]:
        before, after = _parameters(old), _parameters(new)
        for key, node in (before | after).items():
            name = node.get("name")
            where = operation.part(f"{node.get('in')} {name}", Side.REQUEST)
            if not operation.is_reversed:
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
            is_error = _is_error(status, after if status in after else before)
            if status not in before or status not in after:
                # A client must expect any error, but only the successes that it knows.
                is_choice = where.is_reversed and status in after
                effect = HARMLESS if is_error or is_choice else BREAKING
                verb = "added" if status in after else "removed"
                yield where.change(effect, f"the answer is {verb}")
                continue
            was, now = before[status], after[status]
            self._schemas.locations.setdefault(now.path, where)
            if "$ref" in was and "$ref" in now and was.get("$ref") != now.get("$ref"):
                yield where.change(BREAKING, "'$ref' changes, with an unknown effect")
            yield from self._compare_headers(was, now, where)
            where = replace(where, tag="Errors") if is_error else where
            yield from bodies.compare(was, now, where, self._schemas)

    def _compare_headers(
        self, old: Node, new: Node, reply: Location
    ) -> Iterator[SpecChange]:
        before, after = _headers(old), _headers(new)
        for key, node in (before | after).items():
            where = reply.within(f"header {node.path[-1]}")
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
        if what == "body":
            yield from bodies.compare(old, new, where, self._schemas)
            return
        yield from serialisation.compare_parameters(old, new, where, what)
        yield from extensions.compare("parameter", old, new, where)
        use = Use.JSON if serialisation.is_json(new) else Use.TEXT
        if required and old.get("required"):
            use |= Use.REQUIRED
        was, now = serialisation.schema_of(old), serialisation.schema_of(new)
        self._schemas.enqueue([was], [now], where, use)


def _compare_routes(
    old: OperationNode, new: OperationNode, where: Location
) -> Iterator[SpecChange]:
    """Compare where and under what name an operation is served."""
    old_id = old.node.get("operationId")
    if old_id != new.node.get("operationId"):
        if usual_name(old) == usual_name(new):
            yield where.editorial(f"the operationId was {old_id!r}")
        else:
            message = f"the operationId was {old_id!r}, so clients' methods are renamed"
            yield where.change(BREAKING, message)
    if old.path != new.path:
        yield where.editorial(f"the path was written {old.path}")
    yield from servers.compare_own_servers(old, new, where)
    yield from extensions.compare("operation", old.node, new.node, where)


def _is_error(status: str, replies: dict[str, Node]) -> bool:
    """Whether a response is an error. With no 2xx, `default` is the success."""
    if status == "default":
        return any(each.startswith("2") for each in replies)
    return not status.startswith(("1", "2", "3"))


def _webhooks(document: Document) -> dict[tuple[str, str], OperationNode]:
    return {(each.method, each.path): each for each in structure.webhooks(document)}


def _callbacks(operation: OperationNode) -> dict[str, OperationNode]:
    callbacks = structure.callbacks(operation.node)
    return {f"{name} {each}": each for name, each in callbacks}


def _by_route(document: Document) -> dict[tuple[str, str], OperationNode]:
    return {(o.method, o.path_pattern): o for o in structure.operations(document)}


def _parameters(operation: OperationNode) -> dict[object, Node]:
    """The parameters by what identifies them on the wire: in a path, their position."""
    positions = {name: index for index, name in enumerate(operation.placeholders)}
    return {
        positions.get(key.name, key) if key.location == "path" else key: node
        for key, node in operation.parameters().items()
        if not (key.location == "header" and key.name in MANAGED_HEADERS)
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
    headers = {name.lower(): node for name, node in (reply / "headers").members()}
    return {name: node for name, node in headers.items() if name != "content-type"}
