# uhpkit generated this negotiation.py. Do not edit it.
"""Chooses the status and the media type of a reply, where its document allows several."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from .api import Operation
from .reply_forms import BytesReply, Reply, essence


def status_of(operation: Operation[Any], reply: Reply) -> int:
    """The code to send a reply with. For a range, it is the first that means no other."""
    if isinstance(reply.status, int):
        return reply.status
    codes = (302, 303, 307, 308, 301) if reply.status == "3XX" else range(200, 300)
    taken = {each.status for each in operation.replies}
    return next((code for code in codes if code not in taken), codes[0])


def by_preference(replies: Sequence[Reply], accept: str) -> list[Reply]:
    """Put first the replies whose media types a request's `Accept` names, by their weights."""
    weights = {}
    for choice in accept.lower().replace(" ", "").split(","):
        media_type, _, weight = choice.partition(";q=")
        with suppress(ValueError):
            weights[media_type] = float(weight or 1)

    def weight_of(reply: Reply) -> float:
        name = reply.media_type.lower().replace(" ", "")
        ranges = (name, essence(name), name.partition("/")[0] + "/*", "*/*")
        return next((weights[each] for each in ranges if each in weights), 0)

    return sorted(replies, key=weight_of, reverse=True)


def download_type(operation: Operation[Any], reply: BytesReply) -> str:
    """The media type that a download has unless it names one. Among several, it is unknown."""
    others = (each for each in operation.replies_for["download"] if each is not reply)
    return "*/*" if any(r.status == reply.status for r in others) else reply.media_type
