"""Describes one operation: what it takes, what it replies, and who may call it."""

from http import HTTPStatus

from uhpkit_gen import ir
from uhpkit_gen.ir import content, parameters
from uhpkit_gen.ir.identifiers import class_name, pascal_case, snake_case
from uhpkit_gen.ir.lowering import TypeLowering
from uhpkit_gen.openapi import structure
from uhpkit_gen.openapi.documents import Node

_TRAITS = {
    "conformance_class": "x-uhp-class",
    "capability": "x-uhp-capability",
    "optional": "x-uhp-optional",
    "stream_flag": "x-uhp-stream-flag",
    "event_id": "x-uhp-event-id",
    "null_is_absent": "x-uhp-null-is-absent",
}
_STATUS_NAMES = {status.value: pascal_case(status.phrase) for status in HTTPStatus}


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

    body = None
    request = (node / "requestBody").resolved()
    is_required = request.get("required", False)
    media = content.media_types(request)
    if "multipart/form-data" in media:
        if len(media) > 1:
            raise request.unsupported("a multipart body beside another kind")
        inputs += parameters.describe_form(media["multipart/form-data"], is_required)
    elif media:
        described = content.describe_content(media, f"{type_prefix}Request", lowering)
        body = ir.BodyDef(described, is_required)

    replies = _describe_replies(node / "responses", type_prefix, lowering)
    traits = {trait: node.get(extension) for trait, extension in _TRAITS.items()}
    traits |= {"public": _is_public(node), "since": since}
    return ir.OperationDef(
        node=node,
        id=operation_id(operation),
        method=operation.method,
        path=operation.path,
        tag=operation.tag,
        doc="\n\n".join(filter(None, (node.get("summary"), node.get("description")))),
        parameters=tuple(inputs),
        body=body,
        replies=replies,
        traits={trait: value for trait, value in traits.items() if value},
        refusal=node.get("x-uhp-refusal") or None,
        is_discovery=bool(node.get("x-uhp-discovery")),
    )


def _describe_replies(
    responses: Node, type_prefix: str, lowering: TypeLowering
) -> tuple[ir.ReplyDef, ...]:
    declared = dict(structure.entries(responses))
    if not declared:
        return (ir.ReplyDef(204),)
    successes = {code: node for code, node in declared.items() if code.startswith("2")}
    if not successes:
        if "default" not in declared:
            raise responses.unsupported("an operation with no 2xx")
        successes = {"200": declared["default"]}
    replies: list[ir.ReplyDef] = []
    for code in sorted(successes):
        status = int(code.replace("X", "0"))
        media = content.media_types(successes[code].resolved())
        events = None
        stream = media.get("text/event-stream")
        if stream and not content.is_raw(stream / "schema"):
            if any(reply.events for reply in replies):
                raise stream.unsupported("a second event stream")
            events = lowering.declare_type(stream / "schema", f"{type_prefix}Event")
            del media["text/event-stream"]
        status_name = _STATUS_NAMES.get(status, "Other") if replies else ""
        type_name = f"{type_prefix}{status_name}Reply"
        described = content.describe_content(media, type_name, lowering)
        replies.append(ir.ReplyDef(status, described, events))
    return tuple(replies)


def _is_public(operation: Node) -> bool:
    """Whether an operation needs no token. Any other kind of credential is refused."""
    root = operation.document.root
    security = operation / "security" if "security" in operation else root / "security"
    alternatives = security.elements()
    if not alternatives or any(not each.value for each in alternatives):
        return True
    for alternative in alternatives:
        for name, scopes in alternative.members():
            scheme = (root / "components" / "securitySchemes" / name).resolved()
            if scopes.value or str(scheme.get("scheme")).lower() != "bearer":
                raise scopes.unsupported("security other than a plain bearer token")
    return False
