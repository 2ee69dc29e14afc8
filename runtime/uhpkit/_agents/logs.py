"""What a program said about its failure, for the operator only (ERR-2)."""

import logging
import os
import re
from collections.abc import Iterator

from uhpkit._harness import Task

log = logging.getLogger("uhpkit")

# Shorter text is no secret, and would be found everywhere.
SHORTEST_SECRET = 8
SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD|AUTH", re.IGNORECASE)


def _private(task: Task) -> Iterator[str]:
    yield from task._secrets
    # A Python harness takes its model's key from the server's own environment.
    yield from (value for name, value in os.environ.items() if SECRET_NAME.search(name))
    for server in task.mcp_servers:
        yield from server.env.values()
        if server.url:  # A key may be anywhere in it.
            yield server.url
        for value in server.headers.values():
            yield from (value, value.removeprefix("Bearer "))


def without_secrets(text: str, task: Task) -> str:
    """AUTH-3: the text without any variable or header value that may be secret."""
    for secret in sorted(_private(task), key=len, reverse=True):
        text = (
            text.replace(secret, "<hidden>") if len(secret) >= SHORTEST_SECRET else text
        )
    return text


def masked(text: str, task: Task) -> str:
    """The text without secrets, and without any line of the prompt or the instructions."""
    text = without_secrets(text, task)
    for line in re.split(r"[\r\n]+", f"{task.prompt}\n{task.instructions}"):
        text = text.replace(line, "<prompt>") if len(line) >= SHORTEST_SECRET else text
    return text


def record(task: Task, what: str, said: str) -> None:
    log.warning("Task %s: %s: %r", task.id, what, masked(said, task).strip())
