"""Writes the type hints of operations' parameters, bodies and results."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypeAlias

from uhpkit_gen import ir
from uhpkit_gen.openapi import analysis
from uhpkit_gen.openapi.documents import Node

ResultKind: TypeAlias = Literal["call", "stream", "download"]
"""A way to take an operation's reply: as a value, as events or as bytes."""

SCALAR_HINTS = {
    "string": "str",
    "integer": "int",
    "number": "float",
    "boolean": "bool",
    "null": "None",
}


def parameter_hint(parameter: ir.ParameterDef) -> str:
    """The hint for a parameter's value."""
    is_file = parameter.location == "file"
    hint = "Upload" if is_file else _scalar_hint(parameter.items or parameter.schema)
    return f"Sequence[{hint}]" if parameter.items else hint


def _scalar_hint(schema: Node) -> str:
    types = analysis.possible_types(schema) - {"null"}
    if not types <= SCALAR_HINTS.keys():
        return "str"  # A schema that allows anything gets the text as it was sent.
    values = analysis.closed_values(analysis.all_of(schema)) or ()
    literals = dict.fromkeys(repr(value) for value in values if value is not None)
    if literals and all(isinstance(value, str | int | None) for value in values):
        return f"Literal[{', '.join(literals)}]"
    return " | ".join(SCALAR_HINTS[each] for each in analysis.distinct_types(types))


def body_hint(content: ir.ContentDef) -> str:
    """The hint for a request's body."""
    hints = [f"models.{content.json}"] if content.json else []
    if content.binary:
        hints.append("Upload")
    return " | ".join(hints)


def result_hints(replies: Sequence[ir.ReplyDef]) -> dict[ResultKind, str]:
    """The client's hint for each way in which the replies can be taken."""
    values = [f"models.{each.content.json}" for each in replies if each.content.json]
    if any(not (r.content.json or r.content.binary or r.events) for r in replies):
        values.append("None")
    hints: dict[ResultKind, str] = {}
    if values:
        hints["call"] = " | ".join(dict.fromkeys(values))
    for reply in replies:
        if reply.events:
            hints["stream"] = f"models.{reply.events}"
        if reply.content.binary:
            hints["download"] = "ByteStream"
    return hints


def server_hint(results: Mapping[ResultKind, str]) -> str:
    """The hint for what a server's method returns, from the client's hints."""
    hints = ["Download"] if "download" in results else []
    if "stream" in results:
        hints.append(f"AsyncIterator[{results['stream']} | RecordedEvents]")
        if "call" in results:
            hints.append("RecordedJson")
    if "call" in results:
        hints.append(results["call"])
    return " | ".join(hints)
