"""The warnings and errors that the generator gives about its input."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

NodePath: TypeAlias = tuple[str | int, ...]
"""The keys and indexes that lead from a document's root to a value."""


@dataclass(frozen=True)
class Problem:
    """A message about one place in one file."""

    file: str
    line: int | None
    message: str

    def __str__(self) -> str:
        where = self.file if self.line is None else f"{self.file}:{self.line}"
        return f"{where}: {self.message}"


class SpecError(Exception):
    """Input that cannot be used. The message says what to do about it."""

    def __init__(self, file: object, line: int | None, message: str) -> None:
        self.problem = Problem(str(file), line, message)
        self.path: NodePath | None = None
        """The place of the fault in its document, if it has one."""
        self.operation: NodePath | None = None
        """The operation that it stops, if the value at `path` is fine in other uses."""
        super().__init__(str(self.problem))

    @property
    def errors(self) -> Sequence["SpecError"]:
        """Each fault that this error stands for."""
        return [self]


class SpecErrors(SpecError):
    """Several faults that were found together. `problem` is the first."""

    def __init__(self, errors: Sequence[SpecError]) -> None:
        first = errors[0].problem
        super().__init__(first.file, first.line, first.message)
        self._errors = errors

    @property
    def errors(self) -> Sequence[SpecError]:
        return self._errors


def shorten(text: str, limit: int = 200) -> str:
    """Cut the middle out of a long text, such as a message that quotes a whole value."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]} ... {text[-limit // 2 :]}"
