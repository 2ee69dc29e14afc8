# uhpkit generated this exchange.py. Do not edit it.
"""Reads answers, without I/O, for both clients."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email.utils import mktime_tz, parsedate_tz
from typing import Any, TypeVar, cast

import httpx2
from pydantic import ValidationError
from pydantic_core import from_json

from .api import ApiDescription, JsonCodec, Operation
from .failures import (
    BY_TYPE,
    APIError,
    ProtocolError,
    TransportError,
    for_status,
)

T = TypeVar("T")

_ERROR_BYTES = 1024 * 1024


def decode_result(operation: Operation[T], response: httpx2.Response) -> T:
    """The typed result in a successful answer that has been read."""
    replies = [r for r in operation.replies if r.status == response.status_code]
    codec = (replies or operation.replies)[0].json
    version = response.headers.get("uhp-version")
    try:
        result = _decode(operation, codec, response.content, version) if codec else None
    except ProtocolError as error:
        # Where closing the connection ends a body, only its JSON can show a cut.
        is_framed = {"content-length", "transfer-encoding"} & response.headers.keys()
        if not is_framed and str(error.__cause__).startswith("EOF while parsing"):
            raise TransportError(f"The answer to {operation.id} broke off") from error
        raise
    return cast(T, result)


def decode_event(
    operation: Operation[Any], data: str, version: str | None
) -> Iterator[Any]:
    """Yield the typed event in the data of a server-sent event, if it holds one."""
    # Servers that imitate OpenAI end with a marker that is no event.
    if operation.events and data not in ("", "[DONE]"):
        yield _decode(operation, operation.events, data, version)


def _decode(
    operation: Operation[Any], codec: JsonCodec, text: str | bytes, version: str | None
) -> Any:
    try:
        return codec.load(from_json(text, allow_inf_nan=False), version)
    except ValidationError as error:
        detail = error.errors()[0]
        problem = f"{'.'.join(map(str, detail['loc']))!r}: {detail['msg']}"
        message = f"The answer to {operation.id} breaks its schema at {problem}"
        raise ProtocolError(message) from error
    except ValueError as error:
        raise ProtocolError(f"The answer to {operation.id} is not JSON") from error


def decode_error(api: ApiDescription, response: httpx2.Response) -> APIError:
    """The typed error for an answer: by its code, else its type, else its status."""
    fields: dict[str, Any] = {}
    with suppress(ValueError, TypeError, LookupError):
        fields = {**from_json(response.content[:_ERROR_BYTES])["error"]}
    texts = {key: value for key, value in fields.items() if isinstance(value, str)}
    error_class = (
        api.errors.get(texts.get("code", ""))
        or BY_TYPE.get(texts.get("type", ""))
        or for_status(response.status_code)
    )
    error = error_class(
        texts.get("message") or f"The server answered {response.reason_phrase!r}.",
        code=texts.get("code") or f"http_{response.status_code}",
        status=response.status_code,
        param=texts.get("param"),
        detail=fields["detail"] if isinstance(fields.get("detail"), dict) else None,
    )
    error.type = texts.get("type", error.type)
    with suppress(KeyError, ValueError, OverflowError):
        seconds = _seconds_until(response.headers["retry-after"])
        error.retry_after = max(seconds, 0) if math.isfinite(seconds) else None
    return error


def _seconds_until(moment: str) -> float:
    date = parsedate_tz(moment)
    return mktime_tz(date) - time.time() if date else float(moment)


@contextmanager
def translated_errors() -> Iterator[None]:
    """Raise the HTTP library's errors as this package's own."""
    try:
        yield
    except httpx2.SSEError as error:
        raise ProtocolError(str(error)) from error
    except httpx2.RequestError as error:
        raise TransportError(f"{type(error).__name__}: {error}") from error
