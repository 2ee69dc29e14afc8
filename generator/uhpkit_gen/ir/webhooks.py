"""Declares the models of webhooks and callbacks, which are requests that the API sends."""

from uhpkit_gen.ir import content
from uhpkit_gen.ir.identifiers import class_name, pascal_case
from uhpkit_gen.ir.lowering import TypeLowering
from uhpkit_gen.ir.replies import media_types, status_name
from uhpkit_gen.openapi import structure


def declare_webhook(webhook: structure.OperationNode, lowering: TypeLowering) -> None:
    """Declare the types of what a webhook sends and gets back."""
    _declare_bodies(webhook, f"{class_name(webhook.path)}Webhook", lowering)


def declare_callbacks(
    operation: structure.OperationNode, type_prefix: str, lowering: TypeLowering
) -> None:
    """Declare the types of what an operation's callbacks send and get back."""
    for name, callback in structure.callbacks(operation.node):
        _declare_bodies(callback, f"{type_prefix}{pascal_case(name)}Callback", lowering)


def _declare_bodies(
    operation: structure.OperationNode, stem: str, lowering: TypeLowering
) -> None:
    node = operation.node
    if operation.method != "POST":
        stem += operation.method.title()
    bodies = [(node / "requestBody", f"{stem}Request")]
    responses = dict(structure.entries(node / "responses"))
    for index, code in enumerate(sorted(responses)):
        infix = status_name(code) if index else ""
        bodies.append((responses[code], f"{stem}{infix}Reply"))
    for body, name in bodies:
        for _, media in media_types(body.resolved()):
            for schema in (media / "schema", media / "itemSchema"):
                if not content.is_raw(schema):
                    lowering.declare_type(schema, name)
