"""Puts an agent's question to the person at a terminal."""

import getpass
import sys
from typing import TYPE_CHECKING, NamedTuple

import click

from uhpkit_cli import terminal

if TYPE_CHECKING:
    from uhpkit_api import models

# Linux drops, without a word, whatever is typed on one line beyond this.
_MAX_LINE_BYTES = 4095


class _Option(NamedTuple):
    id: str
    label: str


def can_ask() -> bool:
    """Whether there is a person who sees a question and can type an answer."""
    return all(each and each.isatty() for each in (sys.stdin, sys.stderr))


def show(question: "models.InputRequestItem") -> None:
    """Print a question and its options, to standard error."""
    for line in question.prompt.replace("\r\n", "\n").expandtabs().split("\n"):
        terminal.note(f"? {line}")
    for key, option in _options_by_key(question).items():
        terminal.note(f"  {key}) {option.label} [{option.id}]")


def read_answer(question: "models.InputRequestItem") -> str | None:
    """Read lines until one fits the question. None means that the person left."""
    while True:
        try:
            return _answer_in(_read_line(question), question)
        except (EOFError, KeyboardInterrupt):
            terminal.note("")
            return None
        except UnicodeError:
            terminal.note("That is not text in the terminal's encoding.")
        except ValueError as problem:
            terminal.note(problem)


def _read_line(question: "models.InputRequestItem") -> str:
    if question.kind == "secret":
        return getpass.getpass("Secret (not shown): ", stream=sys.stderr)
    click.echo("Answer: ", nl=False, err=True)
    line = sys.stdin.readline()
    if not line:
        raise EOFError
    return line.rstrip("\r\n")


def _answer_in(line: str, question: "models.InputRequestItem") -> str:
    """What to send for a typed line. If it is unfit, `ValueError` says why."""
    if len(line.encode()) >= _MAX_LINE_BYTES:
        raise ValueError(
            "A terminal cuts so long a line. Press Ctrl-C, and pipe it in."
        )
    if not line.strip():
        raise ValueError("Type an answer, or press Ctrl-C to answer later.")
    options = _options_by_key(question)
    if not options:
        return line
    typed = line.strip()
    if typed in options:
        return options[typed].id
    if any(option.id == typed for option in options.values()):
        return typed
    matches = [
        option.id
        for option in options.values()
        if typed.casefold() in (option.id.casefold(), option.label.casefold())
    ]
    if len(matches) != 1:
        raise ValueError(f"Choose one of {', '.join(options)}.")
    return matches[0]


def _options_by_key(question: "models.InputRequestItem") -> dict[str, _Option]:
    """The options, by what a person types for each. That is a number where it is safe."""
    if question.kind not in ("choice", "confirm"):
        return {}
    options = [_Option(each.id, each.label) for each in question.options or ()]
    if question.kind == "confirm" and not options:  # GAP-40
        options = [_Option("yes", "Yes"), _Option("no", "No")]
    if any(each.id.isdigit() or each.label.isdigit() for each in options):
        return {option.id: option for option in options}
    return {str(number): option for number, option in enumerate(options, 1)}
