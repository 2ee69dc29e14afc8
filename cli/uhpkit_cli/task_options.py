"""The options that `run` and `chat` share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from uhpkit import Client, TaskOptions
from uhpkit_cli import names

F = TypeVar("F", bound=Callable[..., Any])

save_option = click.option(
    "--save",
    type=click.Path(file_okay=False, path_type=Path),
    help="Save artifacts here, replacing nothing.",
)
_OPTIONS = [
    click.option("--harness", "harness_id", metavar="NAME"),
    click.option("--model"),
    click.option("--instructions", help="For this command's tasks only."),
    click.option(
        "--file",
        "files",
        type=click.Path(exists=True, dir_okay=False),
        multiple=True,
        help="Attach a file.",
    ),
    click.option(
        "--continue",
        "previous_response_id",
        metavar="SESSION",
        help="Continue a session, named by its id, its title or a response's id.",
    ),
    click.option("--environment", metavar="NAME"),
    click.option("--memory", metavar="NAME", help="The session's default memory."),
    click.option(
        "--max-step", type=click.IntRange(0), help="Most rounds of tool calls."
    ),
    click.option(
        "--timeout", "timeout_seconds", type=click.IntRange(1), metavar="SECONDS"
    ),
    save_option,
]
_FINDERS = {
    "harness_id": names.harness_id,
    "environment": names.environment_id,
    "previous_response_id": names.response_id,
    "answer_to": names.response_id,
    "resume_from": names.response_id,
    "branch_from": names.response_id,
}


def declare(command: F) -> F:
    """Give a command the options of a task."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def with_ids(client: Client, options: TaskOptions, memory: str | None) -> TaskOptions:
    """The options, with an id in place of each name."""
    found: Any = dict(options)
    for option, find in _FINDERS.items():
        if found.get(option):
            found[option] = find(client, found[option])
    resolved: TaskOptions = found
    if memory is not None:  # MEM-109
        resolved["metadata"] = {"memory": names.memory_id(client, memory)}
    return resolved
