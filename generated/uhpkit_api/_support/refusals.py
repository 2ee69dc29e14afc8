# uhpkit generated this refusals.py. Do not edit it.
"""Writes the headers and the body with which a server refuses a request."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, TypeAlias

from pydantic_core import to_json

from .failures import APIError
from .reply_forms import JSON, JsonReply, with_status

if TYPE_CHECKING:
    from .schemas import ErrorEnvelope

ErrorBody: TypeAlias = Callable[[APIError], object]
"""Gives the body for an error that has none, or None for the envelope."""


def error_reply(
    error: APIError,
    declared: Sequence[JsonReply] = (),
    error_body: ErrorBody | None = None,
) -> tuple[dict[str, str], bytes]:
    """The headers of a refusal, and its JSON: the error's own body, or else the envelope.

    Raises ValueError if that body breaks the schema that is `declared` for its status.
    """
    headers = {"content-type": JSON}
    if error.status == 401:
        headers["www-authenticate"] = "Bearer"
    if error.retry_after is not None:
        headers["retry-after"] = str(math.ceil(error.retry_after))
    # The OpenAI SDK would resend these with no idempotency key.
    if error.retry in ("never", "idle") or error.status == 500:
        headers["x-should-retry"] = "false"
    # What another server told a client of ours is not for our caller to see.
    body = error.body if error.headers is None else None
    if body is None and error_body:
        body = error_body(error)
    if body is None:
        return headers, _envelope(error)
    replies = with_status(declared, error.status)
    if not replies:
        return headers, to_json(body)
    *others, last = replies
    for reply in others:
        with suppress(ValueError):
            return headers | {"content-type": reply.media_type}, reply.codec.dump(body)
    return headers | {"content-type": last.media_type}, last.codec.dump(body)


def _envelope(error: APIError) -> bytes:
    envelope: ErrorEnvelope = {
        "error": {
            "type": error.type,
            "code": error.code,
            "message": error.message,
            "param": error.param,
            "detail": error.detail,
        }
    }
    return to_json(envelope)
