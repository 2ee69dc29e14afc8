"""A session's turns, as text: what the user said and what the agent answered."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from uhpkit._harness_api.task import Turn
from uhpkit._store.responses import TurnRow
from uhpkit._util.json import loads
from uhpkit_api import typed_dicts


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


def history(rows: Iterable[TurnRow]) -> Iterator[Turn]:
    """Yield a session's ended tasks, each after the exchanges that its input held."""
    for row in rows:
        if row.body:
            *earlier, last = exchanges_of(row)
            yield from map(Exchange.as_turn, earlier)
            text = output_text(loads(row.body))
            yield Turn(
                prompt=last.prompt, output_text=text, status=row.status, id=row.id
            )


def output_text(response: typed_dicts.Response) -> str:
    """Return what the agent said, with an empty line between its messages."""
    messages = (item for item in response["output"] if item["type"] == "message")
    texts = ("".join(part["text"] for part in item["content"]) for item in messages)
    return "\n\n".join(filter(None, texts))
