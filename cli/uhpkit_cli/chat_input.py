"""Reads a chat's messages, from a person or from a pipe."""

import os
import re
import select
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module

import click

from uhpkit_cli import terminal
from uhpkit_cli.running import decode_prompt

COMMAND = re.compile(r"/([a-z]+)(?:\s+(.*))?", re.DOTALL)
"""A line that is meant for the chat. One that starts with a path is a message."""

_PROMPT = "you> "
_CONTINUATION_PROMPT = "...  "
_PASTE_SECONDS = 0.02
# Without line editing, Linux drops whatever is typed on one line beyond this.
_MAX_LINE_BYTES = 4095


def piped() -> Iterator[str]:
    """Yield each line of standard input as soon as it comes."""
    for line in sys.stdin.buffer if sys.stdin else ():
        yield decode_prompt(line).rstrip("\r\n")


def typed() -> Iterator[str]:
    """Yield each message that a person types, until Ctrl-D."""
    with suppress(ImportError):  # Importing it gives `input` line editing and history.
        import_module("readline")
    while True:
        try:
            message = _read_message()
        except EOFError:
            terminal.note("")
            return
        except KeyboardInterrupt:
            terminal.note("")
            terminal.note("To leave, press Ctrl-D or type /exit.")
        except UnicodeError:
            terminal.note("That is not text in the terminal's encoding.")
        except ValueError as problem:
            terminal.note(problem)
        else:
            yield message


def _read_message() -> str:
    """Read a line, and those that a backslash joins to it or that were pasted with it."""
    lines = [_read_line(_PROMPT)]
    while not COMMAND.fullmatch(lines[0].strip()):
        if _has_more_input():
            lines.append(_read_line(_CONTINUATION_PROMPT))
        elif lines[-1].endswith("\\"):
            lines[-1] = lines[-1].removesuffix("\\")
            lines.append(_read_line(_CONTINUATION_PROMPT))
        else:
            break
    return "\n".join(lines)


def _read_line(prompt: str) -> str:
    has_editing = sys.stdout.isatty() and "readline" in sys.modules
    if has_editing:
        line = input(prompt)
    else:  # `input` would put the prompt among the answers.
        click.echo(prompt, nl=False, err=True)
        line = sys.stdin.readline()
        if not line:
            raise EOFError
        line = line.rstrip("\r\n")
    if len(line.encode()) >= _MAX_LINE_BYTES and not has_editing:
        raise ValueError("A terminal cuts so long a line. Attach it with /file.")
    return line


def _has_more_input() -> bool:
    if os.name == "nt":  # There, only a socket can be polled.
        return False
    return bool(select.select([sys.stdin], [], [], _PASTE_SECONDS)[0])
