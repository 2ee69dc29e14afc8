"""Writes the type hints of operations' parameters, bodies and results."""

from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias

from uhpkit_gen import ir

ResultKind: TypeAlias = Literal["call", "stream", "download"]
"""A way to take an operation's reply: as a value, as events or as bytes."""

SCALAR_HINTS = {
    "string": "str",
    "integer": "int",
    "number": "float",
    "boolean": "bool",
    "null": "None",
}


def result_hints(
    replies: Sequence[ir.ReplyDef], bytes_hint: str
) -> dict[ResultKind, str]:
    """The client's hint for each way in which the replies can be taken.

    The first way has the method with the operation's own name.
    """
    hints: dict[ResultKind, str] = {}
    values = _value_hints([each for each in replies if each.is_value], bytes_hint)
    if values:
        hints["call"] = " | ".join(values)
    for reply in replies:
        if reply.is_stream:
            hints["stream"] = " | ".join(_models(r for r in replies if r.is_stream))
        elif reply.form == "bytes":
            hints["download"] = "ByteStream"
    return hints


def server_hint(replies: Sequence[ir.ReplyDef]) -> str:
    """The hint for what a server's method returns."""
    hints = ["Download"] if any(each.form == "bytes" for each in replies) else []
    items = _models(each for each in replies if each.is_stream)
    values = _value_hints([r for r in replies if not r.is_stream], bytes_hint=None)
    if items:
        hints.append(f"AsyncIterator[{' | '.join(items)} | RecordedEvents]")
        if values:
            hints.append("RecordedJson")
    return " | ".join(hints + values)


def _value_hints(replies: Sequence[ir.ReplyDef], bytes_hint: str | None) -> list[str]:
    by_form = {"bytes": bytes_hint, "redirect": "Redirect", "empty": "None"}
    forms = {each.form for each in replies}
    others = [hint for form, hint in by_form.items() if hint and form in forms]
    return _models(replies) + others


def _models(replies: Iterable[ir.ReplyDef]) -> list[str]:
    names = (name for each in replies for name in (each.type, each.text_type) if name)
    return [f"models.{name}" for name in dict.fromkeys(names)]
