"""Shows a session's turns and files."""

import time
from collections.abc import Iterator, Sequence
from datetime import timedelta

from uhpkit import Response, question_of
from uhpkit._client import models
from uhpkit_cli import terminal
from uhpkit_cli.reports import transcript

_LATEST_ACTIVITIES = 3


def show_turn(turn: models.TurnItem, response: Response | None) -> None:
    """Print a turn. Its response, if given, tells how far it is or why it stopped."""
    origin = " (imported)" if turn.imported else ""
    terminal.say(f"{turn.id}: {turn.status}{origin}")
    terminal.say_lines(turn.user or "", "  > ")
    so_far = response.output_text if response else ""
    terminal.say_lines(turn.assistant or so_far, "    ")
    for line in _remarks(response) if response else ():
        terminal.say_lines(line, "  ! ")


def _remarks(response: Response) -> Iterator[str]:
    question = question_of(response)
    if response.status == "in_progress":
        yield from _progress(response)
    elif question:
        yield f"asked: {question.prompt}"
    elif response.error:
        yield f"{response.error.message} ({response.error.code})"
    else:
        yield transcript.cause_of(response) or ""


def _progress(response: Response) -> Iterator[str]:
    now = int(time.time())
    elapsed = timedelta(seconds=min(max(now - response.created_at, 0), now))
    calls = sum(item.type == "function_call" for item in response.output)
    yield f"running for {elapsed}, with {calls} tool call{'s' * (calls != 1)} so far"
    activities = list(filter(None, map(transcript.activity_of, response.output)))
    yield from activities[-_LATEST_ACTIVITIES:]


def show_files(files: Sequence[models.File]) -> None:
    """Print a table of files."""
    rows = [(each.id, terminal.size(each.bytes), each.filename) for each in files]
    terminal.table([("ID", "SIZE", "NAME"), *rows])
