"""What the generator tells a user about their input."""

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


def brief(text: str, most: int = 200) -> str:
    """Libraries quote whole values in their messages; keep both ends."""
    if len(text) <= most:
        return text
    return f"{text[: most // 2]} ... {text[-most // 2 :]}"
