"""Gets the generator past what it cannot generate, so that one run finds all of it.

A stage only raises. Each blocker is then taken out of the document, and the stage is run
again. If the user allows it, the part that holds the blocker is left out, with a warning.
Otherwise the blocker is recorded and masked, and the run goes on only to find the others.
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal, TypeVar

from uhpkit_gen.blockers.masking import Masks
from uhpkit_gen.blockers.parts import PartIndex
from uhpkit_gen.blockers.removal import Removal
from uhpkit_gen.errors import Problem, SpecError, SpecErrors
from uhpkit_gen.openapi.documents import Document

__all__ = ["Blockers", "Skipping"]

T = TypeVar("T")
Skipping = Literal["nothing", "all but schemas", "anything"]


class Blockers:
    """Runs stages on one document, which it changes wherever a stage fails."""

    def __init__(self, document: Document, skipping: Skipping) -> None:
        self._document = document
        self._skipping = skipping
        self._masks = Masks()
        self._refusals: dict[Problem, SpecError] = {}

    def run(self, stage: Callable[[], T]) -> T:
        """Run a stage until it passes. Its result is no use unless `refuse` passes too."""
        while True:
            try:
                return stage()
            except SpecError as error:
                self._get_past(error.errors)

    def refuse(self) -> None:
        """Raise every blocker that was not left out, in the order of their lines."""
        if self._refusals:
            places = sorted(self._refusals, key=lambda p: (p.file, p.line or 0))
            raise SpecErrors([self._refusals[each] for each in places])

    def _get_past(self, errors: Sequence[SpecError]) -> None:
        parts = PartIndex(self._document)
        removal = Removal(parts)
        # Each error, with the blocker whose removal led to it.
        pending, refused = deque((each, each) for each in errors), []
        while pending:
            error, cause = pending.popleft()
            if removal.covers(error):
                continue
            part = removal.smallest_part(error)
            if self._masks.may_have_caused(error):
                refused.append(error)
            elif part and self._may_skip(is_schema=part.kind == "schema"):
                message = f"left out {parts.label(part)}: {error.problem.message}"
                self._document.warnings.append(replace(error.problem, message=message))
                pending += [(each, cause) for each in removal.add(part)]
            else:
                self._record(error, parts.label(part) if part else None)
                self._record(cause, None)
                refused.append(error)
        if not self._masks.add(parts, refused):
            self.refuse()
            raise SpecErrors(refused)
        removal.apply()

    def _may_skip(self, *, is_schema: bool) -> bool:
        if self._skipping == "all but schemas":
            return not is_schema
        return self._skipping == "anything"

    def _record(self, error: SpecError, part_to_skip: str | None) -> None:
        problem = error.problem
        advice = (
            f"; --skip-unsupported leaves out {part_to_skip}" if part_to_skip else ""
        )
        refusal = SpecError(problem.file, problem.line, problem.message + advice)
        self._refusals.setdefault(problem, refusal)
