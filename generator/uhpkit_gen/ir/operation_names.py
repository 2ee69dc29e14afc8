"""Gives each operation a name of its own, whatever the order of the document."""

from collections.abc import Iterable
from itertools import count

from uhpkit_gen.ir.identifiers import snake_case
from uhpkit_gen.openapi.structure import OperationNode


def operation_id(operation: OperationNode) -> str:
    """An operation's own id, or else one made of its method and path."""
    return operation.node.get("operationId") or snake_case(str(operation))


def usual_name(operation: OperationNode) -> str:
    """The name, in snake case, that an operation has unless another has it."""
    return snake_case(operation_id(operation), "operation")


def name_operations(operations: Iterable[OperationNode]) -> dict[str, str]:
    """Name each operation, and return the names by method and path, as in `GET /pets`.

    Of those that want one name, all but the one with the best claim get a number.
    """
    ranked = sorted(operations, key=_claim)
    owners: dict[str, OperationNode] = {}
    for operation in ranked:
        owners.setdefault(usual_name(operation), operation)
    numbers = {name: count(2) for name in owners}
    names = {}
    for operation in ranked:
        name = usual = usual_name(operation)
        if owners[usual] is not operation:
            while name in owners:
                name = f"{usual}_{next(numbers[usual])}"
            owners[name] = operation
            (operation.node / "operationId").warn(
                f"{owners[usual]} also needs the Python name {usual!r}, so {operation} "
                f"is named {name!r}; give it another operationId to choose its name"
            )
        names[str(operation)] = name
    return names


def _claim(operation: OperationNode) -> tuple[bool, bool, str, str]:
    """An id that is the name itself comes first, then any other id, and then none."""
    own_id = operation.node.get("operationId")
    return own_id != usual_name(operation), not own_id, operation.path, operation.method
