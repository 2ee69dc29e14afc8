"""What a change is, and how its severity follows from its effect and its side.

A schema that allows fewer values than before breaks the clients that send it, and one
that allows more breaks those that receive it.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Flag, auto
from typing import Literal, NamedTuple, TypeAlias

from uhpkit_gen.errors import shorten

Severity: TypeAlias = Literal["breaking", "additive", "editorial"]
SEVERITIES: tuple[Severity, ...] = ("breaking", "additive", "editorial")


class Side(Flag):
    """The messages in which a value travels."""

    REQUEST = auto()
    REPLY = auto()


BOTH_SIDES = Side.REQUEST | Side.REPLY

Effect: TypeAlias = Side
"""The sides on which a difference breaks clients."""
HARMLESS = Side(0)
NARROWED = Side.REQUEST
WIDENED = Side.REPLY
BREAKING = BOTH_SIDES


class Difference(NamedTuple):
    """A change whose location, and so its severity, is not yet known."""

    effect: Effect
    message: str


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
    side: Side = BOTH_SIDES
    python: str | None = None
    field_path: str = ""
    """The way from the subject to a value within it, such as `data[].id`."""

    def part(self, name: str, side: Side) -> "Location":
        """The location of one of an operation's parameters, bodies or replies."""
        return replace(self, subject=f"{self.subject} {name}", side=side)

    def child(self, step: str) -> "Location":
        """The location of a field, of an array's items (`[]`) or of other keys (`*`)."""
        separator = "." if self.field_path and step != "[]" else ""
        return replace(self, field_path=self.field_path + separator + step)

    def with_python_name(self, python: str | None) -> "Location":
        """The same location under a more exact Python name, if there is one."""
        return replace(self, python=python or self.python)

    def change(self, effect: Effect, message: str) -> SpecChange:
        """Report a change here, which is breaking if its effect reaches this side."""
        return self._report("breaking" if effect & self.side else "additive", message)

    def editorial(self, message: str) -> SpecChange:
        """Report a change here that makes no difference on the wire."""
        return self._report("editorial", message)

    def _report(self, severity: Severity, message: str) -> SpecChange:
        text = f"{self.subject}: {self.field_path}" if self.field_path else self.subject
        return SpecChange(severity, text, message, self.python, self.tag)


def effect_of(*, narrowed: bool, widened: bool) -> Effect:
    """The effect of a change that may both refuse old values and allow new ones."""
    return (NARROWED if narrowed else HARMLESS) | (WIDENED if widened else HARMLESS)


def addition(what: str, *, required: bool) -> Difference:
    """The difference that a new field, parameter, header or body makes."""
    if required:
        return Difference(NARROWED, f"a required {what} is added")
    return Difference(HARMLESS, f"an optional {what} is added")


def requirement_change(what: str, *, required: bool) -> Difference:
    """The difference when something becomes required, or stops being so."""
    if required:
        return Difference(NARROWED, f"the {what} is now required")
    return Difference(WIDENED, f"the {what} is no longer required")


def list_values(values: Iterable[str]) -> str:
    """Join values for a message."""
    return shorten(", ".join(sorted(values)), 400)
