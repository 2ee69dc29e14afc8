"""A session's turns, as text: what the user said and what the agent answered."""

from collections.abc import Iterable
from typing import NamedTuple

from uhpkit._harness_api.task import Turn
from uhpkit._store import turns as stored
from uhpkit._store.database import Database
from uhpkit._store.turns import TurnRow
from uhpkit._util import threads
from uhpkit._util.long_json import loads
from uhpkit_api import typed_dicts

_TITLE_LENGTH = 80
BYTES_PER_TURN = 256
"""What a turn takes in memory beyond its text."""


class Exchange(NamedTuple):
    """One turn within a request's input. It is stored as a JSON array."""

    prompt: str
    answer: str = ""
    """Empty in a request's last exchange, which is the task itself."""

    def as_turn(self) -> Turn:
        return Turn(prompt=self.prompt, output_text=self.answer)


def exchanges_of(row: TurnRow) -> list[Exchange]:
    """Return the exchanges in a stored task's input."""
    return [Exchange(*each) for each in loads(row.exchanges)]


class History(NamedTuple):
    """The latest turns of a session, oldest first."""

    turns: list[Turn]
    is_whole: bool


async def read_history(database: Database, session_id: str, max_bytes: int) -> History:
    """Return a session's latest ended tasks, as many as have `max_bytes` of text."""
    found: list[Turn] = []
    number, room = stored.PAST_THE_LAST, max_bytes
    while number > 1 and room >= 0:
        rows = await database.read_large(stored.page_before, session_id, number)
        if not rows:
            break
        size = sum(row.size for row in rows)
        turns, room = await threads.compute(size, _turns_that_fit, rows, room)
        found += turns
        number = rows[-1].number
    found.reverse()
    return History(found, is_whole=room >= 0)


def _turns_that_fit(rows: Iterable[TurnRow], room: int) -> tuple[list[Turn], int]:
    """Return turns newest first, and the room left, which is negative if one did not fit."""
    turns: list[Turn] = []
    for row in rows:
        for turn in reversed(_turns_of(row)):
            room -= BYTES_PER_TURN + _size(turn.prompt) + _size(turn.output_text)
            if room < 0:
                return turns, room
            turns.append(turn)
    return turns, room


def _turns_of(row: TurnRow) -> list[Turn]:
    """Return an ended task, after the exchanges that its input held."""
    text = answer_of(row)
    if text is None:
        return []
    *earlier, last = exchanges_of(row)
    task_id = row.id if row.imported_by is None else None
    task = Turn(prompt=last.prompt, output_text=text, status=row.status, id=task_id)
    return [*map(Exchange.as_turn, earlier), task]


def answer_of(row: TurnRow) -> str | None:
    """Return what the agent said in a turn, or None if that has not ended."""
    if row.answer is not None:
        return row.answer.decode()
    return output_text(loads(row.body)) if row.body else None


def title_of(prompt: str) -> bytes:
    """Return the title that a session has if this is its first prompt."""
    words = prompt[: 4 * _TITLE_LENGTH].split()
    return " ".join(words)[:_TITLE_LENGTH].encode()


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode())


def output_text(response: typed_dicts.Response) -> str:
    """Return what the agent said, with an empty line between its messages."""
    messages = (item for item in response["output"] if item["type"] == "message")
    texts = ("".join(part["text"] for part in item["content"]) for item in messages)
    return "\n\n".join(filter(None, texts))
