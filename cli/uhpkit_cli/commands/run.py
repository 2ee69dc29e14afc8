"""`uhpkit run` runs one task, and shows it as it goes."""

from pathlib import Path
from typing import Unpack

import click
from click.core import ParameterSource

from uhpkit import TaskOptions
from uhpkit_cli import remote, task_options
from uhpkit_cli.running import Runner

_SOURCE_FLAGS = {
    "previous_response_id": "--continue",
    "answer_to": "--answer",
    "resume_from": "--resume",
    "branch_from": "--branch",
}


@click.command("run")
@click.argument("prompt", default="-")
@remote.server_options
@task_options.declare
@click.option(
    "--answer",
    "answer_to",
    metavar="RESPONSE_ID",
    help="Answer its question with PROMPT.",
)
@click.option(
    "--resume",
    "resume_from",
    metavar="RESPONSE_ID",
    help="Go on with an interrupted task. PROMPT is an optional note.",
)
@click.option(
    "--branch",
    "branch_from",
    metavar="RESPONSE_ID",
    help="Run in a new session that starts as that response left its own.",
)
@click.option("--background", is_flag=True, help="Only start it, and print its id.")
@click.option("--json", "as_json", is_flag=True, help="Print the final response.")
def command(
    prompt: str,
    base_url: str,
    api_key: str | None,
    memory: str | None,
    save: Path | None,
    background: bool,
    as_json: bool,
    **options: Unpack[TaskOptions],
) -> None:
    """Run a task on any UHP server. With no PROMPT, or -, read standard input.

    On a terminal, the agent's questions are put to you. Ctrl-C cancels the task.
    Exit status is 1 unless the task completes. A session's id or title can stand
    for the RESPONSE_ID of its latest turn.
    """
    flags = [flag for name, flag in _SOURCE_FLAGS.items() if options.get(name)]
    if len(flags) > 1:
        raise click.UsageError(f"give only one of {flags[0]} and {flags[1]}")
    if background and save:
        raise click.UsageError(
            "a background task has nothing to --save yet; give that to `sessions follow`"
        )
    source = click.get_current_context().get_parameter_source("prompt")
    given = None if source is ParameterSource.DEFAULT else prompt
    with remote.connected(base_url, api_key, for_memories=memory is not None) as client:
        options = task_options.with_ids(client, options, memory)
        runner = Runner(client, options, save, as_json, in_background=background)
        response = runner.converse(runner.first_task(given))
    if response.status not in ("completed", "in_progress"):
        raise SystemExit(1)
