"""What a change is, and how its direction decides its severity."""

from dataclasses import dataclass, replace
from enum import Flag, auto
from typing import Literal, TypeAlias

Severity: TypeAlias = Literal["breaking", "additive", "editorial"]
SEVERITIES: tuple[Severity, ...] = ("breaking", "additive", "editorial")


class Side(Flag):
    """Who writes a value. An effect is the set of sides on which it breaks clients."""

    REQUEST = auto()
    REPLY = auto()


HARMLESS = Side(0)
NARROWED = Side.REQUEST
WIDENED = Side.REPLY
BREAKING = EITHER = Side.REQUEST | Side.REPLY


@dataclass(frozen=True)
class Change:
    severity: Severity
    location: str
    message: str
    python: str | None
    tag: str


@dataclass(frozen=True)
class Place:
    tag: str
    root: str
    """Such as `GET /v1/models 200`."""
    side: Side = EITHER
    python: str | None = None
    steps: str = ""

    def at(self, part: str, side: Side) -> "Place":
        return replace(self, root=f"{self.root} {part}", side=side)

    def below(self, step: str) -> "Place":
        joint = "." if self.steps and step != "[]" else ""
        return replace(self, steps=self.steps + joint + step)

    def named(self, python: str | None) -> "Place":
        return replace(self, python=python or self.python)

    def change(self, effect: Side | None, message: str) -> Change:
        """With no effect at all, the change is editorial."""
        severity: Severity = "editorial"
        if effect is not None:
            severity = "breaking" if effect & self.side else "additive"
        location = f"{self.root}: {self.steps}" if self.steps else self.root
        return Change(severity, location, message, self.python, self.tag)
