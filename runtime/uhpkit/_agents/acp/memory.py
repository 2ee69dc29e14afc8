"""What an agent's own session holds, and so what its next prompt has to add."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

from pydantic import BaseModel, ValidationError

from uhpkit._harness_api.task import Task, Turn
from uhpkit._harness_api.updates import State


def _digest(instructions: str) -> str:
    encoded = instructions.encode(errors="replace")
    return instructions and hashlib.sha256(encoded).hexdigest()


class Memory(BaseModel, frozen=True):
    session: str
    model: str
    finished: tuple[str, ...] = ()
    """The tasks that it saw to their end. A killed agent may have saved part of others."""
    instructions: str | None = ""
    """A digest of those that it follows, or None if we cannot be sure."""
    tokens: dict[str, int] | None = None
    """The running total of tokens that the agent has saved, or None if we cannot be sure."""

    @classmethod
    def of(cls, task: Task) -> Self | None:
        with suppress(ValidationError):
            return cls.model_validate(task.state)
        return None

    def missed(self, history: Sequence[Turn]) -> Sequence[Turn]:
        """Each task that it finished began by telling it of all the turns before."""
        finished = set(self.finished)
        ends = (n for n, turn in enumerate(history, 1) if turn.id in finished)
        return history[max(ends, default=0) :]

    def follows(self, instructions: str) -> bool:
        return self.instructions == _digest(instructions)

    def told(self, instructions: str) -> Self:
        return self.model_copy(update={"instructions": _digest(instructions)})

    def during(self, task: Task, instructions: str) -> State:
        sure = self.instructions if self.follows(instructions) else None
        changes = {"model": task.model, "instructions": sure, "tokens": None}
        return State(self.model_dump() | changes)

    def after(
        self, task: Task, instructions: str, tokens: dict[str, int] | None
    ) -> State:
        finished = [*self.finished, task.id]
        changes = {"model": task.model, "finished": finished, "tokens": tokens}
        return State(self.told(instructions).model_dump() | changes)
