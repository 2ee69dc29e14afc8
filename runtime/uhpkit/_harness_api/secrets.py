"""Keeps a task's credentials and prompt out of logs and messages (AUTH-3)."""

import os
import re
from collections.abc import Iterator

from uhpkit._harness_api.task import Task, control_of
from uhpkit._util.redaction import Redactor, written_forms

SHORTEST_SECRET = 8
SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD|AUTH", re.IGNORECASE)


def _possible_secrets(task: Task) -> Iterator[str]:
    yield from control_of(task).secrets
    # A Python harness takes its model's key from the server's own environment.
    yield from (value for name, value in os.environ.items() if SECRET_NAME.search(name))
    for server in task.mcp_servers:
        yield from server.env.values()
        if server.url:  # A key may be anywhere in it.
            yield server.url
        for value in server.headers.values():
            yield from (value, value.removeprefix("Bearer "))


def without_secrets(text: str, task: Task) -> str:
    """Return the text without any variable or header value that may be secret."""
    if task.answer and task.answer.secret:  # It is known to be one, however short.
        text = Redactor(written_forms(task.answer.secret), shortest=1).redact(text)
    return Redactor(_possible_secrets(task)).redact(text)


def for_log(text: str, task: Task) -> str:
    """Return the text without secrets, or any line of the prompt or the instructions."""
    text = without_secrets(text, task)
    for line in re.split(r"[\r\n]+", f"{task.prompt}\n{task.instructions}"):
        if len(line) >= SHORTEST_SECRET:
            text = text.replace(line, "<prompt>")
    return text
