"""Keeps each turn in a framework's own messages, which have its tool calls too."""

from uhpkit._harness_api.task import Task, Turn
from uhpkit._harness_api.updates import State

# More than the largest context windows hold. Earlier turns are remembered as text.
_MAX_CHARACTERS = 8 * 1024 * 1024


class MessageHistory:
    """The messages of a session's turns, each as JSON text, in the session's state.

    `Task.history` decides which turns there are, so a deleted response is forgotten.
    """

    def __init__(self, task: Task, framework: str) -> None:
        self._task_id = task.id
        self._framework = framework
        state = task.state if isinstance(task.state, dict) else {}
        saved = state.get(framework, {})
        self._turns: dict[str, str] = {
            turn.id: saved[turn.id]
            for turn in task.history
            if turn.id and turn.id in saved
        }

    def messages_of(self, turn: Turn) -> str | None:
        """Return a turn's messages, unless the caller wrote it or it had no whole step."""
        return self._turns.get(turn.id or "")

    def with_this_turn(self, messages: str) -> State:
        """Return the state to store: these messages, and the earlier ones that fit."""
        turns = self._turns | {self._task_id: messages}
        size = sum(map(len, turns.values()))
        for turn_id in list(turns):
            if size > _MAX_CHARACTERS:
                size -= len(turns.pop(turn_id))
        return State({self._framework: turns})


def user_message(task: Task) -> str:
    """Return the prompt, with the names of the files that came with it."""
    if not task.files:
        return task.prompt
    names = (f"- {file.relative_to(task.workspace)}" for file in task.files)
    return "\n".join([task.prompt, "", "The user attached these files:", *names])
