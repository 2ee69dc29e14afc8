"""The question with which an agent's turn ends: its own, or whether a call may run.

An agent would wait in a live process, while a question ends the task (INPUT-1). So a call
that needs approval is refused for now, and allowed when the next turn makes it again.
"""

import asyncio
import hashlib
from collections.abc import Mapping
from typing import Any

from uhpkit._agents import questions
from uhpkit._agents.acp.turn.tool_calls import AcpToolCall
from uhpkit._harness_api.task import ANSWER_VARIABLE, Task
from uhpkit._harness_api.tools import ServerTool, ToolError
from uhpkit._harness_api.updates import MAX_QUESTION_LENGTH, Ask
from uhpkit._util.redaction import Redactor
from uhpkit_api.errors import ArgumentError

ASK_USER = "ask_user"
ASKED = (
    "The question will be put to the user. End your turn now, with no more text or "
    "tool calls. The answer comes in the next message."
)
_DESCRIPTION = (
    "Ask the user one question, when you cannot go on without their decision or "
    "information. This ends your turn, and the answer comes in the next message. "
    "Use the kind `secret` for a password or a key: you will not see the answer, "
    f"but your commands get it in the variable {ANSWER_VARIABLE} during the next turn."
)
_OPTION = {
    "type": "object",
    "properties": {"id": {"type": "string"}, "label": {"type": "string"}},
    "required": ["id", "label"],
}
_SCHEMA = {
    "type": "object",
    "properties": {
        "kind": {
            "type": "string",
            "enum": ["choice", "confirm", "free_text", "secret"],
        },
        "prompt": {"type": "string", "description": "The question."},
        "options": {
            "type": "array",
            "items": _OPTION,
            "description": "Two or more for `choice`. `confirm` has yes and no by default.",
        },
    },
    "required": ["kind", "prompt"],
}
_APPROVED = (
    "The user approved the tool call in the question below. It has not run yet. "
    "Make it again now, with exactly the same arguments, and go on."
)
_NOT_APPROVED = "Your last tool call was not approved, and did not run."
_SHOWN_LENGTH = MAX_QUESTION_LENGTH - 500


class Asking:
    """Holds a turn's one question, and the approval that the turn before it earned."""

    def __init__(self, task: Task, awaited: str | None, *, approves: bool) -> None:
        """`awaited` is the digest of the call that the last turn asked about, if any."""
        self.approves = approves
        """Whether calls need approval."""
        self.question: asyncio.Future[Ask] = asyncio.get_running_loop().create_future()
        self.awaited: str | None = None
        """The digest of the call that this turn asks about."""
        self.arguments: Mapping[str, Any] | None = None
        """Those of the call to `ask_user` that put the question."""
        is_yes = task.answer is not None and task.answer.value == "yes"
        self._approved = awaited if is_yes else None
        self._running: AcpToolCall | None = None
        self.preface = (_APPROVED if is_yes else _NOT_APPROVED) if awaited else ""
        """What the prompt must say about the call that the last turn asked about."""

    def tool(self, name: str) -> ServerTool:
        """Return `ask_user`, by which the model puts a question (INPUT-6, GAP-40)."""
        return ServerTool(
            name=name,
            description=_DESCRIPTION,
            input_schema=_SCHEMA,
            handler=self._ask_user,
        )

    async def _ask_user(self, arguments: Mapping[str, Any]) -> str:
        if self.question.done():
            raise ToolError("Another question is already waiting. End your turn now.")
        try:
            self.question.set_result(questions.from_json(arguments))
        except ArgumentError as error:
            raise ToolError(f"Nothing was asked: {error}.") from None
        self.arguments = arguments
        return ASKED

    def allow_or_ask(self, call: AcpToolCall, redactor: Redactor) -> bool:
        """Use up the approval if it is for this call. If not, ask about the call."""
        # One call can need several permissions, as for a folder and for a command.
        if call is self._running and not call.has_ended:
            return True
        text = call.proposal()
        digest = hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()
        if digest == self._approved:
            self._approved, self._running = None, call
            return True
        self.awaited = digest
        prompt = f"Allow this tool call?\n\n{_shown(redactor.redact(text))}"
        self.question.set_result(Ask(prompt, kind="confirm"))
        return False


def _shown(text: str) -> str:
    """Fit a call into a question, with no character that could hide a part of it."""
    visible = "".join(
        each if each.isprintable() or each in "\n\t" else ascii(each)[1:-1]
        for each in text[: _SHOWN_LENGTH + 1]
    )
    if len(visible) <= _SHOWN_LENGTH:
        return visible
    warning = f"[This is only the start. The whole call has {len(text)} characters.]"
    return f"{visible[:_SHOWN_LENGTH]}\n{warning}"
