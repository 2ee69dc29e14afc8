"""Checks the rules about operations that OpenAPI's own JSON Schema cannot state."""

from collections.abc import Iterator

from uhpkit_gen.errors import SpecError
from uhpkit_gen.openapi import structure
from uhpkit_gen.openapi.documents import Document, Node
from uhpkit_gen.openapi.structure import OperationNode, ParameterKey


def find_errors(document: Document) -> Iterator[SpecError]:
    """Find repeated ids, routes and parameters, and placeholders without a parameter."""
    by_id: dict[str, OperationNode] = {}
    by_route: dict[tuple[str, str], OperationNode] = {}
    by_pattern: dict[str, str] = {}
    for operation in structure.operations(document):
        name = operation.node.get("operationId")
        if name in by_id:
            message = f"operationId {name!r} is also that of {by_id[name]}; rename one"
            yield (operation.node / "operationId").error(message)
        elif name:
            by_id[name] = operation
        pattern = operation.path_pattern
        first = by_route.setdefault((operation.method, pattern), operation)
        first_path = by_pattern.setdefault(pattern, operation.path)
        if first is not operation:
            message = f"this is the same route as {first.path}; merge the two"
            yield operation.node.error(message)
        elif first_path != operation.path:
            message = f"this is the same route as {first_path}; merge the two"
            operation.path_item.tolerate(message)
        for owner in (operation.path_item, operation.node):
            yield from _repeated_parameters(owner / "parameters")
        yield from _placeholder_errors(operation)


def _repeated_parameters(listed: Node) -> Iterator[SpecError]:
    seen: dict[ParameterKey, Node] = {}
    for parameter in listed.elements():
        key = structure.parameter_key(parameter)
        first = seen.setdefault(key, parameter)
        message = f"the parameter {key.name!r} is listed twice; remove one"
        if first.resolved().value != parameter.resolved().value:
            yield listed.error(message)
        elif first is not parameter:
            parameter.tolerate(message)


def _placeholder_errors(operation: OperationNode) -> Iterator[SpecError]:
    declared = [key.name for key in operation.parameters() if key.location == "path"]
    if sorted(declared) != sorted(operation.placeholders):
        yield operation.node.error(
            f"the path has the placeholders {operation.placeholders} but the path "
            f"parameters are {declared}; make them agree"
        )
