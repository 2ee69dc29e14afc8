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
_SHORT_ANSWERS = {"y": "yes", "n": "no"}


class _Option(NamedTuple):
    id: str
    label: str


def can_ask() -> bool:
    """Whether there is a person who sees a question and can type an answer."""
    return all(each and each.isatty() for each in (sys.stdin, sys.stderr))


def show(question: "models.InputRequestItem", printed: str = "") -> None:
    """Print a question and its options, to standard error.

    `printed` is the text that just went to standard output. It usually states the
    question (INPUT-4), and then a terminal gets only what to type for each option.
    """
    options = _options_by_key(question)
    if question.prompt in printed and sys.stdout.isatty():
        if options:
            keys = (f"{key} for {option.label}" for key, option in options.items())
            terminal.note(f"Type {', '.join(keys)}.")
        return
    for line in question.prompt.replace("\r\n", "\n").expandtabs().split("\n"):
        terminal.note(f"? {line}")
    for key, option in options.items():
        terminal.note(f"  {key}) {option.label} [{option.id}]")


def option_ids(question: "models.InputRequestItem") -> list[str]:
    """The ids of a question's options. There are none if it takes any text."""
    return [option.id for option in _options_by_key(question).values()]


def chosen_id(typed: str, question: "models.InputRequestItem") -> str | None:
    """The id of the one option that a number, an id or a label stands for."""
    options = _options_by_key(question)
    if typed in option_ids(question):
        return typed
    typed = typed.strip()
    if typed in options:
        return options[typed].id
    if typed in option_ids(question):
        return typed
    spellings = [typed.casefold()]
    if question.kind == "confirm" and spellings[0] in _SHORT_ANSWERS:
        spellings.append(_SHORT_ANSWERS[spellings[0]])
    for spelling in spellings:
        matches = [
            option.id
            for option in options.values()
            if spelling in (option.id.casefold(), option.label.casefold())
        ]
        if matches:
            return matches[0] if len(matches) == 1 else None
    return None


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
    chosen = chosen_id(line, question)
    if chosen is None:
        raise ValueError(f"Choose one of {', '.join(options)}.")
    return chosen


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
