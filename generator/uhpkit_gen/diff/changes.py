"""What a change is, and how its severity follows from its effect and its side.

A schema that allows fewer values than before breaks the clients that send it, and one
that allows more breaks those that receive it.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Flag, auto
from typing import Final, Literal, TypeAlias

from uhpkit_gen.errors import shorten

Severity: TypeAlias = Literal["breaking", "additive", "editorial"]
SEVERITIES: tuple[Severity, ...] = ("breaking", "additive", "editorial")


class Side(Flag):
    """The messages in which a value travels."""

    REQUEST = auto()
    REPLY = auto()
    BOTH = REQUEST | REPLY


Effect: TypeAlias = Side | None
"""The sides on which a difference breaks clients."""
EDITORIAL: Final = None
HARMLESS = Side(0)
NARROWED = Side.REQUEST
WIDENED = Side.REPLY
BREAKING = Side.BOTH


@dataclass(frozen=True)
class SpecChange:
    """One line of the report. Its fields are the keys of `--format json`."""

    severity: Severity
    location: str
    message: str
    python: str | None
    tag: str


@dataclass(frozen=True)
class Location:
    """A part of an API, described for the report."""

    tag: str
    """The heading to list its changes under."""
    subject: str
    """An operation, a part of one or a schema, such as `GET /v1/models 200`."""
    side: Side = Side.BOTH
    python: str | None = None
    field_path: str = ""
    """The way from the subject to a value within it, such as `data[].id`."""
    is_reversed: bool = False
    """Whether the API makes the request and its client replies, as in a webhook."""

    def __str__(self) -> str:
        return f"{self.subject}: {self.field_path}" if self.field_path else self.subject

    def part(self, name: str, side: Side) -> "Location":
        """The location of one of an operation's parameters, bodies or replies."""
        side = ~side if self.is_reversed else side
        return replace(self, subject=f"{self.subject} {name}", side=side)

    def within(self, name: str) -> "Location":
        """The location of something in a body or a reply, such as one of its headers."""
        return replace(self, subject=f"{self.subject} {name}")

    def child(self, step: str) -> "Location":
        """The location of a field, of an array's items (`[]`) or of other keys (`*`)."""
        separator = "." if self.field_path and not step.startswith("[") else ""
        return replace(self, field_path=self.field_path + separator + step)

    def with_python_name(self, python: str | None) -> "Location":
        """The same location under a more exact Python name, if there is one."""
        return replace(self, python=python or self.python)

    def change(self, effect: Effect, message: str) -> SpecChange:
        """Report a change here, which is breaking if its effect reaches this side."""
        if effect is EDITORIAL:
            return self.editorial(message)
        severity: Severity = "breaking" if effect & self.side else "additive"
        return SpecChange(severity, str(self), message, self.python, self.tag)

    def editorial(self, message: str) -> SpecChange:
        """Report a change here that makes no difference on the wire."""
        return SpecChange("editorial", str(self), message, self.python, self.tag)

    def addition(self, what: str, *, required: bool) -> SpecChange:
        """Report that a field, a parameter, a header or a body is new."""
        if required:
            return self.change(NARROWED, f"a required {what} is added")
        return self.change(HARMLESS, f"an optional {what} is added")

    def requirement_change(self, what: str, *, required: bool) -> SpecChange:
        """Report that something has become required, or has stopped being so."""
        if required:
            return self.change(NARROWED, f"the {what} is now required")
        return self.change(WIDENED, f"the {what} is no longer required")


def is_worse(change: SpecChange, other: SpecChange) -> bool:
    """Whether one change is more severe than another."""
    return SEVERITIES.index(change.severity) < SEVERITIES.index(other.severity)


def effect_of(*, narrowed: bool, widened: bool) -> Effect:
    """The effect of a change that may both refuse old values and allow new ones."""
    return (NARROWED if narrowed else HARMLESS) | (WIDENED if widened else HARMLESS)


def list_values(values: Iterable[str]) -> str:
    """Join values for a message."""
    return shorten(", ".join(sorted(values)), 400)
