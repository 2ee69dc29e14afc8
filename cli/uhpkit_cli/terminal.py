"""Prints for commands: results to standard output, all else to standard error."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import click


def printable(text: object) -> str:
    """Escape text, so that it is one line and cannot control a terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def say(text: object) -> None:
    """Print one line of a result."""
    click.echo(printable(text))


def say_json(value: object) -> None:
    """Print a result as JSON."""
    click.echo(json.dumps(value, indent=2))


def table(rows: Sequence[Sequence[object]]) -> None:
    """Print rows in aligned columns, with a dash for an empty cell."""
    cells = [[printable(each or "-") for each in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())


def say_lines(text: str, indent: str = "") -> None:
    """Print text of many lines as a result."""
    for line in text.expandtabs().splitlines():
        say(f"{indent}{line}")


def size(count: int | None) -> str:
    """A number of bytes, as a person would say it."""
    if count is None:
        return ""
    for unit, scale in (("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if count >= scale:
            return f"{count // scale}.{count % scale * 10 // scale} {unit}"
    return f"{count} B"


def note(text: object) -> None:
    """Print one line of progress or complaint, to standard error."""
    click.echo(printable(text), err=True)


def warn(problems: Iterable[object]) -> None:
    """Print each distinct problem as a warning."""
    for problem in dict.fromkeys(problems):
        note(f"warning: {problem}")


def read_standard_input(what: str) -> bytes:
    """Read all of standard input, and tell a person how to end it."""
    if sys.stdin and sys.stdin.isatty():
        keys = "Ctrl-Z and Enter" if os.name == "nt" else "Ctrl-D"
        note(f"Type the {what}, and end it with {keys}.")
    return sys.stdin.buffer.read() if sys.stdin else b""


@contextmanager
def refusing(*kinds: type[Exception]) -> Iterator[None]:
    """Turn errors about the input into a line each, and exit status 2."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        note(f"error: {where}{error.strerror or error}")
        raise SystemExit(2) from None
    except kinds as error:
        for each in getattr(error, "errors", [error]):
            note(f"error: {each}")
        raise SystemExit(2) from None
