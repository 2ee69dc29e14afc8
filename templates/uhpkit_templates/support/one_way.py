"""Holds a message to the `readOnly` and `writeOnly` keys of its schema.

One model serves requests and replies, so it requires neither kind of key. A message has
a direction, so it needs its own required keys, and leaves out those of the other.
"""

from dataclasses import dataclass
from functools import reduce
from operator import getitem
from typing import Any

from pydantic import ValidationError
from pydantic_core import InitErrorDetails

from .rules import Direction, Fault, Note, Rule, evaluate
from .wire import fault_error

_MAX_FAULTS = 100


@dataclass(frozen=True)
class OneWay:
    """The direction of a message whose schema has one-way keys, and that schema's rule."""

    direction: Direction
    rule: Rule

    def send(self, data: object) -> None:
        """Check JSON that is about to be sent, and remove what must not go with it."""
        result = evaluate(self.rule, data, self.direction)
        if result.faults:
            raise _validation_error(result.faults)
        _remove_unsent(data, result.notes)

    def receive(self, data: object) -> None:
        """Check JSON that has arrived, and remove what a client may not set."""
        result = evaluate(self.rule, data, self.direction, _MAX_FAULTS)
        if result.faults:
            # The model judges the faults that do not depend on the direction.
            undirected = evaluate(self.rule, data, None, _MAX_FAULTS).faults
            others = {(fault.path, fault.message) for fault in undirected}
            own = [f for f in result.faults if (f.path, f.message) not in others]
            if own:
                raise _validation_error(own)
        if self.direction == "request":
            _remove_unsent(data, result.notes)


def _remove_unsent(data: Any, notes: list[Note]) -> None:
    unsent = {note.path for note in notes if note.kind == "unsent"}
    unsent -= {note.path for note in notes if note.kind == "tag"}
    # Deepest first, so that each path still leads somewhere.
    for *steps, key in sorted(unsent, key=len, reverse=True):
        del reduce(getitem, steps, data)[key]


def _validation_error(faults: list[Fault]) -> ValidationError:
    # The input is left out, as a write-only value is often a secret.
    details: list[InitErrorDetails] = []
    for fault in faults:
        if fault.keyword == "required":
            where = (*fault.path, str(fault.expected[0]))
            details.append({"type": "missing", "loc": where, "input": None})
        else:
            details.append({"type": fault_error(fault), "loc": (), "input": None})
    return ValidationError.from_exception_data("message", details, hide_input=True)
