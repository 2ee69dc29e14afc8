"""What an agent's own session holds, and so what its next prompt has to add."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

from pydantic import BaseModel, ValidationError

from uhpkit._harness_api.task import Task, Turn
from uhpkit._harness_api.updates import State


def _digest(instructions: str) -> str:
    if not instructions:
        return ""
    return hashlib.sha256(instructions.encode(errors="replace")).hexdigest()


class ResumeState(BaseModel, frozen=True):
    """What is kept between tasks to resume an agent's session. Its keys are stored."""

    session: str
    model: str
    finished: tuple[str, ...] = ()
    """The tasks that it saw to their end. A killed agent may have saved part of others."""
    instructions: str | None = ""
    """A digest of those that it follows, or None if we cannot be sure."""
    tokens: dict[str, int] | None = None
    """The running total of tokens that the agent has saved, or None if we cannot be sure."""
    awaited: str | None = None
    """A digest of the tool call that the last task asked the person to approve."""
    is_primed: bool = False
    """Whether it surely holds what `TaskControl.prime` gives."""

    @classmethod
    def load(cls, task: Task) -> Self | None:
        """Return what the session's last task stored, if that is valid."""
        with suppress(ValidationError):
            return cls.model_validate(task.state)
        return None

    def missed_turns(self, history: Sequence[Turn]) -> Sequence[Turn]:
        """Return the turns after the last that the agent finished.

        That task began by telling it of all the turns before.
        """
        finished = set(self.finished)
        counts = (n for n, turn in enumerate(history, 1) if turn.id in finished)
        return history[max(counts, default=0) :]

    def follows(self, instructions: str) -> bool:
        """Whether the agent surely has these instructions."""
        return self.instructions == _digest(instructions)

    def with_instructions(self, instructions: str) -> Self:
        """Return the state of an agent that has been given these instructions."""
        return self.model_copy(update={"instructions": _digest(instructions)})

    def during_turn(
        self,
        task: Task,
        instructions: str,
        awaited: str | None = None,
        *,
        is_primed: bool = False,
    ) -> State:
        """Return the state to store first, which holds if the turn is cut short."""
        digest = self.instructions if self.follows(instructions) else None
        changes = {"model": task.model, "instructions": digest, "tokens": None}
        return State(
            self.model_dump() | changes | {"awaited": awaited, "is_primed": is_primed}
        )

    def after_turn(
        self,
        task: Task,
        instructions: str,
        tokens: dict[str, int] | None,
        *,
        is_primed: bool,
    ) -> State:
        """Return the state to store once the agent has finished the turn."""
        finished = [*self.finished, task.id]
        changes = {"model": task.model, "finished": finished, "tokens": tokens}
        state = self.with_instructions(instructions).model_dump()
        return State(state | changes | {"awaited": None, "is_primed": is_primed})
