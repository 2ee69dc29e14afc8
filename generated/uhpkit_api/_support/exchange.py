# uhpkit generated this exchange.py. Do not edit it.
"""Reads successful answers, without I/O, for both clients."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, cast

import httpx2
from pydantic import ValidationError

from .api import Operation
from .error_bodies import plain_body
from .failures import ProtocolError, TransportError
from .reply_forms import (
    EVENT_STREAM,
    BytesReply,
    EmptyReply,
    InvalidItemError,
    JsonReply,
    Redirect,
    RedirectReply,
    Reply,
    ResultKind,
    StreamReply,
    essence,
    with_media_type,
    with_status,
)

T = TypeVar("T")

_METHODS: dict[ResultKind, str] = {
    "call": "returns a value",
    "stream": "streams",
    "download": "downloads",
}


def is_success(operation: Operation[Any], response: httpx2.Response) -> bool:
    """Whether an answer is a result of its operation, and not an error."""
    if response.has_redirect_location:
        return operation.returns_redirects
    return response.is_success


def is_stream(operation: Operation[Any], response: httpx2.Response) -> bool:
    """Whether an answer is a stream, which may never end, so must not be read whole."""
    content_type = _content_type(response)
    streams = operation.replies_for["stream"]
    return essence(content_type) == EVENT_STREAM or (
        bool(streams and with_media_type(streams, content_type))
    )


def find_reply(
    operation: Operation[Any], response: httpx2.Response, kind: ResultKind
) -> Reply | None:
    """The reply as which a streaming or a downloading method can take an answer."""
    is_event_stream = essence(_content_type(response)) == EVENT_STREAM
    for reply in _fitting(operation, response):
        if reply.is_taken_by(kind) and (
            not isinstance(reply, StreamReply)
            or reply.is_event_stream == is_event_stream
        ):
            return reply
    return EmptyReply(204) if response.status_code == 204 else None


def decode_result(operation: Operation[T], response: httpx2.Response) -> T:
    """The typed result in a successful answer that has been read."""
    if response.has_redirect_location:
        return cast(T, Redirect(response.headers["location"]))
    declared = [r for r in _declared(operation, response) if r.is_taken_by("call")]
    is_empty = [isinstance(each, EmptyReply) for each in declared]
    if any(is_empty) and (all(is_empty) or not response.content):
        return cast(T, None)
    fitting = _fitting(operation, response)
    if all(isinstance(each, BytesReply) and each.is_undeclared for each in fitting):
        fitting = declared  # It may be JSON under another label.
    fitting = [each for each in fitting if each.is_taken_by("call")]
    json_replies = [each for each in fitting if isinstance(each, JsonReply)]
    if json_replies:
        return cast(T, _decode_json(operation, response, json_replies))
    if any(isinstance(each, BytesReply) for each in fitting):
        return cast(T, response.content)
    raise unexpected_reply(operation, response)


def _declared(operation: Operation[Any], response: httpx2.Response) -> Sequence[Reply]:
    """The replies for an answer's status. An undeclared success may be like any other."""
    return with_status(operation.replies, response.status_code) or [
        each for each in operation.replies if not isinstance(each, RedirectReply)
    ]


def _fitting(operation: Operation[Any], response: httpx2.Response) -> Sequence[Reply]:
    """The replies that an answer may be. Servers mislabel, so an odd type rules none out."""
    declared = _declared(operation, response)
    if len(declared) < 2:
        return declared
    return with_media_type(declared, _content_type(response)) or declared


def _content_type(response: httpx2.Response) -> str:
    return str(response.headers.get("content-type", ""))


def _decode_json(
    operation: Operation[Any], response: httpx2.Response, replies: Sequence[JsonReply]
) -> Any:
    version = response.headers.get("uhp-version")
    failures = []
    # A status has one schema for a media type. Only an undeclared one leaves a choice.
    first = replies[0]
    is_labelled = len(replies) > 1 and with_media_type([first], _content_type(response))
    for reply in replies:
        if is_labelled and reply.media_type != first.media_type:
            break
        try:
            return reply.codec.parse(response.content, version)
        except ValueError as error:
            failures.append(error)
    # Where closing the connection ends a body, only its JSON can show a cut.
    is_framed = {"content-length", "transfer-encoding"} & response.headers.keys()
    is_cut = str(failures[0]).startswith("EOF while parsing")
    if is_cut and not is_framed and response.status_code != 204:
        message = f"The answer to {operation.id} broke off"
        raise TransportError(message) from failures[0]
    raise _holding(response, _invalid(operation, failures[0])) from failures[0]


def invalid_item(operation: Operation[Any], item: InvalidItemError) -> ProtocolError:
    """The error for an item of a stream. It holds the item, which may report a failure."""
    error = _invalid(operation, item.failure)
    error.body = plain_body(item.content, "text/plain")
    return error


def _invalid(operation: Operation[Any], failure: ValueError) -> ProtocolError:
    """The error for a result or an event that could not be parsed or validated."""
    if not isinstance(failure, ValidationError):
        return ProtocolError(f"The answer to {operation.id} is not JSON")
    detail = failure.errors()[0]
    problem = f"{'.'.join(map(str, detail['loc']))!r}: {detail['msg']}"
    return ProtocolError(f"The answer to {operation.id} breaks its schema at {problem}")


def unexpected_reply(
    operation: Operation[Any], response: httpx2.Response
) -> ProtocolError:
    """The error for an answer that the method which was called cannot give.

    Unless the answer is a stream, it has been read, and the error holds it.
    """
    content_type = _content_type(response)
    message = (
        f"The answer to {operation.id} is HTTP {response.status_code} with "
        f"{repr(content_type) if content_type else 'no media type'}"
    )
    declared = _declared(operation, response)
    replies = with_media_type(declared, content_type)
    replies += [each for each in declared if isinstance(each, EmptyReply)]
    kinds = [kind for each in replies for kind in _METHODS if each.is_taken_by(kind)]
    if kinds:
        message += f", which is for its method that {_METHODS[kinds[0]]}"
    error = _holding(response, ProtocolError(message))
    if replies and isinstance(replies[0], JsonReply) and error.body is not None:
        with suppress(ValueError):
            error.model = replies[0].codec.parse(response.content)
    return error


def _holding(response: httpx2.Response, error: ProtocolError) -> ProtocolError:
    error.status = response.status_code
    error.headers = response.headers
    with suppress(httpx2.ResponseNotRead):
        error.body = plain_body(response.content, _content_type(response))
    return error


@contextmanager
def translated_errors() -> Iterator[None]:
    """Raise the HTTP library's errors as this package's own."""
    try:
        yield
    except httpx2.SSEError as error:
        raise ProtocolError(str(error)) from error
    except httpx2.RequestError as error:
        raise TransportError(f"{type(error).__name__}: {error}") from error
