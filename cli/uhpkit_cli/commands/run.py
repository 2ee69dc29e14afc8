"""`uhpkit run` runs one task, and shows it as it goes."""

import os
import shlex
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import click
from click.core import ParameterSource

from uhpkit import (
    APIError,
    Client,
    Response,
    Stream,
    TaskOptions,
    UHPError,
    interruption_of,
    question_of,
)
from uhpkit._client import explain_unstored, for_answer, models
from uhpkit_cli import names, questions, remote, terminal
from uhpkit_cli.reports import transcript

_FOLDER = click.Path(file_okay=False, path_type=Path)
_NOT_TEXT = "the prompt is not UTF-8 text; convert it, or attach it with --file"
_EXPIRED = "the question has expired; send a new task, with --continue"
_SOURCE_FLAGS = {
    "previous_response_id": "--continue",
    "answer_to": "--answer",
    "resume_from": "--resume",
    "branch_from": "--branch",
}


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
@click.option("--environment", metavar="ID")
@click.option("--memory", metavar="NAME", help="The session's default memory.")
@click.option("--max-step", type=click.IntRange(0), help="Most rounds of tool calls.")
@click.option("--timeout", "timeout_seconds", type=click.IntRange(1), metavar="SECONDS")
@click.option("--save", type=_FOLDER, help="Save artifacts here, replacing nothing.")
@click.option("--json", "as_json", is_flag=True, help="Print the final response.")
def command(
    prompt: str,
    base_url: str,
    api_key: str | None,
    memory: str | None,
    save: Path | None,
    as_json: bool,
    **options: Unpack[TaskOptions],
) -> None:
    """Run a task on any UHP server. With no PROMPT, or -, read standard input.

    On a terminal, the agent's questions are put to you. Ctrl-C cancels the task.
    Exit status is 1 unless the task completes.
    """
    flags = [flag for name, flag in _SOURCE_FLAGS.items() if options.get(name)]
    if len(flags) > 1:
        raise click.UsageError(f"give only one of {flags[0]} and {flags[1]}")
    source = click.get_current_context().get_parameter_source("prompt")
    given = None if source is ParameterSource.DEFAULT else prompt
    with remote.connected(base_url, api_key, for_memories=memory is not None) as client:
        if memory is not None:  # MEM-109
            options["metadata"] = {"memory": names.memory_id(client, memory)}
        runner = _Runner(client, options, save, as_json)
        response = runner.first_task(given)
        while runner.is_interactive and question_of(response):
            answered = runner.ask(response, printed=response.output_text)
            if not answered:
                break
            response = answered
    if response.status != "completed":
        raise SystemExit(1)


@dataclass
class _Runner:
    """Runs the command's task, and the tasks that answer its questions."""

    client: Client
    options: TaskOptions
    save: Path | None
    as_json: bool

    @property
    def is_interactive(self) -> bool:
        """Whether to wait for answers. Whoever wants JSON deals with questions itself."""
        return questions.can_ask() and not self.as_json

    def first_task(self, prompt: str | None) -> Response:
        """Run what the command line asks for. None stands for an absent PROMPT."""
        asked_id = self.options.get("answer_to")
        if isinstance(asked_id, str) and prompt in (None, "-") and questions.can_ask():
            answered = self.ask(self._get_asked(asked_id))
            if not answered:
                raise SystemExit(1)
            return answered
        if self.options.get("resume_from") and not prompt:
            return self._run("", self.options)
        text = _read_prompt("-" if prompt is None else prompt)
        if asked_id and prompt in (None, "-"):  # The line's end is no part of it.
            text = text.removesuffix("\n").removesuffix("\r")
        if isinstance(asked_id, str) and self.client.supports("input_requests"):
            return self._answer(self._get_asked(asked_id), text)
        return self._run(text, self.options)

    def _get_asked(self, response_id: str) -> Response:
        try:
            return self.client.get_response(response_id)
        except APIError as error:
            explain_unstored(error)
            raise

    def _answer(self, asked: Response, text: str) -> Response:
        """Run an answer that came with the command. The server judges an unknown one."""
        question = _require_question(asked)
        answer = questions.chosen_id(text, question) or text
        try:
            return self._run(answer, {**self.options, "answer_to": asked})
        except APIError as error:
            ids = questions.option_ids(question)
            if error.code != "input_response_invalid" or not ids:
                raise
            raise UHPError(f"{error}; the ids are {', '.join(ids)}") from None

    def ask(self, asked: Response, printed: str = "") -> Response | None:
        """Put a response's question to the person, and run their answer if they give one."""
        question = _require_question(asked)
        is_first_task = self.options.get("answer_to") == asked.id
        options = self.options if is_first_task else for_answer(self.options, asked)
        questions.show(question, printed)
        while answer := questions.read_answer(question):
            try:
                return self._run(answer, options)
            except APIError as error:
                if error.code != "input_response_invalid":  # INPUT-17
                    raise
                terminal.note(error.message)
        terminal.note(_how_to_answer(asked))
        return None

    def _run(self, prompt: str, options: TaskOptions) -> Response:
        stream = self.client.stream(prompt, **options)
        # This connects, while Ctrl-C still ends the command with no task to cancel.
        self.client.supports("streaming")
        if self.save:  # A folder that cannot be made should cost no task.
            self.save.mkdir(parents=True, exist_ok=True)
            if not self.client.supports("files_output"):
                terminal.warn(["the server does not offer artifacts to save"])
        try:
            with _cancelling_on_interrupt(stream):
                transcript.show(stream, with_text=not self.as_json)
                response = stream.final_response()
        except APIError as error:
            if error.code != "input_request_expired":  # INPUT-17
                raise
            raise UHPError(_EXPIRED) from None
        self._report(response)
        return response

    def _report(self, response: Response) -> None:
        if self.as_json:
            terminal.say_json(response.model_dump())
        terminal.warn(transcript.warnings(response))
        question = question_of(response)
        if question and not self.is_interactive:
            questions.show(question, "" if self.as_json else response.output_text)
            terminal.note(_how_to_answer(response))
        if interruption_of(response) and self.client.supports("resume"):
            terminal.note(f"To go on: uhpkit run --resume {shlex.quote(response.id)}")
        terminal.note(transcript.status_line(response))
        if self.save:
            for path in self.client.download_artifacts(response, self.save):
                terminal.note(f"saved {path}")


def _require_question(asked: Response) -> models.InputRequestItem:
    question = question_of(asked)
    if not question:
        raise UHPError(f"{asked.id} did not end with a question")
    return question


def _how_to_answer(asked: Response) -> str:
    question = question_of(asked)
    # Other users of the machine can read a command's arguments.
    answer = "< FILE" if question and question.kind == "secret" else "ANSWER"
    return f"To answer: uhpkit run --answer {shlex.quote(asked.id)} {answer}"


def _read_prompt(argument: str) -> str:
    given = os.fsencode(argument)
    if argument == "-":
        given = terminal.read_standard_input("prompt")
    try:
        prompt = given.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UHPError(_NOT_TEXT) from None
    if "\0" in prompt:  # UTF-16 with no byte order mark can pass for UTF-8.
        raise UHPError(_NOT_TEXT)
    if not prompt.strip():
        raise UHPError("the prompt is empty")
    return prompt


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
