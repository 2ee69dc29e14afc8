"""Collects the changes that get a document past its harmless flaws."""

import dataclasses
from typing import Any

from uhpkit_gen.errors import NodePath, Problem
from uhpkit_gen.openapi.documents import Document, Node, pointer

_REMOVED = object()


class Repairs:
    """Warns of each flaw now and changes the document later, so that lines stay true."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._values: dict[NodePath, Any] = {}

    def keep(self, flaw: Node, message: str) -> None:
        """Leave a flaw that no stage reads."""
        flaw.tolerate(f"{message} (at {pointer(flaw.path)})")

    def replace(self, flaw: Node, message: str, value: Any) -> None:
        """Put the value that was meant in the place of a flaw."""
        self.keep(flaw, message)
        self._values[flaw.path] = value

    def remove(self, flaw: Node, message: str, holder: Node | None = None) -> None:
        """Take out a flaw, or else the value that holds it."""
        path = (holder or flaw).path
        name = repr(path[-1]) if isinstance(path[-1], str) else "the item"
        self.keep(
            flaw, f"{message}, so {'it' if path == flaw.path else name} is ignored"
        )
        self._values[path] = _REMOVED

    def remove_part(self, part: Node, problem: Problem) -> None:
        """Take out a whole part, for what would be an error if the part were used."""
        message = f"{part.path[-1]!r} is ignored, as nothing is generated from it: {problem.message}"
        self._document.tolerate(dataclasses.replace(problem, message=message))
        self._values[part.path] = _REMOVED

    def apply(self) -> bool:
        """Make the changes, and return whether there were any."""
        has_changed = False
        # From the end, so that the indexes of earlier items stay true.
        for path in sorted(self._values, key=_order, reverse=True):
            parent, value = self._document.at(path[:-1]), self._values[path]
            step = path[-1]
            if value is not _REMOVED:
                has_changed |= repr((parent / step).value) != repr(value)
                parent.value[step] = value
            elif isinstance(step, int) or step in parent:
                has_changed = True
                del parent.value[step]
        self._values.clear()
        return has_changed


def _order(path: NodePath) -> list[tuple[int, str]]:
    return [(step, "") if isinstance(step, int) else (-1, step) for step in path]
