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
_EXCERPT = 160


def show(stream: Stream, *, with_text: bool) -> None:
    is_mid_line = False
    for event in stream:
        text = stream._progress.text_of(event) if with_text else ""
        activity = _activity(event)
        if text:
            _write(text)
            is_mid_line = not text.endswith("\n")
        # A warning may come in mid-sentence, where a saved answer must not break.
        is_break = event.type == "response.output_item.done" or (
            activity and sys.stdout.isatty()
        )
        if is_break and is_mid_line:
            _write("\n")
            is_mid_line = False
        if activity:
            terminal.note(activity)
    if is_mid_line:
        _write("\n")


def _write(text: str) -> None:
    if sys.stdout.isatty():  # A file or a pipe gets the answer as it is.
        text = _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()


def _excerpt(text: str) -> str:
    line = " ".join(text[: 4 * _EXCERPT].split())
    return line if len(line) <= _EXCERPT else f"{line[:_EXCERPT]}..."


def _activity(event: "models.StreamEvent") -> str | None:
    if event.type == "error":
        return f"warning: {event.message}"
    if event.type != "response.output_item.done":
        return None
    item = event.item
    if item.type == "function_call":
        return f"> {_excerpt(f'{item.name} {item.arguments}')}"
    if item.type == "function_call_output":
        mark = "failed: " if item.status == "failed" else ""
        return f"< {mark}{_excerpt(item.output)}"
    if item.type == "reasoning":
        return f"~ {_excerpt(' '.join(part.text or '' for part in item.summary))}"
    return None


def departures(response: "models.Response") -> Iterator[str]:
    """Where the server did not do as it was asked."""
    metadata = response.metadata
    if metadata and metadata.model_fallback:  # TASK-4
        asked = metadata.requested_model or "the model asked for"
        yield f"{response.model} ran in place of {asked}"
    if metadata and metadata.ignored_fields:  # TASK-2
        yield f"the server ignored {', '.join(metadata.ignored_fields)}"


def ending(response: "models.Response") -> str:
    details = response.incomplete_details
    cause = response.error.message if response.error else details and details.reason
    return f"{response.id}: {response.status}" + (f" ({cause})" if cause else "")
