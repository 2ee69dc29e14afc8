"""Describes one operation: what it takes, what it replies, and who may call it."""

from uhpkit_gen import ir
from uhpkit_gen.ir import parameters
from uhpkit_gen.ir.identifiers import class_name
from uhpkit_gen.ir.lowering import TypeLowering
from uhpkit_gen.ir.operation_names import operation_id, usual_name
from uhpkit_gen.ir.replies import describe_errors, describe_replies
from uhpkit_gen.ir.request_bodies import describe_body
from uhpkit_gen.ir.security import Security
from uhpkit_gen.ir.servers import note_on_server
from uhpkit_gen.ir.streams import find_stream_flag
from uhpkit_gen.ir.webhooks import declare_callbacks
from uhpkit_gen.openapi import structure

_TRAITS = {
    "conformance_class": "x-uhp-class",
    "capability": "x-uhp-capability",
    "optional": "x-uhp-optional",
    "stream_flag": "x-uhp-stream-flag",
    "event_id": "x-uhp-event-id",
    "null_is_absent": "x-uhp-null-is-absent",
    "invalid_body": "x-uhp-invalid-body",
}


def describe_operation(
    operation: structure.OperationNode,
    name: str,
    lowering: TypeLowering,
    security: Security,
    since: str | None,
) -> ir.OperationDef:
    """Describe an operation. `since` is its first version, if some version lacks it."""
    node = operation.node
    if operation.method != operation.method.upper():  # HTTP clients would change it.
        raise node.unsupported("a method that is not in capitals")
    is_renamed = name != usual_name(operation)
    type_prefix = class_name(name if is_renamed else operation_id(operation))
    inputs = parameters.describe_parameters(
        operation, type_prefix, lowering, security.schemes.values()
    )
    body, multipart, form = describe_body(node, type_prefix, lowering)
    replies = describe_replies(operation, type_prefix, lowering)
    errors = describe_errors(operation, type_prefix, lowering)
    declare_callbacks(operation, type_prefix, lowering)
    traits = {trait: node.get(extension) for trait, extension in _TRAITS.items()}
    traits["stream_flag"] = traits["stream_flag"] or find_stream_flag(
        operation, replies
    )
    traits |= {**security.traits(node), "since": since}
    texts = (node.get("summary"), node.get("description"), note_on_server(operation))
    return ir.OperationDef(
        node=node,
        id=operation_id(operation),
        name=name,
        method=operation.method,
        path=operation.path,
        tag=operation.tag,
        doc="\n\n".join(filter(None, texts)),
        parameters=(*inputs, *form),
        body=body,
        multipart=multipart,
        replies=replies,
        errors=errors,
        traits={trait: value for trait, value in traits.items() if value},
        refusal=node.get("x-uhp-refusal") or None,
        is_discovery=bool(node.get("x-uhp-discovery")),
    )
