"""What a program said about its failure, for the operator only (ERR-2)."""

import logging

from uhpkit._harness_api import secrets
from uhpkit._harness_api.task import Task

log = logging.getLogger("uhpkit")


def record(task: Task, what: str, said: str) -> None:
    log.warning("Task %s: %s: %r", task.id, what, secrets.for_log(said, task).strip())
