"""The I/O that a flow can ask its driver for.

A step that fails raises inside the flow. So does a cancellation, which lets the flow
yield the steps that clean up after it.
"""

from collections.abc import Callable, Generator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, BinaryIO, NamedTuple, TypeAlias, TypeVar

from uhpkit_api._support.api import Operation

T = TypeVar("T")


@dataclass(frozen=True)
class SendRequest:
    """Send one request. The result is a `DecodedReply`."""

    operation: Operation[Any]
    arguments: dict[str, Any]


class DecodedReply(NamedTuple):
    """What a server answered to `SendRequest`."""

    body: Any
    etag: str | None


@dataclass(frozen=True)
class OpenStream:
    """Open an event stream, closing any other.

    The result is None, or the decoded body if the server answers with JSON instead.
    """

    operation: Operation[Any]
    arguments: dict[str, Any]


class ReadEvent:
    """Read from the open stream. The result is an event, or None at the stream's end."""


class CloseStream:
    """Close the open stream."""


@dataclass(frozen=True)
class DownloadFile:
    """Send one request, and write the body of its answer to a file."""

    operation: Operation[Any]
    arguments: dict[str, Any]
    file: BinaryIO


@dataclass(frozen=True)
class Offload:
    """Call a blocking function, off any event loop. The result is the function's."""

    work: Callable[[], Any]
    abandon_on_cancel: bool = False
    """Whether a cancelled flow leaves the work running, as a pipe may never answer."""


@dataclass(frozen=True)
class Sleep:
    """Wait for some time."""

    seconds: float


@dataclass
class Emit:
    """Hand a value to the caller, who is iterating over the flow."""

    value: Any


RequestStep: TypeAlias = SendRequest | DownloadFile
StreamStep: TypeAlias = OpenStream | ReadEvent | CloseStream
Flow: TypeAlias = Generator[RequestStep | StreamStep | Offload | Sleep | Emit, Any, T]


def send(operation: Operation[T], arguments: dict[str, Any]) -> Flow[T]:
    """Send one request, with no retry, and return its decoded body."""
    body: T = (yield SendRequest(operation, arguments)).body
    return body


def offload(work: Callable[[], T], *, abandon_on_cancel: bool = False) -> Flow[T]:
    """Call a blocking function off any event loop, keeping the type of its result."""
    result: T = yield Offload(work, abandon_on_cancel)
    return result


def with_cleanup(flow: Callable[[ExitStack], Flow[T]]) -> Flow[T]:
    """Run a flow with an `ExitStack`, which is then closed off any event loop."""
    with ExitStack() as cleanup:
        try:
            result = yield from flow(cleanup)
        except GeneratorExit:
            raise  # No driver is left to take another step.
        except BaseException:
            yield Offload(cleanup.pop_all().close)
            raise
        yield Offload(cleanup.pop_all().close)
    return result
