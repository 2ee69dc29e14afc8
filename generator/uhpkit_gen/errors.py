"""The warnings and errors that the generator gives about its input."""

from dataclasses import dataclass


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
        super().__init__(str(self.problem))


def shorten(text: str, limit: int = 200) -> str:
    """Cut the middle out of a long text, such as a message that quotes a whole value."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]} ... {text[-limit // 2 :]}"
