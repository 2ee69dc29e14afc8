"""`uhpkit run` runs one task, and shows it as it goes."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from uhpkit import Stream, UHPError
from uhpkit_cli import remote, terminal
from uhpkit_cli.reports import transcript

_FOLDER = click.Path(file_okay=False, path_type=Path)
_NOT_TEXT = "the prompt is not UTF-8 text; convert it, or attach it with --file"


@click.command("run")
@click.argument("prompt", default="-")
@remote.server_options
@click.option("--harness", "harness_id", metavar="ID")
@click.option("--model")
@click.option("--instructions", help="For this task only.")
@click.option(
    "--file",
    "files",
    type=click.Path(exists=True, dir_okay=False),
    multiple=True,
    help="Attach a file.",
)
@click.option("--continue", "previous_response_id", metavar="RESPONSE_ID")
@click.option("--environment", metavar="ID")
@click.option("--max-step", type=click.IntRange(0), help="Most rounds of tool calls.")
@click.option("--timeout", "timeout_seconds", type=click.IntRange(1), metavar="SECONDS")
@click.option("--save", type=_FOLDER, help="Save artifacts here, replacing nothing.")
@click.option("--json", "as_json", is_flag=True, help="Print the final response.")
def command(
    prompt: str,
    base_url: str,
    api_key: str | None,
    save: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Run a task on any UHP server. With no PROMPT, or -, read standard input.

    Ctrl-C cancels the task. Exit status is 1 unless the task completes.
    """
    with remote.connected(base_url, api_key) as client:
        stream = client.stream(_read_prompt(prompt), **options)
        # This connects, while Ctrl-C still ends the command with no task to cancel.
        client.supports("streaming")
        if save:  # A folder that cannot be made should cost no task.
            save.mkdir(parents=True, exist_ok=True)
            if not client.supports("files_output"):
                terminal.warn(["the server does not offer artifacts to save"])
        with _cancelling_on_interrupt(stream):
            transcript.show(stream, with_text=not as_json)
            response = stream.final_response()
        if as_json:
            terminal.say_json(response.model_dump())
        terminal.warn(transcript.warnings(response))
        terminal.note(transcript.status_line(response))
        if save:
            for path in client.download_artifacts(response, save):
                terminal.note(f"saved {path}")
    if response.status != "completed":
        raise SystemExit(1)


def _read_prompt(argument: str) -> str:
    given = _read_standard_input() if argument == "-" else os.fsencode(argument)
    try:
        prompt = given.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UHPError(_NOT_TEXT) from None
    if "\0" in prompt:  # UTF-16 with no byte order mark can pass for UTF-8.
        raise UHPError(_NOT_TEXT)
    if not prompt.strip():
        raise UHPError("the prompt is empty")
    return prompt


def _read_standard_input() -> bytes:
    if sys.stdin and sys.stdin.isatty():
        keys = "Ctrl-Z and Enter" if os.name == "nt" else "Ctrl-D"
        terminal.note(f"Type the prompt, and end it with {keys}.")
    return sys.stdin.buffer.read() if sys.stdin else b""


@contextmanager
def _cancelling_on_interrupt(stream: Stream) -> Iterator[None]:
    """Enter the stream. One Ctrl-C cancels its task, and a second stops waiting."""
    interrupted = threading.Event()
    entered = threading.Event()

    def cancel() -> None:
        interrupted.wait()
        terminal.note("Cancelling. Press Ctrl-C again to leave at once.")
        entered.wait()  # A task can be cancelled only once its id is known.
        try:
            stream.cancel()
        except UHPError as error:
            terminal.note(f"error: {stream.response_id} was not cancelled: {error}")

    def on_interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, previous_handler)
        interrupted.set()

    # A thread sends the request, as a handler could interrupt the client in a lock.
    threading.Thread(target=cancel, daemon=True).start()
    previous_handler = signal.signal(signal.SIGINT, on_interrupt)
    try:
        with stream:
            entered.set()
            yield
    finally:
        signal.signal(signal.SIGINT, previous_handler)
