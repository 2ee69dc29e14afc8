"""Describes one operation: what it takes, what it replies, and who may call it."""

from uhpkit_gen import ir
from uhpkit_gen.ir import parameters
from uhpkit_gen.ir.identifiers import class_name, snake_case
from uhpkit_gen.ir.lowering import TypeLowering
from uhpkit_gen.ir.replies import describe_replies
from uhpkit_gen.ir.request_bodies import describe_body
from uhpkit_gen.ir.security import is_public
from uhpkit_gen.openapi import structure

_TRAITS = {
    "conformance_class": "x-uhp-class",
    "capability": "x-uhp-capability",
    "optional": "x-uhp-optional",
    "stream_flag": "x-uhp-stream-flag",
    "event_id": "x-uhp-event-id",
    "null_is_absent": "x-uhp-null-is-absent",
}


def operation_id(operation: structure.OperationNode) -> str:
    """An operation's own id, or else one made of its method and path."""
    return operation.node.get("operationId") or snake_case(str(operation))


def describe_operation(
    operation: structure.OperationNode, lowering: TypeLowering, since: str | None
) -> ir.OperationDef:
    """Describe an operation. `since` is its first version, if some version lacks it."""
    node = operation.node
    for each in (node / "callbacks", node / "servers", operation.path_item / "servers"):
        if each.value:
            raise each.unsupported(f"an operation's own {each.path[-1]!r}")
    type_prefix = class_name(operation_id(operation))
    inputs = parameters.describe_parameters(operation)
    body, form = describe_body(node, type_prefix, lowering)
    replies = describe_replies(node / "responses", type_prefix, lowering)
    traits = {trait: node.get(extension) for trait, extension in _TRAITS.items()}
    traits |= {"public": is_public(node), "since": since}
    return ir.OperationDef(
        node=node,
        id=operation_id(operation),
        method=operation.method,
        path=operation.path,
        tag=operation.tag,
        doc="\n\n".join(filter(None, (node.get("summary"), node.get("description")))),
        parameters=(*inputs, *form),
        body=body,
        replies=replies,
        traits={trait: value for trait, value in traits.items() if value},
        refusal=node.get("x-uhp-refusal") or None,
        is_discovery=bool(node.get("x-uhp-discovery")),
    )
