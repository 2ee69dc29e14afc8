"""What the client's policy asks for. A flow yields steps, and is sent their results.

A step that fails raises inside the flow, so policy reads as ordinary blocking code. So
does a cancellation, which lets a flow yield the steps that clean up after it.
"""

from collections.abc import Callable, Generator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, BinaryIO, TypeAlias, TypeVar

from uhpkit_api._support.api import Operation

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Call:
    """Send one request, and give its result."""

    operation: Operation[Any]
    arguments: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Fetch:
    """Send one request, and give its result and the answer's ETag."""

    operation: Operation[Any]
    arguments: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Attach:
    """Open a stream in place of any other. Gives None, or a JSON answer's result."""

    operation: Operation[Any]
    arguments: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Receive:
    """Give the stream's next event, or None at its end."""


@dataclass(frozen=True, slots=True)
class Detach:
    """Close the stream."""


@dataclass(frozen=True, slots=True)
class Save:
    """Download into a file."""

    operation: Operation[Any]
    arguments: Mapping[str, Any]
    file: BinaryIO


@dataclass(frozen=True, slots=True)
class Offload:
    """Call a function that blocks, off any event loop, and give its result."""

    work: Callable[[], Any]
    abandon_on_cancel: bool = False
    """Not to wait for its end, which may be far off: a pipe can stay silent for ever."""


@dataclass(frozen=True, slots=True)
class Sleep:
    seconds: float


@dataclass(slots=True)
class Emit:
    """Hand a value to the caller, who is iterating."""

    value: Any


Step: TypeAlias = (
    Call | Fetch | Attach | Receive | Detach | Save | Offload | Sleep | Emit
)
Flow: TypeAlias = Generator[Step, Any, T]


def giving(flow: Flow[Any]) -> Flow[None]:
    """A flow that emits the result of another."""
    yield Emit((yield from flow))


def once(step: Step) -> Flow[Any]:
    return (yield step)


def offload(work: Callable[[], T], *, abandon_on_cancel: bool = False) -> Flow[T]:
    result: T = yield Offload(work, abandon_on_cancel)
    return result


def cleaning_up(flow: Callable[[ExitStack], Flow[T]]) -> Flow[T]:
    """Run a flow that puts files on a stack, and unwind that off any event loop."""
    with ExitStack() as files:
        try:
            result = yield from flow(files)
        except GeneratorExit:
            raise  # No driver is left to take another step.
        except BaseException:
            yield Offload(files.pop_all().close)
            raise
        yield Offload(files.pop_all().close)
    return result
