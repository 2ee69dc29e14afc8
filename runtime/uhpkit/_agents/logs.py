"""What a program said about its failure, for the operator only (ERR-2)."""

import logging
import re
from collections.abc import Iterator

from uhpkit._harness import Task

log = logging.getLogger("uhpkit")

# Shorter text is no secret, and would be found everywhere.
_SHORTEST = 8


def _private(task: Task) -> Iterator[str]:
    yield from task._secrets
    for server in task.mcp_servers:
        for value in server.headers.values():
            yield from (value, value.removeprefix("Bearer "))


def without_secrets(text: str, task: Task) -> str:
    """AUTH-3: the text without any variable or header value that the program was given."""
    for secret in sorted(_private(task), key=len, reverse=True):
        text = text.replace(secret, "<hidden>") if len(secret) >= _SHORTEST else text
    return text


def masked(text: str, task: Task) -> str:
    """The text without secrets, and without any line of the prompt or the instructions."""
    text = without_secrets(text, task)
    for line in re.split(r"[\r\n]+", f"{task.prompt}\n{task.instructions}"):
        text = text.replace(line, "<prompt>") if len(line) >= _SHORTEST else text
    return text


def record(task: Task, what: str, said: str) -> None:
    log.warning("Task %s: %s: %r", task.id, what, masked(said, task).strip())
