"""Shows a task as it runs: its answer on standard output, the rest on standard error."""

import re
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from uhpkit import Stream
from uhpkit_cli import terminal

if TYPE_CHECKING:
    from uhpkit_api import models

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")
_EXCERPT_LENGTH = 160


def show(stream: Stream, *, with_text: bool) -> None:
    """Print a stream's activity and, if asked, the answer's text, up to its end."""
    answer = _AnswerPrinter()
    for event in stream:
        if with_text and event.type == "response.output_text.delta":
            answer.write(event.delta)
        activity = _activity(event)
        # A warning may come in mid-sentence, where a saved answer must not break.
        is_item_done = event.type == "response.output_item.done"
        if is_item_done or (activity and sys.stdout.isatty()):
            answer.end_line()
        if activity:
            terminal.note(activity)
    if with_text:  # STRM-11: a server need send no deltas.
        answer.write(stream.final_response().output_text[answer.length :])
    answer.end_line()


class _AnswerPrinter:
    """Writes the answer to standard output as it comes."""

    def __init__(self) -> None:
        self.length = 0
        self._is_mid_line = False

    def write(self, text: str) -> None:
        if text:
            self.length += len(text)
            self._print(text)

    def end_line(self) -> None:
        if self._is_mid_line:
            self._print("\n")

    def _print(self, text: str) -> None:
        self._is_mid_line = not text.endswith("\n")
        if sys.stdout.isatty():  # A file or a pipe gets the answer as it is.
            text = _CONTROL.sub(lambda found: terminal.printable(found[0]), text)
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()


def _excerpt(text: str) -> str:
    line = " ".join(text[: 4 * _EXCERPT_LENGTH].split())
    return line if len(line) <= _EXCERPT_LENGTH else f"{line[:_EXCERPT_LENGTH]}..."


def _activity(event: "models.StreamEvent") -> str | None:
    if event.type == "error":
        return f"warning: {event.message}"
    if event.type != "response.output_item.done":
        return None
    return activity_of(event.item)


def activity_of(item: "models.AnyOutputItem") -> str | None:
    """One line for a tool call, its result or some reasoning. Other items have none."""
    if item.type == "function_call":
        return f"> {_excerpt(f'{item.name} {item.arguments}')}"
    if item.type == "function_call_output":
        mark = "failed: " if item.status == "failed" else ""
        return f"< {mark}{_excerpt(item.output)}"
    if item.type == "reasoning":
        return f"~ {_excerpt(' '.join(part.text or '' for part in item.summary))}"
    return None


def warnings(response: "models.Response") -> Iterator[str]:
    """Say where the server did not do as it was asked."""
    metadata = response.metadata
    if metadata and metadata.model_fallback:  # TASK-4
        asked = metadata.requested_model or "the model asked for"
        yield f"{response.model} ran in place of {asked}"
    if metadata and metadata.ignored_fields:  # TASK-2
        yield f"the server ignored {', '.join(metadata.ignored_fields)}"
    if metadata and metadata.voided_input_requests:  # INPUT-14
        yield "the session's open question was passed over, and can no longer be answered"


def cause_of(response: "models.Response") -> str | None:
    """Why a task did not complete, if its server says."""
    if response.error:
        return response.error.message
    return response.incomplete_details.reason if response.incomplete_details else None


def status_line(response: "models.Response") -> str:
    """One line with a response's id and status, and why if it did not complete."""
    cause = cause_of(response)
    line = f"{response.id}: {response.status}"
    return f"{line} ({cause})" if cause else line
