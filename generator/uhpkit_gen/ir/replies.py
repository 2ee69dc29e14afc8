"""Describes what an operation replies."""

from http import HTTPStatus

from uhpkit_gen import ir
from uhpkit_gen.ir import content
from uhpkit_gen.ir.identifiers import pascal_case
from uhpkit_gen.ir.lowering import TypeLowering
from uhpkit_gen.openapi import structure
from uhpkit_gen.openapi.documents import Node

_STATUS_NAMES = {status.value: pascal_case(status.phrase) for status in HTTPStatus}


def describe_replies(
    responses: Node, type_prefix: str, lowering: TypeLowering
) -> tuple[ir.ReplyDef, ...]:
    """Describe the successful replies among an operation's `responses`."""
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
