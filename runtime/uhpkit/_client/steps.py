"""What the client's policy asks for. A flow yields steps, and is sent their results.

A step that fails raises inside the flow, so policy reads as ordinary blocking code.
"""

from collections.abc import Generator, Mapping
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
class Sleep:
    seconds: float


@dataclass(slots=True)
class Emit:
    """Hand a value to the caller, who is iterating."""

    value: Any


Step: TypeAlias = Call | Attach | Receive | Detach | Save | Sleep | Emit
Flow: TypeAlias = Generator[Step, Any, T]


def giving(flow: Flow[Any]) -> Flow[None]:
    """A flow that emits the result of another."""
    yield Emit((yield from flow))
